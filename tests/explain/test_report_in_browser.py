"""The HTML reports, opened from a file and read as a colleague without Python would read them."""

import re
import warnings
from dataclasses import replace
from decimal import Decimal
from importlib.resources import files

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
import pytest
from sklearn.base import clone

from ga2m_ref import (
    BoulevardRegressor,
    GA2MClassifier,
    GA2MRegressor,
    SplineClassifier,
    SplineRegressor,
)
from ga2m_ref.explain import GlobalExplanation
from ga2m_ref.model import AdditiveModel, Feature
from ga2m_ref.plots._numbers import adding_up
from tests.book.test_pages_in_browser import browser  # noqa: F401
from tests.explain.report_readers import ChromiumReader, firefox_reader
from tests.random_models import holds, local_explanation, random_model, scaled

LAPTOP, PHONE = 1280, 360
TOWNS = ("<i>a</i>", "東京", "b")
CLASSES = {"two classes": ["no", "yes"], "many classes": ["w", "x", "y", "z"]}
KINDS = ["regression", "two classes", "many classes", "count"]

# Labels of the chart that overprint another, or that its edge cuts.
UNREADABLE = """() => {
  const edge = document.querySelector('#chart svg').getBoundingClientRect();
  const labels = [...document.querySelectorAll('#chart text')];
  const boxes = labels.map(label => label.getBoundingClientRect());
  const meet = (a, b) => Math.min(a.right, b.right) - Math.max(a.left, b.left) > 1
    && Math.min(a.bottom, b.bottom) - Math.max(a.top, b.top) > 3;
  return labels.filter((_, k) => boxes[k].left < edge.left || boxes[k].right > edge.right
    || boxes[k].top < edge.top || boxes[k].bottom > edge.bottom
    || boxes.some((other, j) => j !== k && meet(boxes[k], other))).map(label => label.textContent);
}"""
MIDDLE = """node => {
  const box = node.getBoundingClientRect();
  return [box.x + box.width / 2, box.y + box.height / 2];
}"""
IS_MARKED = """([x, y]) => {
  const corner = document.querySelector('svg').getBoundingClientRect();
  return document.getElementById('marker').isPointInStroke(new DOMPoint(x - corner.x, y - corner.y))
    || document.getElementById('marker').isPointInFill(new DOMPoint(x - corner.x, y - corner.y));
}"""
TOO_WIDE = "() => document.documentElement.scrollWidth > document.documentElement.clientWidth"


@pytest.fixture(scope="module")
def tab(browser):  # noqa: F811
    """One for all the tests, since a new one costs more than a test does."""
    page, problems = browser.new_page(has_touch=True), []
    page.set_default_timeout(60_000)
    page.on("pageerror", lambda error: problems.append(error.message))
    page.on("request", lambda request: problems.append(request.url))
    yield page, problems
    page.close()


@pytest.fixture
def chromium(tab):
    page, problems = tab
    problems.clear()
    page.mouse.move(0, 0)  # off the chart, which follows it
    yield ChromiumReader(page)
    assert [problem for problem in problems if not problem.startswith(("file:", "data:"))] == []


@pytest.fixture(scope="module")
def firefox(tmp_path_factory):
    with firefox_reader(tmp_path_factory.mktemp("firefox")) as reader:
        yield reader


@pytest.fixture
def opened(chromium, tmp_path):
    def open_report(explanation, width=PHONE):
        if isinstance(explanation, AdditiveModel):
            explanation = GlobalExplanation(explanation)
        explanation.to_html(tmp_path / "report.html")
        chromium.open(tmp_path / "report.html", width)
        return chromium

    return open_report


