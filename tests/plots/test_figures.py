"""What is drawn is what is predicted. Heights and colours are read back from the artists."""

import io
import warnings
from dataclasses import replace

import matplotlib as mpl
import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from matplotlib.figure import Figure
from matplotlib.text import Text
from scipy.stats import norm

from ga2m_ref import GA2MRegressor, SplineRegressor, plots
from ga2m_ref.datasets import load_california_housing
from ga2m_ref.explain import GlobalExplanation
from ga2m_ref.model import AdditiveModel, Feature, Term
from tests.random_models import local_explanation, mixed_table, random_model


@pytest.fixture(autouse=True)
def strict_and_tidy():
    with warnings.catch_warnings():
        warnings.simplefilter("error")
        yield
    plt.close("all")


@pytest.fixture(scope="module")
def california():
    return {name: x.to_numpy() for name, x in load_california_housing().data.items()}


def draw(model, term, **options):
    return plots.plot_term(model, term, Figure().subplots(), **options)


def scores_in(ax):
    return ax.findobj(lambda artist: artist.get_gid() == "scores")


def height_at(line, x):
    """The height of the first level stretch that reaches x, so a cut belongs to the bin below."""
    xs, ys = line.get_data()
    if line.get_linestyle() == "None":  # the points of a two-valued column
        return ys[np.isclose(xs, x, rtol=1e-12, atol=0)].item()
    stretches = np.flatnonzero((xs[:-1] <= x) & (x <= xs[1:]) & (ys[:-1] == ys[1:]))
    return ys[stretches[0]]


def ticks_of(axis):
    return {label.get_text(): at for label, at in zip(axis.get_ticklabels(), axis.get_ticklocs())}


def texts_in(figure):
    return [text.get_text() for text in figure.findobj(Text)]


def one_column_model(x, max_bins=256):
    return random_model(x[:, None], [Feature.continuous("x", x, max_bins)])


@settings(max_examples=25)
@given(
    st.lists(st.integers(-(10**6), 10**6), min_size=1, max_size=60),
    st.sampled_from([1e-12, 1.0, 1e20]),
    st.integers(2, 40),
    st.booleans(),
)
def test_the_height_of_the_steps_is_the_contribution(values, unit, max_bins, with_missing):
    x = np.array(values) * unit
    model = one_column_model(np.append(x, [np.nan] * with_missing), max_bins)
    ax = draw(model, "x")
    (line,) = scores_in(ax)

    probes = np.append(x, model.features[0].cuts if line.get_linestyle() == "-" else [])
    assert [height_at(line, at) for at in probes] == model.eval_terms(probes[:, None])[
        :, 0
    ].tolist()
    assert ax.get_xlim()[0] < x.min() and x.max() < ax.get_xlim()[1]
    ticks = ticks_of(ax.xaxis)
    assert ("missing" in ticks) == with_missing
    if with_missing:
        assert height_at(line, ticks["missing"]) == model.eval_terms([[np.nan]])[0, 0]


def test_a_fitted_staircase_is_drawn_over_its_own_range():
    x = np.repeat([1.0, 2.0, 3.0], 50)
    fitted = GA2MRegressor().fit(x[:, None], x)
    (line,) = scores_in(draw(fitted.model_, 0))
    assert (line.get_xdata().min(), line.get_xdata().max()) == (1, 3)
    heights = [height_at(line, at) for at in (1, 1.5, 2, 2.5, 3)]
    assert heights == pytest.approx([-1, -1, 0, 0, 1], abs=0.05)


@pytest.mark.parametrize(
    "x",
    [
        [0, 1, np.inf, -np.inf],
        [7, 7],
        [np.nan, np.nan],
        [np.inf],
        [1e9, 1e9 + 1e-6],
        [1, 1 + 3e-16],
    ],
)
def test_odd_columns_get_finite_axes(x):
    ax = draw(one_column_model(np.array(x, dtype=float)), 0)
    ax.figure.savefig(io.BytesIO())
    assert np.isfinite([*ax.get_xlim(), *ax.get_ylim()]).all()


