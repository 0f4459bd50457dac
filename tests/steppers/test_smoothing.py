import re

import numpy as np
import pytest

from ga2m_ref.steppers import smoothing_stepper


def test_the_frames_run_from_a_free_curve_to_the_least_squares_line():
    rng = np.random.default_rng(0)
    x = np.linspace(0, 1, 100)
    y = np.sin(7 * x) + 0.3 * rng.normal(size=100)
    frames = smoothing_stepper(x, y, k=15).frames
    lam, edf, training, left_out = np.array(
        [re.findall(r"\d+(?:\.\d+)?", frame.caption) for frame in frames], dtype=float
    ).T
    assert (lam[0], lam[-1]) == (0.001, 1e6)
    assert edf[0] > 13 and edf[-1] == 1 and (np.diff(edf) <= 0).all()
    line_error = (y - np.polyval(np.polyfit(x, y, 1), x)).std()
    assert training[-1] == pytest.approx(line_error, abs=0.002)
    assert (left_out > training).all() and 0 < left_out.argmin() < len(frames) - 1


@pytest.mark.parametrize(
    ("x", "k", "message"), [(np.ones(30), 10, "constant"), (np.arange(30), 30, "k must be")]
)
def test_what_cannot_be_drawn_is_refused(x, k, message):
    with pytest.raises(ValueError, match=message):
        smoothing_stepper(x, np.arange(30) % 3, k)