def example(kind):
    """Rows, of which the first three lie on cuts, just above them, and in no ordinary bin."""
    rng = np.random.default_rng(0)
    X = np.column_stack(
        [rng.normal(-118, 0.3, 300).round(2), rng.integers(3, size=300), rng.lognormal(16, 1, 300)]
    )
    X[5::9, 0] = np.nan
    price = Feature.continuous("price", X[:, 2], 8)
    features = [
        Feature.continuous("longitude", X[:, 0], 32),
        Feature("<b>町</b>", "nominal", levels=TOWNS),
        replace(price, pair_bins=np.array([0, 1, 1, 1, 2, 3, 3, 4, 4, 5])),
    ]
    link = "log" if kind == "count" else None
    model = random_model(X, features, [(0, 2), (1, 2)], len(CLASSES.get(kind, [])), link)
    model = scaled(model, 1e7, 3e7) if kind == "regression" else model
    X[0, [0, 2]] = features[0].cuts[11], price.cuts[2]
    X[1, [0, 2]] = np.nextafter(X[0, [0, 2]], np.inf)
    X[2] = np.nan, -1, 1e30
    return X, replace(model, has_offset=kind == "count")


def cell(feature, x):
    """A value as the reader knows it: a number, or a category's name."""
    if feature.kind == "continuous":
        return float(x)
    return "(missing)" if np.isnan(x) else (*feature.levels, "(unseen)")[int(x)]


def typed(value):
    return value if isinstance(value, str) else "" if np.isnan(value) else repr(value)


def check_sum(reader, model, row, offset, c):
    """Each line is its term's score, the printed lines add up, and the link gives the answer."""
    *lines, (_, _, total) = reader.table("#waterfall")
    assert sum(Decimal(amount) for *_, amount in lines) == Decimal(total)
    printed = {re.split(r" = | \(", label)[0]: float(amount) for label, _, amount in lines}
    parts = model.eval_terms(row[None]).reshape(len(model.terms), np.size(model.intercept))[:, c]
    expected = dict(zip(model.term_names, parts), intercept=np.ravel(model.intercept)[c])
    expected |= {} if offset is None else {"offset": offset}
    last_digit = 10.0 ** Decimal(total).as_tuple().exponent
    assert abs(printed.pop("rounding", 0)) <= last_digit * len(lines) / 2
    assert printed == pytest.approx(expected, rel=0, abs=0.51 * last_digit)

    prediction = model.inverse_link(model.decision_function(row[None]) + (offset or 0)).ravel()[c]
    shown = re.search(r": ([-+\d.e]*\d)", reader.text("#prediction"))[1]
    assert float(shown) == pytest.approx(prediction, rel=1e-5, abs=0)
    if model.link != "identity":
        assert re.search(rf"exp\(-?{total.lstrip('-')}\).* = {shown}", reader.text("#last-step"))


@pytest.mark.parametrize(
    ("program", "kind", "width"),
    [
        *(("chromium", kind, width) for kind in KINDS for width in (LAPTOP, PHONE)),
        *(("firefox", *each) for each in zip(KINDS, [LAPTOP, PHONE, LAPTOP, PHONE])),
    ],
)
def test_rows_looked_up_by_the_printed_labels_get_their_scores(
    request, tmp_path, program, kind, width
):
    X, model = example(kind)
    GlobalExplanation(model, classes=CLASSES.get(kind)).to_html(tmp_path / "report.html")
    reader, c = request.getfixturevalue(program), 2 if kind == "many classes" else 0
    reader.open(tmp_path / "report.html", width)
    parts = model.eval_terms(X).reshape(len(X), len(model.terms), -1)[..., c]
    rows = [[cell(*each) for each in zip(model.features, row)] for row in X]
    names = [feature.name for feature in model.features]
    n = (KINDS.index(kind) + (width == PHONE)) % 3  # which of the three hard rows is typed

    if c:
        reader.choose("#class", "y")
        reader.choose("#row-class", "y")
    reader.click("#listing summary")
    for k, term in enumerate(model.terms):
        reader.choose("#term", model.term_names[k])
        for i in term.features:
            reader.enter("#terms", names[i], typed(rows[n][i]))
        labels, score = reader.reading()
        assert all(holds(label, rows[n][i]) for label, i in zip(labels, term.features, strict=True))
        assert score == pytest.approx(parts[n, k], rel=1e-5)
        assert reader.run(UNREADABLE) == [] and not reader.run(TOO_WIDE)

        # The table runs along one feature. A pair's holds the other where it was typed.
        (head, *_), *table = reader.table("#scores")
        along, *held = re.split(", with |: ", head)
        for row, part in zip(rows, parts[:, k]):
            if not held or holds(held[1], row[names.index(held[0])]):
                found = [f for label, f, _ in table if holds(label, row[names.index(along)])]
                assert list(map(float, found or [0])) == pytest.approx([part], rel=1e-5)

    for name, value in zip(names, rows[n]):
        reader.enter("#predict", name, typed(value))
    if kind == "count":
        reader.enter("#predict", "Exposure", "198.5")
    check_sum(reader, model, X[n], np.log(198.5) if kind == "count" else None, c)
    assert reader.texts("b, i, #loading") == []


