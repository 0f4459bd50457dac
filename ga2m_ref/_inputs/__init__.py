"""The estimators' edge: what users bring, checked and turned into plain arrays.

X passes through once, in this order:

    table        X, in any container, as a DataFrame
    parameters   which need the columns' names
    training     the `vectors` (y, weights, offset, groups), then the `columns` with their `labels`,
                 and last any `ambiguity` in the whole

After the fit, `new_rows` takes the place of the last two, and `requests` reads the names of terms.
"""