@pytest.mark.parametrize("max_bins", [16, 1024])
@pytest.mark.parametrize(
    "column", ["AveOccup", "AveBedrms", "lognormal", "minus lognormal", "cauchy"]
)
def test_a_heavy_tail_leaves_room_for_the_bulk(california, column, max_bins):
    rng = np.random.default_rng(0)
    x = {
        "lognormal": rng.lognormal(sigma=3, size=20_000),
        "minus lognormal": -rng.lognormal(sigma=3, size=20_000),
        "cauchy": rng.standard_cauchy(20_000),
        **california,
    }[column]
    ax = draw(one_column_model(x, max_bins), 0)
    points = np.column_stack([np.quantile(x, [0, 0.25, 0.75, 1]), np.zeros(4)])
    lowest, lower, upper, highest = (ax.transData - ax.transAxes).transform(points)[:, 0]
    assert 0 < lowest < highest < 1
    assert upper - lower > 0.08  # on a plain axis, the middle half gets less than 0.01
    assert ax.get_xlabel() != "x"  # and the label owns up to it


@pytest.mark.parametrize(
    ("x", "max_bins"),
    [
        (np.random.default_rng(0).normal(size=20_000), 256),
        (np.append(np.linspace(0, 1, 1000), np.linspace(1, 4, 1000)), 4),
        (np.repeat([1.0, 2, 3, 4], [5, 10, 20, 10]), 256),
    ],
)
def test_the_histogram_shows_the_density_and_not_the_equal_bins(x, max_bins):
    ax = draw(one_column_model(x, max_bins), 0)
    (outline,) = ax.findobj(lambda artist: artist.get_gid() == "density")
    corners = outline.get_xy()
    bars = corners[: len(corners) // 4 * 4].reshape(-1, 4, 2)
    counts = np.histogram(x, np.append(bars[:, 0, 0], x.max()))[0]
    assert density_bars(ax)[1] == pytest.approx(counts / counts.max(), abs=0.04)
    assert corners[:, 1].max() < 0  # below the scale of scores, where it cannot pass for one


def test_the_band_is_a_confidence_interval_or_there_is_none():
    feature = Feature("x", cuts=np.empty(0), span=(0, 1))
    term = Term((0,), np.array([0, 5.0, 0]), np.array([0, 9.0, 0]), np.array([0, 2.0, 0]))
    model = AdditiveModel((feature,), (term,), 0.0, spread_kind="standard_error")
    ax, reach = draw(model, 0), 2 * norm.ppf(0.975)
    heights = ax.collections[0].get_paths()[0].vertices[:, 1]
    assert (heights.min(), heights.max()) == pytest.approx((5 - reach, 5 + reach))
    assert "95% pointwise" in ax.get_legend().get_texts()[0].get_text()
    older = replace(model, spread_kind="bags")
    assert not draw(older, 0).collections
    assert list(GlobalExplanation(older).to_frame(0))[-2:] == ["score", "weight"]


def test_a_wide_band_in_a_thin_tail_does_not_flatten_the_curve():
    feature = Feature("x", cuts=np.array([1.0, 2]), span=(0, 3))
    tables = np.array([[0, -1, 1, 1, 0], [0, 50, 49, 1, 0], [0, 0.1, 0.1, np.inf, 0]])
    model = AdditiveModel((feature,), (Term((0,), *tables),), 0.0, spread_kind="standard_error")
    ax = draw(model, 0)
    assert np.ptp(ax.get_ylim()) < 4 and ax.get_ylim()[0] < -1.196
    assert ax.collections[0].get_paths()[0].vertices[:, 1].max() > ax.get_ylim()[1]


def test_a_spline_is_a_curve_through_its_predictions():
    rng = np.random.default_rng(0)
    x = rng.choice([0.0, 1, 2, 5, 10], 200)
    model = SplineRegressor().fit(x[:, None], np.sqrt(x) + rng.normal(0, 0.1, 200))
    xs, ys = scores_in(draw(model.model_, 0))[0].get_data()
    assert not ((np.diff(xs) == 0) & (np.diff(ys) != 0)).any()  # no upright stretch
    probes = np.linspace(0, 10, 41)
    expected = model.eval_terms(probes[:, None])[:, 0]
    assert np.interp(probes, xs, ys) == pytest.approx(expected, abs=0.02 * np.ptp(expected))


@pytest.mark.parametrize(("link", "words"), [("log", "the prediction"), ("logit", "odds of “1”")])
def test_a_link_that_multiplies_has_an_axis_of_ratios(link, words):
    X, features = mixed_table()
    (ratios,) = draw(random_model(X, features, link=link), "size").child_axes
    ticks = ticks_of(ratios.yaxis)
    assert len(ticks) > 2 and words in ratios.get_ylabel()
    assert all(len(label[1:].replace(".", "").strip("0")) <= 2 for label in ticks)  # round ratios
    assert [float(label[1:]) for label in ticks] == pytest.approx(np.exp(list(ticks.values())))


def test_each_category_has_its_dot_over_its_own_label():
    X, features = mixed_table()
    model = random_model(X, features)
    ax = draw(model, "town")
    (dots,) = scores_in(ax)
    drawn = {label: height_at(dots, at) for label, at in ticks_of(ax.xaxis).items()}
    rows = np.array([[0, code, 0] for code in (np.nan, 0, 1, 2)])
    assert drawn == dict(zip(["(missing)", "a", "b", "c"], model.eval_terms(rows)[:, 1]))


def many_towns(n_rows=40):
    """The mixed table with too many towns for a line each, so that its pairs are heat maps."""
    X, features = mixed_table(n_rows)
    X[:, 1] += 3 * (np.arange(n_rows) % 3)
    features[1] = replace(features[1], levels=tuple("abcdefghi"))
    return X, features


@pytest.mark.parametrize("n_classes", [0, 3])
@pytest.mark.parametrize("pair", [(0, 1), (0, 2), (1, 2)])
def test_a_heat_map_shows_each_row_its_contribution_and_masks_the_rest(pair, n_classes):
    X, features = many_towns()
    model = random_model(X, features, [pair], n_classes)
    ax = draw(model, 3, of_class=2 if n_classes else None)
    (mesh,) = scores_in(ax)
    corners = mesh.get_coordinates()

    cells = []
    for i, axis, edges in zip(pair, [ax.xaxis, ax.yaxis], [corners[0, :, 0], corners[:, 0, 1]]):
        ticks = ticks_of(axis)
        if features[i].kind == "continuous":
            at = np.nan_to_num(X[:, i], nan=ticks.get("missing", 0))
        else:
            at = [
                ticks["(missing)" if np.isnan(v) else features[i].levels[int(v)]] for v in X[:, i]
            ]
        cells.append(np.searchsorted(edges, np.nextafter(at, np.inf)).clip(1, len(edges) - 1) - 1)
    expected = model.eval_terms(X)[:, 3, 2] if n_classes else model.eval_terms(X)[:, 3]
    assert mesh.get_array()[cells[1], cells[0]].tolist() == expected.tolist()
    assert mesh.get_array().count() == len(set(zip(*cells)))
    assert mesh.norm(0) == 0.5  # white is zero


def test_cells_whose_interval_holds_zero_are_faded():
    X, features = many_towns(400)
    model = replace(random_model(X, features, [(1, 2)]), spread_kind="standard_error")
    (veil,) = draw(model, 3).findobj(lambda artist: artist.get_gid() == "faded")
    pair = model.terms[3]
    is_unclear = (np.abs(pair.scores) < 1.959964 * pair.spread) & (pair.weights > 0)
    assert is_unclear.any() and (~veil.get_array().mask.T == is_unclear[:-1, 1:-1]).all()


@pytest.mark.parametrize("pair", [(0, 1), (1, 0)])
@pytest.mark.parametrize("levels", [("no", "yes"), ()])
def test_a_pair_with_few_levels_is_a_line_for_each_where_it_has_rows(pair, levels):
    x = np.arange(200.0)
    X = np.column_stack([x, (x % 2) * (x > 100)])
    flag = (
        Feature("flag", "nominal", levels=levels)
        if levels
        else Feature.continuous("flag", X[:, 1], 8)
    )
    model = random_model(X, [Feature.continuous("x", x, 8), flag], [pair])
    ax = draw(replace(model, spread_kind="standard_error"), 2, legend=False)
    lines = scores_in(ax)
    assert [text.get_text() for text in ax.get_legend().get_texts()] == list(levels or "01")
    assert [height_at(lines[int(b)], a) for a, b in X] == model.eval_terms(X)[:, 2].tolist()
    assert np.isnan(lines[1].get_ydata()[lines[1].get_xdata() < 90]).all()
    assert len(ax.collections) == 2  # a band for each
    assert ax.get_legend().get_title().get_text() == "flag"


def test_each_class_has_its_own_named_line():
    X, features = mixed_table()
    model = random_model(X, features, n_classes=3)
    ax = draw(model, "size", classes=["_low", "mid", "high"], legend=False)
    assert [text.get_text() for text in ax.get_legend().get_texts()] == ["_low", "mid", "high"]
    assert [height_at(line, X[0, 2]) for line in scores_in(ax)] == model.eval_terms(X)[
        0, 2
    ].tolist()


def test_importances_are_the_deviations_of_the_contributions_in_order():
    X, features = mixed_table()
    model = random_model(X, features, [(0, 1)])
    ax = plots.plot_importances(model, Figure().subplots())
    widths = {round(bar.get_center()[1]): bar.get_width() for bar in ax.patches}
    drawn = {label: widths[at] for label, at in ticks_of(ax.yaxis).items()}
    assert drawn == pytest.approx(dict(zip(model.term_names, model.eval_terms(X).std(axis=0))))
    assert list(drawn.values()) == sorted(drawn.values(), reverse=True)


@settings(max_examples=8)
@given(st.integers(1, 8), st.booleans(), st.integers(0, 19))
def test_the_waterfall_runs_unbroken_from_the_intercept_to_the_prediction(max_terms, shifted, row):
    X, features = mixed_table(n_rows=20)
    model = random_model(X, features, [(0, 1), (0, 2), (1, 2)])
    offset, y = np.arange(20.0) * shifted, np.arange(20.0) ** 2
    local = local_explanation(model, X, y=y, offset=offset if shifted else None)
    (ax,) = local.plot(row, max_terms=max_terms).axes
    plt.close()

    starts = [bar.get_x() for bar in ax.patches]
    ends = [bar.get_x() + bar.get_width() for bar in ax.patches]
    prediction = model.predict(X)[row] + offset[row]
    assert [*starts, prediction] == pytest.approx([model.intercept, *ends])
    assert ("offset" in ticks_of(ax.yaxis)) == shifted
    (actual,) = ax.findobj(lambda artist: artist.get_gid() == "actual")
    assert actual.get_xdata()[0] == y[row]


def test_a_wide_model_gets_a_small_figure_yet_any_term_can_be_drawn():
    X = np.random.default_rng(0).normal(size=(50, 76))
    X[:, 0], X[:, 1] = 3.0, np.nan
    features = [Feature.continuous(f"x{i}", x, 16) for i, x in enumerate(X.T)]
    model = random_model(X, features, [(i, j) for i in (2, 3) for j in range(14, 76)])
    explanation = GlobalExplanation(model)
    figure = explanation.plot()
    assert len(figure.axes) == 7 and "The top 15 of 200 terms" in texts_in(figure)
    figure = explanation.plot(["x0", "x1", "x75 & x3"])
    figure.savefig(io.BytesIO())
    assert {"x0", "x1", "x3 & x75"} <= set(texts_in(figure))


def test_of_a_thousand_levels_the_commonest_are_drawn():
    x = np.append(np.arange(1000.0), [777] * 50 + [np.nan])
    feature = Feature("shop", "nominal", levels=tuple(f"shop {k}" for k in range(1000)))
    ax = draw(random_model(x[:, None], [feature]), 0)
    assert len(scores_in(ax)[0].get_xdata()) == 24 and "24 commonest of 1,001" in ax.get_xlabel()
    assert {"shop 777", "(missing)"} <= set(ticks_of(ax.xaxis))


@pytest.mark.parametrize("word", ["<b>$a$ & $b", r"東京$\nosuch$"])
def test_users_words_stay_literal_and_legible(word):
    # A missing glyph is a warning, and so an error here; \nosuch would fail as maths.
    X, features = mixed_table()
    features[1] = replace(features[1], name=word, levels=(word, "b", "c"))
    model = random_model(X, features, [(0, 1)], n_classes=3)
    options = {"name": word, "target_name": word, "classes": [word, "b", "c"]}
    for figure in (
        GlobalExplanation(model, **options).plot(),
        local_explanation(model, X, **options).plot(0, of_class=word),
    ):
        figure.draw_without_rendering()
        mentions = [text for text in figure.findobj(Text) if word in text.get_text()]
        assert len(mentions) >= 4 and not any(text.get_parse_math() for text in mentions)


def test_a_pair_of_long_names_still_reads_as_a_pair():
    X, features = mixed_table()
    features = [replace(feature, name="long " * 30 + feature.name) for feature in features]
    title = draw(random_model(X, features, [(1, 2)]), 3).get_title(
        mpl.rcParams["axes.titlelocation"]
    )
    assert len(title) < 40 and "town & long" in title and title.endswith("size")


def test_the_users_settings_are_left_alone():
    X, features = mixed_table()
    with mpl.rc_context({"font.size": 17, "axes.spines.top": True}):
        before = dict(mpl.rcParams)
        GlobalExplanation(random_model(X, features)).plot("town")
        assert dict(mpl.rcParams) == before


def test_an_estimator_in_place_of_its_model_is_told_so():
    with pytest.raises(TypeError, match="model_"):
        plots.plot_term(GA2MRegressor(), 0)


def density_bars(ax):
    """The value under the middle of each bar of the histogram, and the bar's height."""
    (outline,) = ax.findobj(lambda artist: artist.get_gid() == "density")
    corners = outline.get_xy()
    bars = corners[: len(corners) // 4 * 4].reshape(-1, 4, 2)
    scale = ax.xaxis.get_transform()  # not linear, if the axis has a place for missing values
    middles = scale.transform(bars[:, :, 0].ravel()).reshape(-1, 4).mean(axis=1)
    heights = bars[:, 1, 1] - bars[:, 0, 1]
    return scale.inverted().transform(middles), heights / heights.max()


@pytest.mark.parametrize(
    ("values", "counts"),
    [
        ([0, 1], [82, 18]),
        ([0, 1], [982, 18]),
        ([0, 1, np.nan], [82, 18, 5]),
        ([-0.47, 2.13], [3, 97]),
        ([1, 2, 3, 8], [50, 30, 18, 2]),
    ],
)
def test_a_few_values_get_a_bar_each_and_two_get_points(values, counts):
    model = one_column_model(np.repeat(np.array(values, dtype=float), counts))
    ax, n = draw(model, 0), np.isfinite(values).sum()
    middles, heights = density_bars(ax)
    assert middles[-n:] == pytest.approx(values[:n])
    assert heights[-n:] == pytest.approx(np.divide(counts[:n], max(counts)))
    (line,) = scores_in(ax)
    assert (line.get_linestyle() == "None") == (n == 2)


def test_two_values_are_laid_out_like_categories_but_in_their_own_units():
    X = pd.DataFrame({"dose": np.repeat([10, 30, np.nan], 40)})
    fitted = GA2MRegressor().fit(X, X.dose.fillna(50)).flattened("dose", 25)
    ax = draw(fitted.model_, 0)
    assert ticks_of(ax.xaxis) == {"missing": -10, "10": 10, "30": 30}
    assert scores_in(ax)[0].get_ydata().tolist() == fitted.eval_terms(X)[[80, 0, 40], 0].tolist()
    (shade,) = ax.findobj(lambda artist: artist.get_gid() == "flattened")
    assert (shade.get_x(), shade.get_width()) == (20, 20)


def test_long_slanted_labels_take_no_height_from_the_shapes():
    def height(levels):
        X = np.arange(70.0)[:, None] % 7
        model = random_model(X, [Feature("job", "nominal", levels=tuple(levels))])
        figure = GlobalExplanation(model).plot("job")
        figure.draw_without_rendering()
        return figure.axes[0].get_window_extent().height

    assert height(f"a long category {k}" for k in range(7)) > 0.9 * height("abcdefg")


def test_two_bins_of_hours_are_not_taken_for_two_values():
    model = one_column_model(np.arange(240.0) % 24, max_bins=2)
    assert scores_in(draw(model, 0))[0].get_linestyle() == "-"


def test_an_edit_is_marked_and_leaves_the_true_histogram():
    rng = np.random.default_rng(0)
    X = pd.DataFrame({"age": 17 + rng.gamma(3, 7, 2000).round().clip(max=60)})
    y = (X.age > 30) + rng.normal(0, 0.3, 2000)
    fitted = GA2MRegressor().fit(X, y)
    simple = fitted.simplified(X, y)
    assert simple.term_scores_[0].size < 12
    before, after = (density_bars(draw(each.model_, 0))[1] for each in (fitted, simple))
    assert after == pytest.approx(before)

    figure = fitted.flattened("age", 50).explain_global().plot("age")
    (shade,) = figure.findobj(lambda artist: artist.get_gid() == "flattened")
    assert (shade.get_x(), shade.get_x() + shade.get_width()) == pytest.approx((50, 77), abs=1)
    assert "age (edited)" in texts_in(figure)


@pytest.mark.parametrize("pair", [(0, 1), (1, 0)])
def test_each_of_47_categories_has_a_label_with_room_to_itself(pair):
    X = np.column_stack([np.arange(470) % 47, np.arange(470.0)])
    levels = tuple(f"pref {k}" for k in range(47))
    features = [Feature("pref", "nominal", levels=levels), Feature.continuous("x", X[:, 1], 8)]
    figure = GlobalExplanation(random_model(X, features, [pair])).plot([2, 1])
    figure.draw_without_rendering()
    labels = (figure.axes[0].yaxis if pair[0] else figure.axes[0].xaxis).get_ticklabels()
    assert tuple(label.get_text() for label in labels) == levels
    boxes = [label.get_window_extent() for label in labels]
    assert not any(a.overlaps(b) for a, b in zip(boxes, boxes[1:]))


@pytest.mark.parametrize(("edf", "ends"), [(None, "neither"), (3.0, "both")])
def test_a_smooth_surface_is_coloured_where_it_has_no_rows_and_its_key_says_so(edf, ends):
    X, features = many_towns()
    model = random_model(X, features, [(1, 2)])
    pair = model.terms[3]
    far = replace(pair, scores=np.where(pair.weights > 0, pair.scores, 100), edf=edf)
    (mesh,) = scores_in(draw(replace(model, terms=(*model.terms[:3], far)), 3))
    assert mesh.get_array().count() == (10 * 4 if edf else np.count_nonzero(pair.weights))
    assert mesh.colorbar.extend == ends


@pytest.fixture(scope="module")
def two_models():
    """The second has other cuts, other categories, its columns reversed, and no "size" term."""
    X, features = mixed_table()
    first = random_model(X, features, [(0, 2)])
    others = [
        Feature.continuous("size", X[:, 2], 3),
        Feature("town", "nominal", levels=("d", "b", "a")),
        Feature.continuous("income", 2 * X[:, 0], 5),
    ]
    second = random_model(X[:, ::-1], others, [(0, 2)])
    return X, first, replace(second, terms=second.terms[1:])


def compare(first, second, term, **options):
    return plots.plot_comparison(first, second, term, Figure().subplots(), **options)


def test_a_comparison_draws_each_models_own_steps(two_models):
    X, first, second = two_models
    X = X[~np.isnan(X[:, 0])]
    before, after = scores_in(compare(first, second, "income"))
    assert [height_at(before, x) for x in X[:, 0]] == first.eval_terms(X)[:, 0].tolist()
    assert [height_at(after, x) for x in X[:, 0]] == second.eval_terms(X[:, ::-1])[:, 1].tolist()


def test_a_comparison_matches_categories_by_name(two_models):
    _, first, second = two_models
    ax = compare(first, second, "town")
    assert list(ticks_of(ax.xaxis)) == ["(missing)", "a", "b", "c", "d"]
    heights = [height for dots in scores_in(ax) for height in dots.get_ydata()]
    assert heights[:5] == first.terms[1].scores[[0, 1, 2, 3, 4]].tolist()
    assert heights[5:] == second.terms[0].scores[[0, 3, 2, 4, 1]].tolist()


def test_a_term_that_one_model_lacks_is_drawn_as_zero(two_models):
    _, first, second = two_models
    ax = compare(second, first, "size", names=("_small", "full"))
    assert [line.get_ydata().any() for line in scores_in(ax)] == [False, True]
    assert ax.get_legend().get_texts()[0].get_text() == "_small (no such term)"


def test_a_compared_pair_shows_the_second_minus_the_first(two_models):
    X, first, second = two_models
    X = X[~np.isnan(X[:, 0])]
    (mesh,) = scores_in(compare(first, second, "size & income"))
    corners = mesh.get_coordinates()
    i = np.searchsorted(corners[0, :, 0], X[:, 0]) - 1
    j = np.searchsorted(corners[:, 0, 1], X[:, 2]).clip(1) - 1
    change = second.eval_terms(X[:, ::-1])[:, 2] - first.eval_terms(X)[:, 3]
    is_inside = X[:, 0] > X[:, 0].min()  # the lowest lies on the edge of the gap
    assert mesh.get_array()[j, i][is_inside].tolist() == change[is_inside].tolist()


def test_models_that_cannot_be_compared_are_refused(two_models):
    X, first, second = two_models
    numeric_town = random_model(X[:, [0]], [Feature.continuous("town", X[:, 0], 4)])
    for other, term, message in [
        (replace(second, link="log"), "income", "same link"),
        (second, "incme", "no term named 'incme'"),
        (numeric_town, "town", "numbers in one model and categories in the other"),
    ]:
        with pytest.raises(ValueError, match=message):
            compare(first, other, term)