@pytest.mark.parametrize("kind", KINDS)
def test_the_local_report_adds_up_for_the_picked_row(opened, kind):
    X, model = example(kind)
    offsets = np.arange(6.0) if kind == "count" else None
    reader = opened(local_explanation(model, X[:6], offset=offsets, classes=CLASSES.get(kind)))
    for n in 0, 2, 5:
        reader.page.select_option("#row", index=n)
        predicted_class = model.decision_function(X[[n]]).argmax()
        check_sum(reader, model, X[n], None if offsets is None else offsets[n], predicted_class)
    assert f"price = {X[5, 2]}" in reader.text("#waterfall") and not reader.run(TOO_WIDE)


@pytest.mark.parametrize(("unit", "intercept"), [(1e-12, 0), (1, 1e9), (1.2e7, 0), (1e30, 1e31)])
def test_scores_of_any_size_are_printed_whole(opened, unit, intercept):
    X, model = example("regression")
    model = scaled(model, unit / 1e7, intercept)
    reader = opened(model)
    reader.choose("#term", "longitude")
    assert reader.run(UNREADABLE) == []
    reader.choose("#term", "longitude & price")
    limit = np.abs(model.terms[3].scores[model.terms[3].weights > 0]).max()
    ends = [float(end.replace(",", "")) for end in reader.texts("#key span")]
    assert ends == pytest.approx([-limit, 0, limit], rel=0.005, abs=0)
    for feature, x in zip(model.features, X[7]):
        reader.enter("#predict", feature.name, typed(cell(feature, x)))
    check_sum(reader, model, X[7], None, 0)
    assert not reader.run(TOO_WIDE)


def test_the_histograms_name_has_room_beside_short_ticks(opened):
    model = random_model(np.arange(9.0)[:, None], [Feature.continuous("x", np.arange(9.0), 4)])
    model = replace(model, terms=(replace(model.terms[0], scores=np.arange(6.0)),))
    assert opened(model).run(UNREADABLE) == []


def test_the_keys_reach_every_bin_and_write_a_value_that_lies_in_it(opened):
    x = np.random.default_rng(0).lognormal(size=3000)
    model = random_model(x[:, None], [Feature.continuous("x", x, 1024)])
    reader = opened(model)
    reader.page.press("#chart", "Home")
    walk = """() => Array.from({length: 1024}, () => {
      const seen = [document.getElementById('value-0').value,
                    document.querySelector('#readout strong').textContent];
      document.activeElement.dispatchEvent(new KeyboardEvent('keydown', {key: 'ArrowRight'}));
      return seen;
    })"""
    values, scores = np.array(reader.run(walk), dtype=float).T
    assert model.features[0].bins(values).tolist() == list(range(1, 1025))
    assert scores == pytest.approx(model.terms[0].scores[1:-1], rel=1e-5)

    reader.page.press("#value-0", "ArrowDown")
    reader.page.get_by_label("The previous bin of x").click()
    assert reader.reading()[1] == pytest.approx(model.terms[0].scores[1022], rel=1e-5)


