"""The query against `predict`, in SQLite, DuckDB and a PostgreSQL server."""

import sqlite3

import numpy as np
import pandas as pd
import pytest

from ga2m_ref import GA2MRegressor
from ga2m_ref.model import Feature
from tests.audit_models import LINKS, around, draw_targets, every_input, random_estimator, scores
from tests.io.databases import DuckDB, PostgreSQL, SQLite, private_server


@pytest.fixture(scope="module", params=["sqlite", "duckdb", "postgresql"])
def database(request):
    if request.param == "postgresql":
        with private_server() as folder:
            yield PostgreSQL(folder)
    else:
        yield SQLite() if request.param == "sqlite" else DuckDB()


@pytest.mark.parametrize("link", LINKS)
def test_sql_scores_every_cut_gap_and_unseen_category_as_the_model_does(database, link):
    model, _ = random_estimator(link)
    grid = every_input(model)
    result, expected = database.run(model.to_sql("rows"), grid), scores(model, grid)
    endings = ["_a", "_b", '_c"'] if link == "softmax" else [""]
    assert list(result) == [kind + end for kind in ("score", "prediction") for end in endings]
    wanted = np.column_stack([expected, model.model_.inverse_link(expected)])
    np.testing.assert_allclose(result, wanted, rtol=1e-12, atol=1e-13)


def test_sql_puts_a_value_on_any_cut_in_the_right_bin(database):
    rng = np.random.default_rng(0)
    # SQLite 3.40 reads the shortest digits of these as a neighbouring double.
    awkward = [-0.2635315478341341, 1.528330717803562, 63.701708, 14.191052]
    cuts = [*awkward, *rng.normal(size=300) * 10.0 ** rng.integers(-30, 30, 300), 0.1, 2.0**53]
    cuts = np.unique([*cuts, np.nextafter(0, -1), np.nextafter(0.3, 0), 1e300])
    model = around([Feature("x", cuts=cuts)], np.array([*cuts, np.inf])[:, None])
    grid = every_input(model)
    np.testing.assert_allclose(database.run(model.to_sql("rows"), grid).score, scores(model, grid))


def test_a_large_pair_is_exact_too(database):
    features = [
        Feature("x", cuts=np.arange(30) / 7),
        Feature("c", "nominal", levels=(*"abcdefghijklmnop",)),
    ]
    codes = np.random.default_rng(0).integers(16, size=(99, 2)) / [4, 1]
    model = around(features, np.vstack([codes, [np.nan, np.nan]]), [(0, 1)])
    model.model_.terms[2].scores[5] *= 1e-120  # the longest numbers
    grid, query = every_input(model), model.to_sql("rows")
    assert query.count("WHEN") < 33 * 18 / 4
    np.testing.assert_allclose(database.run(query, grid).score, scores(model, grid), atol=1e-14)


def test_names_and_categories_stay_text(database):
    names = ['say "when"', "年齢 (歳)", "a'; -- b\nc", "score", "select", "{0}?"]
    levels = ("it's", 'a "b"', "東京", "'); --", "", "NULL", "a\\", "A\\", "x\ny")
    features = [Feature(name, "nominal", levels=levels) for name in names]
    codes = np.random.default_rng(0).integers(len(levels), size=(60, len(names)))
    model = around(features, codes.astype(float), [(0, 1)])
    frame = pd.DataFrame(np.array(levels, dtype=object)[codes], columns=names).assign(id=range(60))
    result = database.run(model.to_sql("顧客 a.b", keep=["id", names[0]]), frame, "顧客 a.b")
    np.testing.assert_allclose(result.score, scores(model, frame[names]))
    assert (
        result[["id", names[0]]].to_numpy().tolist() == frame[["id", names[0]]].to_numpy().tolist()
    )


def test_a_category_is_found_in_a_column_of_any_type(database):
    frame = pd.DataFrame(
        {
            "integer": [1, 2, 30, 4],
            "with_gap": [1.0, np.nan, 30.0, 4.0],
            "fraction": [0.1, 1e-7, 2.5, 1e20],
            "flag": [True, False, True, False],
            "code": ["1", "01", "1.0", "2"],
            "enum": pd.Categorical([*"abca"]),
            "digits": ["9", "10", "11", "200"],
        }
    )
    levels = [("1", "2", "30")] * 2 + [("0.1", "1e-07", str(10**20)), ("False", "True")]
    levels += [("01", "1", "1.0"), ("a", "b")]
    features = [Feature(name, "nominal", levels=known) for name, known in zip(frame, levels)]
    features.append(Feature("digits", cuts=np.array([9.5, 20])))
    model = around(features, np.array([[0.0] * 7, [1] * 7, [np.nan] * 7]))
    np.testing.assert_allclose(
        database.run(model.to_sql("rows"), frame).score, scores(model, frame)
    )


def test_more_terms_than_an_expression_may_have_levels():
    database = SQLite()
    codes = np.random.default_rng(0).integers(2, size=(8, 1100)).astype(float)
    model = around([Feature(f"x{i}", cuts=np.array([0.5])) for i in range(1100)], codes)
    frame = pd.DataFrame(codes).add_prefix("x")
    np.testing.assert_allclose(
        database.run(model.to_sql("rows"), frame).score, model.predict(frame)
    )


