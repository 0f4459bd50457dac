"""The quick engine: the plain layer's algorithm, with far fewer passes over the rows.

Start at `fit`, which calls the rest:

    settings    the user's choices, and the accelerations that can be switched off
    losses      every loss as a weighted squared loss
    axes        features as bin codes, at three resolutions
    bags        who holds out which rows, and running teams of bags through joblib
    boosting    one stage: the order of the visits, the rate, when to stop
    histograms  rows to cells and back
    steps       one step on a histogram: stumps, categories
    pair_steps  one step on a pair's histogram: the three-cut tree
    monotone    constraints that hold for the whole prediction
    ranking     FAST
    pruning     which pairs to keep
    assemble    the bags' tables into a model

It is private. Chapter 16 opens it up to teach from, but programs should use the estimators.
"""