@pytest.mark.parametrize("term", ["longitude", "<b>町</b>", "longitude & price"])
def test_pointing_at_the_axis_labels_reads_the_bin_that_holds_them(opened, term):
    reader = opened(example("regression")[1], LAPTOP)
    reader.choose("#term", term)
    reader.page.locator("#chart").scroll_into_view_if_needed()
    is_down_the_side = term.startswith("<b>")
    label = reader.page.locator("#chart text").get_by_text(
        "東京" if is_down_the_side else "-118", exact=True
    )
    (x, y), (chart_x, chart_y) = label.evaluate(MIDDLE), reader.page.locator("svg").evaluate(MIDDLE)
    x, y = (chart_x, y) if is_down_the_side else (x, chart_y)
    reader.page.mouse.move(x, y)
    assert holds(reader.reading()[0][0], "東京" if is_down_the_side else -118.0)
    assert reader.run(IS_MARKED, [x, y])


def test_a_finger_drags_the_reading_and_a_resize_or_a_passing_mouse_keeps_it(opened):
    reader = opened(example("regression")[1])
    reader.choose("#term", "longitude")
    reader.page.locator("#chart").scroll_into_view_if_needed()
    box, seen = reader.page.locator("svg").bounding_box(), []
    screen = reader.page.context.new_cdp_session(reader.page)
    for n in range(6):
        finger = {"x": box["x"] + 130 + 25 * n, "y": box["y"] + 60 + 5 * n}
        kind = "touchMove" if n else "touchStart"
        screen.send("Input.dispatchTouchEvent", {"type": kind, "touchPoints": [finger]})
        reader.run("() => new Promise(requestAnimationFrame)")
        seen.append(reader.text("#readout"))
    screen.send("Input.dispatchTouchEvent", {"type": "touchEnd", "touchPoints": []})
    assert len(set(seen)) == 6

    reader.page.set_viewport_size({"width": 700, "height": 400})
    reader.page.wait_for_function("document.querySelector('svg').clientWidth > 600")
    reader.page.hover("svg", position={"x": 120, "y": 50})
    assert reader.text("#readout") == seen[-1]


def test_a_finger_scrolls_over_a_chart_and_a_tap_picks_a_value(opened):
    reader = opened(example("regression")[1])
    reader.choose("#term", "longitude")
    reader.run("() => document.getElementById('chart').scrollIntoView({block: 'center'})")
    box, before = reader.page.locator("svg").bounding_box(), reader.text("#readout")
    top, screen = reader.run("() => scrollY"), reader.page.context.new_cdp_session(reader.page)
    for n in range(6):
        finger = {"x": box["x"] + 150 + 3 * n, "y": box["y"] + 220 - 30 * n}
        kind = "touchMove" if n else "touchStart"
        screen.send("Input.dispatchTouchEvent", {"type": kind, "touchPoints": [finger]})
        reader.run("() => new Promise(requestAnimationFrame)")
    reader.page.wait_for_function(f"scrollY > {top + 50}")
    screen.send("Input.dispatchTouchEvent", {"type": "touchCancel", "touchPoints": []})
    assert reader.text("#readout") == before
    reader.page.tap("svg", position={"x": 150, "y": 100})
    assert reader.text("#readout") != before


