"""The estimators' edge: what users bring, checked and turned into plain arrays.

_training    all that `fit` was given, through the next two
_frames      a table, through `_columns` and `_cells`
_vectors     y, weights, offsets and groups
_settings    an estimator's parameters, through `_parameters`
_limits      the stated limits
_messages    the wording of warnings and refusals
"""
