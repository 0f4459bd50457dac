"""The quick engine: the plain layer's algorithm, with far fewer passes over the rows.

Start at `fit`, which calls the rest:

    settings        the user's choices, and the accelerations that can be switched off
    problem         the target in units near 1
    axes            features as bin codes, at three resolutions
    bags            who holds out which rows, and running teams of bags through joblib
    boosting        one stage, visit by visit
    schedule        each round's rate and kind of cuts, and when to stop
    validation      the held-out loss, and the line search on it
    histograms      rows to cells and back
    steps           one step on a shape: stumps
    pair_steps      one step on a pair of ordered features: the three-cut tree
    category_steps  one step on a term with a category
    ridge           how far to shrink a category's levels
    refit           undoing the shrinkage of early stopping
    glm             the regression that it solves
    pairs           stage 2
    wild_rows       keeping a few large errors from steering the fit
    smooth          a pair as a smooth surface, for the test and for a ridge step
    weak_pairs      unproven pairs, if they help as a whole
    ranking         FAST
    selection       the test of a pair, and which pairs to keep
    monotone        constraints that hold for the whole prediction
    assemble        the bags' tables into a model
    jackknife       how sure that model is
    findings        signs that a fit cannot be believed
    progress        the line that counts the rounds

It is private. The book opens it up to teach from, but programs should use the estimators.
"""