def test_a_change_shows_before_and_after_and_the_row_survives_a_reload_and_back(opened):
    X, model = example("regression")
    reader, row = opened(model), X[7].copy()
    for feature, x in zip(model.features[::-1], row[::-1]):
        reader.enter("#predict", feature.name, typed(cell(feature, x)))
    before, earlier = reader.table("#waterfall")[1:6], reader.text("#prediction").split()[-1]
    reader.page.fill("#cell-2", "")
    reader.page.type("#cell-2", "1e3")  # each key is a change, and "1e" is no number
    row[2] = 1e3
    after = reader.table("#waterfall")[1:6]
    assert [line[0].split(" = ")[0] for line in after] == [
        line[0].split(" = ")[0] for line in before
    ]
    assert f"with price = {X[7, 2]}: {earlier}. The 3 shaded lines" in reader.text("#before")
    was = [float(text.split()[-1][:-1]) for text in reader.texts(".moved small")]
    assert was == pytest.approx([float(old[2]) for old in before if "price" in old[0]], abs=100)

    reader.page.get_by_role("button", name=re.compile("^longitude = ")).click()
    for move in reader.page.reload, reader.page.go_back, reader.page.reload:
        move()
        reader.page.wait_for_selector("#waterfall td")
        check_sum(reader, model, row, None, 0)
    reader.page.goto("about:blank")
    reader.page.go_back()
    reader.page.wait_for_selector("#waterfall td")
    check_sum(reader, model, row, None, 0)


def test_a_line_of_the_sum_opens_the_curve_of_its_own_class(opened):
    reader = opened(GlobalExplanation(example("many classes")[1], classes=list("wxyz")))
    for label in "wxyz":
        reader.choose("#row-class", label)
        reader.page.get_by_role("button", name=re.compile("^price = ")).click()
        assert reader.text("#readout").endswith(f"of “{label}”")


def test_a_local_report_flags_what_training_never_had(opened):
    X, model = example("regression")
    rows = np.array([X[7], [-370, -1, np.nan]])
    local = local_explanation(model, rows, y=[1.0, np.nan])
    reader = opened(local)
    assert reader.text("#cautions") == ""
    reader.page.select_option("#row", index=1)
    title = " ".join(local.plot(1).axes[0].get_title("left").split())
    plt.close()
    for text in title, reader.text("#note") + reader.text("#cautions"):
        for words in (
            "-370 is outside",
            "no training row had",
            "price was never",
            "value is missing",
        ):
            assert words in text


def test_the_script_and_python_round_a_sum_alike(opened):
    rng = np.random.default_rng(0)
    sums = [rng.normal(size=6) * 10.0**power + 0.0 for power in range(-20, 20)]
    sums += [np.array([1e9, 0.5, -0.25]), np.zeros(3), np.array([2.5e-6, -1.5e-6, 1])]
    script = (files("ga2m_ref.explain._html") / "scripts/numbers.js").read_text(encoding="utf-8")
    script = script.replace("export ", "")
    printed = opened(example("regression")[1]).run(
        f"sums => {{ {script} return sums.map(([a, ...b]) => addingUp(a, b)); }}",
        [each.tolist() for each in sums],
    )
    for (start, *steps), js in zip(sums, printed):
        expected = [js["start"], *js["steps"], js["rounding"] or "", js["total"]]
        assert adding_up(start, np.array(steps), digits=6) == expected


def patients(n_rows, seed=0):
    rng = np.random.default_rng(seed)
    X = pd.DataFrame(
        {
            "age": rng.uniform(20, 80, n_rows),
            "dose": rng.lognormal(size=n_rows),
            "ward": rng.choice(list("abc"), n_rows),
        }
    )
    return X, np.sin(X.age / 10) + (X.ward == "a") * X.age / 50 + rng.normal(0, 0.7, n_rows)


PAIRS = {"interactions": [("age", "dose"), ("age", "ward")]}


