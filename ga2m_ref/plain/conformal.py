"""Split conformal prediction: how far a new row's error may reach, from n held-out errors.

If the new row is drawn like the held-out ones, its error is as likely to take any of the
n + 1 places among theirs. So it is at most their k-th smallest with chance k / (n + 1) or more.
"""

import math

import numpy as np


def conformal_quantile(errors: np.ndarray, level: float) -> float:
    """The smallest of the errors that a new one stays within with chance >= level > 0.

    >>> conformal_quantile(np.array([3.0, 1, 4, 2]), level=0.6)
    3.0

    Four errors cannot promise more than 4 / 5.

    >>> conformal_quantile(np.array([3.0, 1, 4, 2]), level=0.9)
    inf
    """
    # Nudged down, because in floating point 100 * 0.55 is a little more than 55.
    k = math.ceil((len(errors) + 1) * level * (1 - 1e-12))
    return float(np.sort(errors)[k - 1]) if k <= len(errors) else math.inf
