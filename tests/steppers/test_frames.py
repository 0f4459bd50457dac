"""The steppers' frames, read back from their HTML and checked against brute force."""

import base64
import inspect
import json
import re
from html.parser import HTMLParser
from xml.etree import ElementTree

import numpy as np
import pytest
from IPython.core.formatters import DisplayFormatter
from scipy.stats import pearsonr
from sklearn.ensemble import GradientBoostingRegressor
from sklearn.metrics import r2_score, root_mean_squared_error

from ga2m_ref.plain import fast
from ga2m_ref.steppers import boosting_stepper, cuts_stepper, lookup_table_stepper, outlier_stepper


class Page(HTMLParser):
    """What a browser finds in a stepper's HTML."""

    def __init__(self, stepper):
        super().__init__()
        self.tags = []
        self.feed(stepper._repr_html_())
        data = json.loads(self.tags[0][1]["data-frames"])
        self.captions = [caption for _, caption in data["frames"]]
        self.pictures = [
            [
                data["open"] + "".join(data["pieces"][k] for k in panel) + "</svg>"
                for panel in panels
            ]
            for panels, _ in data["frames"]
        ]

    def handle_starttag(self, tag, attributes):
        self.tags.append((tag, dict(attributes)))


def numbers_in(text):
    return [float(number) for number in re.findall(r"-?\d+(?:\.\d+)?", text)]


def largest_steppers(noise=0.0):
    rng = np.random.default_rng(0)
    x, y = rng.integers(100, size=(2, 5000)) / 8 * (1 + noise * rng.choice([-1, 1], 5000))
    H = y[:100].reshape(10, 10)
    return [
        lookup_table_stepper(H[:5, :5]),
        cuts_stepper(H, np.ones((10, 10))),
        boosting_stepper(np.arange(5000), x + y, b=64),
        outlier_stepper(x, y),
    ]


def test_algorithm_2_visits_every_cell_in_order_with_the_right_sums():
    H = np.random.default_rng(0).integers(-9, 10, size=(3, 4))
    captions = Page(lookup_table_stepper(H)).captions

    assert [numbers_in(c)[0] for c in captions] == [1, *[3, 4, 5] * 4, *[7, *[9, 10, 11] * 4] * 2]
    entries = [numbers_in(caption)[1:] for caption in captions if "L[" in caption]
    assert entries == [
        [
            p,
            q,
            *(part.sum() for half in np.split(H, [p + 1]) for part in np.split(half, [q + 1], 1)),
        ]
        for p, q in np.ndindex(H.shape)
    ]


def words_in(picture):
    return [node.text for node in ElementTree.fromstring(picture).iterfind(".//{*}text")]


def test_algorithm_2_shows_the_lines_of_the_real_function_and_its_running_sums():
    H = np.random.default_rng(0).integers(-9, 10, size=(3, 4))
    page = Page(lookup_table_stepper(H))
    source = re.sub(r"(?<=compute_values)\(.*\)", "(...)", inspect.getsource(fast.lookup_table))
    lines = re.findall(r"(?m)^ +(.+?) +# (\d+)$", source)
    assert len(lines) == 11
    assert words_in(page.pictures[0][0]) == [word for line in lines for word in line[::-1]]

    for step, *numbers in map(numbers_in, page.captions):
        p, q = (*map(int, numbers), 0)[:2]
        row_sum, above = H[p, : q + 1].sum(), H[:p, : q + 1].sum()
        expected = {3: [H[p, q], row_sum], 4: [row_sum, row_sum]}
        expected |= {9: [H[p, q], row_sum], 10: [row_sum, above, row_sum + above]}
        assert numbers[2:] == expected.get(step, numbers[2:])


def test_a_stepper_offers_one_whole_frame_as_a_picture_for_print():
    captions = ["Line 10: a[1, 1]", "No cuts do better", "After 3 rounds", "With a point at"]
    for stepper, caption in zip(largest_steppers(), captions, strict=True):
        page, picture = Page(stepper), DisplayFormatter().format(stepper)[0]["image/svg+xml"]
        words = " ".join(words_in(picture))
        [frame] = [k for k, said in enumerate(page.captions) if words.endswith(said)]
        assert caption in page.captions[frame]
        assert all(" ".join(words_in(panel)) in words for panel in page.pictures[frame])


