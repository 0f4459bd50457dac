"""The weight of a term, sqrt(E[f_u**2]) with E[f_u] = 0 (Lou et al. 2013).

f holds a term's scores, either one for each row or one for each cell of its table.
w, of the same shape, says how much of the data each score stands for.
"""

import numpy as np


def centre(f: np.ndarray, w: np.ndarray | None = None) -> tuple[np.ndarray, float]:
    """The term with E[f] = 0, and the mean that it hands to the intercept.

    >>> centre(np.array([0.0, 4.0]), w=np.array([3, 1]))
    (array([-1.,  3.]), 1.0)
    """
    mean = float(np.average(f, weights=w))
    return f - mean, mean


def term_weight(f: np.ndarray, w: np.ndarray | None = None) -> float:
    """sqrt(E[f**2]) of the centred term: its standard deviation over the data.

    >>> term_weight(np.array([0.0, 10.0]), w=np.array([9, 1]))
    3.0
    """
    return float(np.sqrt(np.average(centre(f, w)[0] ** 2, weights=w)))


def mean_absolute_score(f: np.ndarray, w: np.ndarray | None = None) -> float:
    """E[abs(f)] of the centred term, which is what InterpretML calls importance.

    >>> mean_absolute_score(np.array([0.0, 10.0]), w=np.array([9, 1]))
    1.8
    """
    return float(np.average(np.abs(centre(f, w)[0]), weights=w))
