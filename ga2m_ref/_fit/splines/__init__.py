"""The quick spline fit: `plain.splines` on binned features.

fit.py       from the training rows to the model: the order of the steps, and a basis that grows
axes.py      narrow bins for a numeric feature, and where each lies on the axis of its curve
bases.py     each term's basis and penalties, with one row for each cell of its lookup table
solve.py     the design matrix as two-way histograms, penalised IRLS, and REML
noise.py     tests of the residuals, and the jackknife; Boulevard uses these and axes.py too
findings.py  separation and concurvity
"""