@pytest.mark.parametrize(
    ("estimator", "target"),
    [
        (GA2MRegressor(**PAIRS), lambda y: 1000 * y),
        (GA2MClassifier(max_interaction_bins=32, **PAIRS), lambda y: np.digitize(y, [0, 1])),
        (SplineRegressor(objective="gamma_deviance", **PAIRS), np.exp),
        (SplineClassifier(), lambda y: y > 0),
        (BoulevardRegressor(), lambda y: y),
    ],
)
def test_a_typed_rows_interval_is_that_of_predict_interval(opened, estimator, target):
    X, y = patients(400)
    model, rows = clone(estimator).fit(X, target(y)), patients(3, seed=1)[0]
    rows.loc[0, ["age", "dose"]] = 95.0, -1.0  # beyond the training range, at each end
    reader = opened(model.explain_global())
    if model.model_.link == "softmax":
        reader.choose("#row-class", "2")
    with warnings.catch_warnings(action="ignore"):
        intervals = model.predict_interval(rows, kind="confidence").reshape(3, -1, 2)[:, -1]
    for (_, row), ends in zip(rows.iterrows(), intervals):
        for name, value in row.items():
            reader.enter("#predict", name, typed(value))
        printed = re.findall(r"-?\d[\d.e-]*\d|\d", reader.text("#interval"))[1:]  # after "95"
        assert list(map(float, printed)) == pytest.approx(ends, abs=0.01 * np.ptp(ends))


def test_a_large_models_interval_is_said_to_be_rough_and_is_near_the_true_one(opened):
    rng = np.random.default_rng(0)
    X = pd.DataFrame(rng.uniform(size=(3000, 4)), columns=list("abcd"))
    y = X.a * X.b + X.b * X.c + X.a * X.c + rng.normal(0, 0.1, 3000)
    pairs = {"interactions": [(0, 1), (0, 2), (1, 2), (0, 3)], "max_interaction_bins": 128}
    model = GA2MRegressor(**pairs).fit(X, y)
    reader = opened(model.explain_global())
    for name, value in X.iloc[0].items():
        reader.enter("#predict", name, typed(value))
    (ends,) = model.predict_interval(X[:1], kind="confidence")
    printed = re.search(r"about (\S+) to (\S+)\. ", reader.text("#interval")).groups()
    assert list(map(float, printed)) == pytest.approx(ends, abs=0.1 * np.ptp(ends))


def test_the_report_opens_with_the_fits_warning_and_its_quality(opened):
    (X, _), (X_test, y_test) = patients(200), patients(100, seed=1)
    with pytest.warns(UserWarning):  # now and then, noise passes for something
        fits = (GA2MRegressor().fit(X, patients(200, seed)[1]) for seed in range(2, 9))
        model = next(fit for fit in fits if fit.summary().findings)
    summary, reader = model.summary(), opened(model.explain_global(X=X_test, y=y_test))
    assert summary.findings[0] in reader.text("#verdict > :first-child")
    assert "fitted on 200 rows" in reader.text("#verdict") and not reader.run(TOO_WIDE)
    head, *lines = reader.table("#quality")
    errors = y_test - model.predict(X_test)
    expected = [
        [summary.loss**0.5, np.mean(errors**2) ** 0.5],
        [summary.constant_loss**0.5, np.std(y_test)],
        [summary.r2, model.score(X_test, y_test)],
    ]
    assert head[1:] == ["held-out rows", "100 test rows"]
    assert np.array([line[1:] for line in lines], float) == pytest.approx(
        np.array(expected), rel=0.005
    )
    weak = summary.terms.index[summary.terms.p > 0.05]
    assert (
        set(reader.texts(".doubtful button"))
        == set(reader.texts("optgroup option"))
        == set(weak)
        != set()
    )
    assert reader.texts("#check .means") and reader.texts("#chart .means")


def test_a_pair_has_a_line_for_each_of_few_levels_and_otherwise_fades_what_is_unclear(opened):
    model = replace(example("regression")[1], spread_kind="standard_error")
    reader = opened(model, LAPTOP)
    reader.choose("#term", "<b>町</b> & price")
    assert reader.texts("#key .swatch") == list(TOWNS)
    assert len(reader.texts("#chart .shape")) == len(reader.texts("#chart .band")) == 3
    reader.choose("#term", "longitude & price")
    pair = model.terms[3]
    half = np.vectorize(lambda x: float(f"{x:.2g}"))(model.half_widths(3))
    unclear = np.sum((np.abs(pair.scores) < half) & (pair.weights > 0))
    assert reader.page.get_attribute("#faded", "d").count("M") == unclear > 0