def test_each_pair_of_cuts_shows_the_rss_of_the_rows():
    rng = np.random.default_rng(0)
    x_i, x_j, y = rng.integers(3, size=30), rng.integers(5, size=30), rng.normal(size=30)
    H_t, H_w = (np.histogram2d(x_i, x_j, [range(4), range(6)], weights=v)[0] for v in (y, None))
    captions = Page(cuts_stepper(H_t, H_w, y @ y)).captions

    expected = []
    for p, q in np.ndindex(2, 4):
        quadrant = 2 * (x_i > p) + (x_j > q)
        RSS = sum(y[quadrant == r].var() * np.sum(quadrant == r) for r in set(quadrant))
        expected.append([p, q, RSS])
    assert np.array(list(map(numbers_in, captions))) == pytest.approx(
        np.array(expected), abs=0.0051
    )
    best = [k for k, caption in enumerate(captions) if "No cuts do better" in caption]
    assert best == [np.argmin(expected, axis=0)[2]]


def test_the_growing_shape_follows_scikit_learns_boosted_stumps():
    rng = np.random.default_rng(0)
    x = rng.integers(20, size=200)
    y = np.sin(x / 3) + rng.normal(0, 0.3, 200)
    oracle = GradientBoostingRegressor(max_depth=1, learning_rate=0.3, n_estimators=200)
    stages = [np.full(200, y.mean()), *oracle.fit(x[:, None], y).staged_predict(x[:, None])]
    for rounds, rmse, _ in map(numbers_in, Page(boosting_stepper(x, y)).captions):
        assert rmse == pytest.approx(root_mean_squared_error(y, stages[int(rounds)]), abs=0.00051)


def test_the_outlier_moves_r_and_r_squared_as_scipy_and_scikit_learn_say():
    y, y_hat = np.random.default_rng(0).normal(size=(2, 20))
    for at_y, at_y_hat, r, R2 in map(numbers_in, Page(outlier_stepper(y, y_hat)).captions[::7]):
        both = np.append(y, at_y), np.append(y_hat, at_y_hat)
        assert (r, R2) == pytest.approx((pearsonr(*both)[0], r2_score(*both)), abs=0.0051)


def test_steppers_are_small_well_formed_and_blind_to_rounding_errors():
    for stepper, jittered in zip(largest_steppers(), largest_steppers(noise=4e-16)):
        html, page = stepper._repr_html_(), Page(stepper)
        assert len(html.encode()) < 200_000
        assert (html, repr(stepper)) == (jittered._repr_html_(), repr(jittered))

        sliders = [attributes for tag, attributes in page.tags if tag == "input"]
        counts = [int(slider["max"]) + 1 for slider in sliders]
        assert np.prod(counts) == len(page.pictures)
        # Where scripts do not run, the <img> tags alone show the frame that the sliders point at.
        opening = np.ravel_multi_index([int(slider["value"]) for slider in sliders], counts)
        stills = [attributes["src"].split(",")[1] for tag, attributes in page.tags if tag == "img"]
        assert [base64.b64decode(still).decode() for still in stills] == page.pictures[opening]
        for picture in sum(page.pictures[::5], []):
            assert len(ElementTree.fromstring(picture)) > 0 and "nan" not in picture


@pytest.mark.parametrize(
    ("mistake", "message"),
    [
        (lambda: lookup_table_stepper(np.ones((6, 2))), "2 to 5 bins"),
        (lambda: lookup_table_stepper([[1, np.nan], [1, 1]]), "finite"),
        (lambda: cuts_stepper(np.ones((2, 3)), np.ones((3, 2))), "shape of H_t"),
        (lambda: boosting_stepper([1, 1], [1, 2]), "constant"),
        (lambda: boosting_stepper([1, 2], [1, 2], rate=3), "rate"),
        (lambda: outlier_stepper([1, 2, 3], [2, 2, 2]), "constant"),
    ],
)
def test_what_cannot_be_shown_is_refused(mistake, message):
    with pytest.raises(ValueError, match=message):
        mistake()
