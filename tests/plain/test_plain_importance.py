"""Term weights, against closed forms and against the rows that a table stands for."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.stats import norm

from ga2m_ref.plain.importance import centre, mean_absolute_score, term_weight


@given(st.integers(0, 10_000))
def test_a_table_with_counts_measures_the_same_as_its_rows(seed):
    rng = np.random.default_rng(seed)
    f, counts = rng.normal(3, size=(3, 4)), rng.integers(5, size=(3, 4))
    rows = f.ravel().repeat(counts.ravel())
    centred, mean = centre(f, counts)
    assert mean == pytest.approx(rows.mean())
    assert centred + mean == pytest.approx(f)
    assert term_weight(f, counts) == pytest.approx(rows.std())
    assert mean_absolute_score(f, counts) == pytest.approx(np.abs(rows - rows.mean()).mean())


@pytest.mark.parametrize("slope", [-2.5, 0.0, 0.3])
def test_a_line_on_a_standard_normal_feature(slope):
    f = 7 + slope * norm.ppf((np.arange(20_000) + 0.5) / 20_000)
    assert term_weight(f) == pytest.approx(abs(slope), rel=1e-3)
    assert mean_absolute_score(f) == pytest.approx(abs(slope) * np.sqrt(2 / np.pi), rel=1e-3)


def test_a_large_offset_costs_no_accuracy():
    assert term_weight(1e12 + np.array([-1.0, 1.0])) == 1