def test_an_unproven_pair_is_marked_in_every_list_of_terms(opened):
    X, model = example("regression")
    model = replace(model, terms=(*model.terms[:3], replace(model.terms[3], unproven=True)))
    reader = opened(model)
    assert reader.texts("optgroup[label=unproven] option") == ["longitude & price"]
    assert reader.texts("#ranking .mark") == reader.texts("#waterfall .mark") == ["unproven"]
    reader.choose("#term", "longitude & price")
    assert "did not pass its test" in reader.text("#doubt")
    assert opened(local_explanation(model, X[:1])).texts("#waterfall .mark") == ["unproven"]


def test_the_class_stays_and_each_intercept_has_its_label(opened):
    _, model = example("many classes")
    reader = opened(GlobalExplanation(model, classes=list("wxyz")))
    reader.choose("#class", "w")
    for name in model.term_names:
        reader.choose("#term", name)
        assert reader.text("#readout").endswith("of “w”")
    assert f"{model.intercept[3]:.6g} for “z”" in reader.text("#facts")


@pytest.mark.parametrize("n_levels", [47, 300])
def test_every_category_of_a_pair_can_be_read(opened, n_levels):
    levels = tuple(f"a long name with {k:03} in the middle of it all" for k in range(n_levels))
    X = np.column_stack([np.arange(900) % n_levels, np.arange(900) % 30, np.arange(900.0)])
    features = [
        Feature("shop", "nominal", levels=levels),
        Feature("day", "ordinal", levels=tuple(f"day {k}" for k in range(30))),
        Feature.continuous("x", X[:, 2], 4),
    ]
    model = random_model(X, features, [(0, 2), (1, 0)])
    reader = opened(model)
    for k in 0, 3, 4:
        reader.choose("#term", model.term_names[k])
        shops = [text for text in reader.texts("#chart text") if text.startswith("a l")]
        assert len(set(shops)) == n_levels
        assert reader.run(UNREADABLE) == [] and not reader.run(TOO_WIDE)
    reader.enter("#terms", "shop", levels[-1])
    reader.enter("#terms", "day", "day 7")
    expected = model.eval_terms([[n_levels - 1, 7, 0]])[0, 4]
    assert reader.reading() == (["day 7", levels[-1]], pytest.approx(expected, rel=1e-5))


@pytest.mark.parametrize("text", ["3,5", "1,200", "12 kg", "0x10", "-"])
def test_what_is_not_a_number_gets_no_score(opened, text):
    reader = opened(example("regression")[1])
    reader.choose("#term", "price")
    for section, answer in ("#terms", "#readout"), ("#predict", "#prediction"):
        reader.enter(section, "price", text)
        assert f"“{text}” is not a number" in reader.text(answer)
    assert reader.page.is_hidden("#waterfall")


def test_a_line_of_the_sum_opens_its_term_and_a_far_value_is_pointed_out(opened):
    X, model = example("regression")
    reader = opened(model)
    reader.enter("#predict", "longitude", "−１１８００")
    assert "outside the training range" in reader.text("#cautions")
    reader.enter("#predict", "price", "")
    assert "price was never missing" in reader.text("#cautions")
    reader.page.get_by_role("button", name=re.compile("^longitude = ")).click()
    assert reader.reading()[1] == pytest.approx(model.terms[0].scores[1], rel=1e-5)