def test_sql_adds_the_offset_and_refuses_to_forget_it(database):
    truth, X = random_estimator("log")
    offset = np.linspace(0, 2, len(X))
    model = GA2MRegressor(objective="poisson_deviance", outer_bags=2, interactions=0)
    model.fit(X, draw_targets(truth, X, offset=offset), init_score=offset)
    result = database.run(
        model.to_sql("rows", init_score="log years"), X.assign(**{"log years": offset})
    )
    np.testing.assert_allclose(result.prediction, model.predict(X, offset))
    with pytest.raises(ValueError, match="offset.*init_score=0"):
        model.to_sql("rows")
    rates = database.run(model.to_sql("rows", init_score=0), X).prediction
    np.testing.assert_allclose(rates, model.predict(X, 0))


def test_an_absent_column_is_an_error_in_sqlite_and_a_removed_one_is_not_needed():
    database = SQLite()
    model, X = random_estimator()
    with pytest.raises(sqlite3.OperationalError, match="no such column"):
        database.run(model.to_sql("rows"), X.drop(columns="town"))
    edited = model.without("town")
    result = database.run(edited.to_sql(("main", "rows")), X.drop(columns="town"))
    np.testing.assert_allclose(result.score, edited.predict(X))


def test_what_sql_would_misread_is_refused():
    twins = around([Feature("age"), Feature("Age")], np.zeros((1, 2)))
    with pytest.raises(ValueError, match="'age' and 'Age'"):
        twins.to_sql("rows")
    for arguments in (
        {"keep": "Score"},
        {"keep": "a\0"},
        {"init_score": [1.5]},
        {"init_score": [*"ab"]},
    ):
        with pytest.raises(ValueError, match="same name|null character|init_score must"):
            random_estimator()[0].to_sql("rows", **arguments)
    with pytest.raises(ValueError, match="table must be a name"):
        random_estimator()[0].to_sql([])


def one_feature(feature):
    """A model with another score in each bin, the missing and the unseen one too."""
    model = around([feature], np.zeros((1, 1)))
    model.model_.terms[0].weights[:] = 1
    model.term_scores_[0] = np.arange(feature.n_bins) + 0.5
    return model


def nominal(*levels):
    return Feature("x", "nominal", levels=levels)


LONG = 2**60


@pytest.mark.parametrize(
    ("feature", "kind", "cells"),
    [
        (nominal("100", "250", "500"), "DECIMAL(8, 2)", [100, 250, 500, 250.5, None]),
        (nominal("0.5", "1"), "REAL", [0.5, 1, 2]),
        (nominal("001", "002"), "INTEGER", [1, 2, 3]),
        (nominal("1", "20"), "VARCHAR", ["01", " 20.0", "twenty", "", None]),
        (nominal("0", "1"), "DOUBLE PRECISION", [0, 1, np.nan, np.inf]),
        (nominal("0", "1"), "BOOLEAN", [True, False, None]),
        (nominal("False", "True"), "INTEGER", [0, 1, 2]),
        (nominal(f"{LONG}", f"{LONG + 1}"), "DECIMAL(30, 2)", [LONG, LONG + 1, LONG + 2]),
        (nominal("AB", "CDE"), "CHAR(5)", ["AB", "CDE  ", "F", None]),
        (nominal("AB   ", "CDE  "), "CHAR(5)", ["AB", "CDE  "]),
        (nominal("North", "Málaga", "007"), "VARCHAR", ["north ", "Ma\u0301laga", "7", " ", "n"]),
        (nominal("aa", "Aa", "AA"), "VARCHAR", ["aa", " Aa", "AA ", "b"]),
        (Feature("x", cuts=np.array([0.5]), span=(0, 1)), "BOOLEAN", [True, False, None]),
        (Feature("x", cuts=np.array([-1, 5])), "DOUBLE PRECISION", [np.nan, np.inf, -np.inf, 0]),
        (Feature("x", cuts=np.array([-1, 5])), "VARCHAR", ["", "-inf", " 6 ", "+.5", "6.", "1E1"]),
    ],
)
def test_a_column_of_a_declared_type_scores_as_in_predict(database, feature, kind, cells):
    model, frame = one_feature(feature), pd.DataFrame({"x": pd.Series(cells, dtype=object)})
    result = database.run(model.to_sql("rows"), frame, types={"x": kind})
    np.testing.assert_allclose(result.score, scores(model, frame))


def test_stray_text_among_numbers_gives_no_score(database):
    model = one_feature(Feature("x", cuts=np.array([0.5])))
    strays = ["N/A", "?", "-", ".", "e", "E5", "12abc", "1,200", "1-2", "1.2.3", "2024-01-31"]
    frame = pd.DataFrame({"x": ["3", *strays, "3"], "offset": ["0"] * (len(strays) + 1) + ["?"]})
    result = database.run(model.to_sql("rows", init_score="offset"), frame)
    assert result.prediction.isna().tolist() == [False] + [True] * (len(strays) + 1)


@pytest.mark.parametrize("link", ["logit", "softmax"])
def test_huge_scores_give_probabilities_of_0_and_1(database, link):
    model, X = random_estimator(link)
    model.term_scores_[0] = 1e4 * model.term_scores_[0]
    result = database.run(model.to_sql("rows"), X).filter(like="prediction")
    np.testing.assert_allclose(result, model.predict_proba(X)[:, link == "logit" :], atol=1e-11)


def test_long_class_labels_keep_their_own_columns(database):
    model, X = random_estimator("softmax")
    labels = np.array(["とても長い名前" * 3 + end for end in "abc"])
    model.classes_ = labels
    result = database.run(model.to_sql("rows"), X)
    assert result.columns.is_unique
    np.testing.assert_allclose(result.iloc[:, 3:], model.predict_proba(X))
