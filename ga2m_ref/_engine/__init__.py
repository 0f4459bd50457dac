"""The quick engine: the plain layer's algorithm, with far fewer passes over the rows.

Read it in this order: settings, losses, histograms, steps, boosting, pairs, fit.
It is private. Chapter 16 opens it up to teach from, but programs should use the estimators.
"""