def test_a_model_without_terms_is_its_intercept(opened):
    model = AdditiveModel((Feature("x"),), (), np.log(0.16), "log", has_offset=True)
    reader = opened(model)
    assert "With an exposure of 1, the prediction is only the rate" in reader.text("#predict")
    reader.enter("#predict", "Offset = log(exposure)", "2")
    check_sum(reader, model, np.zeros(1), 2.0, 0)
    reader.enter("#predict", "Exposure", "0")
    assert "above 0" in reader.text("#prediction")
    for label, box in ("Exposure", "exposure"), ("Offset = log(exposure)", "offset-0"):
        reader.enter("#predict", label, "1,200")
        assert reader.text("#prediction").startswith(f"{label}: “1,200” is not a number")
        assert reader.run(
            "() => [...document.querySelectorAll('[aria-invalid=true]')].map(e => e.id)"
        ) == [box]


def test_a_pair_alone_with_cuts_that_send_a_tie_upward(opened):
    X = np.column_stack([np.arange(40.0) % 4, np.arange(40.0) // 20])
    cuts = np.nextafter([0.0, 2.0, 7.0], -np.inf)
    features = [Feature("x", cuts=cuts, span=(0, 3)), Feature.continuous("z", X[:, 1], 4)]
    model = random_model(X, features, [(0, 1)])
    model = replace(model, terms=model.terms[2:], spread_kind="standard_error")
    reader = opened(model)
    reader.enter("#terms", "x", "2")
    reader.enter("#terms", "z", "1")
    expected = pytest.approx(model.eval_terms([[2, 1]])[0, 0], rel=1e-5)
    assert reader.reading() == (["2 ≤ x < 7", "x > 0.5"], expected)
    assert f"± {1.96 * model.terms[0].spread[3, 2]:.2g} " in reader.text("#readout")
    assert "95% pointwise" in reader.text("#note")


def test_a_small_samples_band_is_its_term_interval_in_the_report_and_the_figure(opened):
    rng = np.random.default_rng(0)
    X = pd.DataFrame({"dose": np.arange(8.0)})
    model = SplineRegressor().fit(X, X["dose"] + rng.normal(size=8))
    ((low, high),) = model.term_interval("dose", [7])
    assert (high - low) / 2 > 2.4 * model.model_.terms[0].spread[-2]  # far from 1.96

    reader = opened(model.explain_global())
    reader.enter("#terms", "dose", "7")
    assert f"± {(high - low) / 2:.2g} " in reader.text("#readout")
    figure = model.explain_global().plot("dose")
    plt.close(figure)
    assert figure.axes[0].collections[0].get_paths()[0].vertices[:, 1].max() == pytest.approx(high)


def test_an_edited_model_says_what_changed_and_which_bands_are_left(opened):
    rng = np.random.default_rng(0)
    X = pd.DataFrame({"age": rng.integers(20, 80, 400), "smokes": rng.choice(["no", "yes"], 400)})
    y = pd.Series(rng.logistic(size=400) < X["age"] / 20 - 3 + (X["smokes"] == "yes"), name="ill")
    fitted = SplineClassifier().fit(X, y)
    edited, simple = fitted.flattened("age", 30, 45), fitted.simplified(X, y)
    for model, bands in [(edited, "before the edits. No band: age."), (simple, "None: an edit")]:
        reader = opened(model.explain_global())
        assert reader.texts("#edits li") == list(model.edits_) != []
        assert bands in reader.text("#facts")
        assert "ill: “False” or “True”" in reader.text("#verdict")
        reader.choose("#term", "age")
        reader.enter("#terms", "age", "33")
        row = pd.DataFrame({"age": [33], "smokes": ["yes"]})
        odds_factor = np.exp(model.eval_terms(row)[0, 0])
        assert f"multiplies the odds of “True” by {odds_factor:.4g}." in reader.text("#detail")
        assert "±" not in reader.text("#readout") and "An edit changed" in reader.text("#doubt")
        assert ("made flat" in reader.text("#note")) == (model is edited)
        assert "age edited" in reader.text("#ranking") and "no interval" in reader.text("#interval")
        reader.enter("#predict", "age", "33")
        reader.enter("#predict", "smokes", "yes")
        check_sum(reader, model.model_, np.array([33.0, 1]), None, 0)
