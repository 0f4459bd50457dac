import math
from fractions import Fraction

import numpy as np
from hypothesis import example, given
from hypothesis import strategies as st

from ga2m_ref.plain.conformal import conformal_quantile


@given(n=st.integers(1, 120), percent=st.integers(1, 99))
@example(n=99, percent=55)  # 100 * 0.55 > 55 in floating point
@example(n=19, percent=95)
@example(n=18, percent=95)
def test_coverage_is_the_least_that_reaches_the_level(n, percent):
    errors = np.random.default_rng(n).exponential(size=n + 1)
    # Each of the n + 1 errors is equally likely to be the new one.
    hits = sum(
        e <= conformal_quantile(np.delete(errors, k), percent / 100) for k, e in enumerate(errors)
    )
    assert hits == math.ceil(Fraction(percent, 100) * (n + 1))
