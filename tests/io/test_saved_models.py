"""Saving and loading: exact, whole, atomic, and frank about files that are not what we wrote."""

import json
import os
import pickle
import stat
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.base import clone

from ga2m_ref import BoulevardRegressor, GA2MClassifier, GA2MRegressor, SplineRegressor, load
from ga2m_ref._files import write_text
from ga2m_ref._io.saving import checksum
from ga2m_ref._io.values import value_from_json, value_to_json

SAVED = Path(__file__).parents[1] / "saved_models"
OLDER = ["regressor", "poisson", "binary", "multiclass", "boulevard"]
OLDER += [f"version_2/{name}" for name in ("offset", "edited", "splines", "spline_pair")]
NEWEST = [f"version_3/{name}" for name in ("counts", "classes", "scorecard", "curves", "averaged")]
QUICK = {"outer_bags": 2, "max_rounds": 5}

rng = np.random.default_rng(0)
X = pd.DataFrame(
    {
        "x": np.r_[np.nan, np.inf, -np.inf, rng.normal(size=197)],
        "都市": rng.choice(["東京", 'a "b"\n', None], 200),
        7: pd.cut(rng.normal(size=200), [-9, 0, 1, 9]),
    }
)
X.loc[150:, "x"] = np.nan
y = (10.0 * X["x"].isna() + (X["x"] > 0) * X[7].cat.codes).rename("価格")


def array(dtype, items):
    return {"type": "array", "dtype": dtype, "shape": [len(items)], "items": list(items)}


def random_state(position):
    state = ("MT19937", np.ones(624, dtype=np.uint32), position, 0, 0.0)
    return {"type": "random_state", "state": value_to_json(state)}


@pytest.fixture(scope="module")
def model():
    return GA2MRegressor(interactions=[("x", 7)], **QUICK).fit(X, y)


@pytest.fixture
def path(model, tmp_path):
    model.save(tmp_path / "model.json")
    return tmp_path / "model.json"


@pytest.mark.parametrize(
    ("estimator", "target"),
    [
        (GA2MRegressor(interactions=[("x", 7)], monotone_constraints={7: 1}, **QUICK), y),
        (GA2MRegressor(objective="poisson_deviance", exclude=["都市"], outer_bags=1), y),
        (GA2MClassifier(**QUICK), y > 0),
        (GA2MClassifier(interactions=2, **QUICK), y.astype(int).astype(str)),
    ],
)
def test_the_whole_estimator_comes_back_bit_for_bit(estimator, target, tmp_path):
    fitted = clone(estimator).fit(X, target)
    for original in fitted, fitted.purified():
        original.save(str(tmp_path / "model.json"))
        for twin in load(tmp_path / "model.json"), pickle.loads(pickle.dumps(original)):
            assert type(twin) is type(original) and vars(twin).keys() == vars(original).keys()
            assert twin.get_params() == original.get_params()
            assert twin.eval_terms(X).tobytes() == original.eval_terms(X).tobytes()
            assert_array_equal(twin.predict(X), original.predict(X), strict=True)
            for view in (
                lambda m: m.pair_ranking_,
                lambda m: m.validation_curve_,
                lambda m: m.explain_global().to_frame("x"),
                lambda m: m.explain_local(X[:3]).to_frame(),
            ):
                pd.testing.assert_frame_equal(view(twin), view(original), check_exact=True)


def test_a_loaded_model_still_names_its_target(path):
    load(path).explain_global().to_html(path.with_suffix(".html"))
    assert "predicted 価格" in path.with_suffix(".html").read_text(encoding="utf-8")


def test_unusual_parameters_refit_the_same_after_loading(tmp_path):
    original = GA2MRegressor(
        interactions=np.array([[0, 1]]),
        feature_types={7: X[7].cat.categories[::-1]},
        exclude={("x", 7)},
        learning_rate=np.float32(0.3),
        random_state=np.random.RandomState(3),
        **QUICK,
    ).fit(X, y)
    original.save(tmp_path / "model.json")
    twin = load(tmp_path / "model.json")
    assert_array_equal(twin.fit(X, y).predict(X), original.fit(X, y).predict(X))


@given(
    st.recursive(
        st.none() | st.booleans() | st.integers() | st.floats() | st.text('a東"\n'),
        lambda inner: (
            st.lists(inner, max_size=3)
            | st.tuples(inner, inner)
            | st.dictionaries(st.integers() | st.just("type"), inner, max_size=3)
        ),
        max_leaves=6,
    )
)
def test_values_survive_strict_json(value):
    text = json.dumps(value_to_json(value), allow_nan=False)
    assert repr(value_from_json(json.loads(text))) == repr(value)


def test_the_file_is_strict_json_and_may_be_reformatted(model, path):
    document = json.loads(path.read_bytes(), parse_constant=pytest.fail)
    text = json.dumps(document, indent=2, sort_keys=True)
    path.write_text(text, encoding="utf-8-sig", newline="\r\n")
    assert_array_equal(load(path).predict(X), model.predict(X))


def test_a_failed_save_leaves_the_old_file_and_no_litter(model, path, monkeypatch):
    def disk_full(descriptor):
        raise OSError("No space left on device")

    before = path.read_bytes()
    monkeypatch.setattr(os, "fsync", disk_full)
    with pytest.raises(OSError, match="No space"):
        model.purified().save(path)
    assert path.read_bytes() == before
    assert list(path.parent.iterdir()) == [path]
    with pytest.raises(FileNotFoundError, match="folder does not exist"):
        model.save(path.parent / "absent" / "model.json")


def test_a_file_cut_anywhere_is_called_truncated(path):
    whole = path.read_bytes()
    for length in [*range(0, len(whole) - 2, 997), whole.index("都".encode()) + 1, len(whole) - 2]:
        path.write_bytes(whole[:length])
        with pytest.raises(ValueError, match="model.json is truncated"):
            load(path)


@pytest.mark.parametrize("content", [b"[1]", b'{"a": 1}', b"a,b\n1,2", pickle.dumps([1])])
def test_other_files_are_called_foreign(path, content):
    path.write_bytes(content)
    with pytest.raises(ValueError, match="not a ga2m_ref model file"):
        load(path)


def test_a_newer_file_is_named_by_its_version(path):
    path.write_text(json.dumps({"format": "ga2m_ref", "format_version": 4}))
    with pytest.raises(ValueError, match="format version 4.*reads versions 1 to 3.*upgrade"):
        load(path)


@pytest.mark.parametrize(
    ("edit", "fault"),
    [
        (lambda d: d["model"]["terms"][0]["scores"].pop(), "do not fit its bins"),
        (lambda d: d["model"]["terms"][0].update(features=[9]), "does not name"),
        (lambda d: d["model"]["features"][0]["cuts"].reverse(), "do not rise"),
        (lambda d: d["model"]["features"][1]["levels"].pop(), "pair bins"),
        (lambda d: d["model"].update(intercept=None), "finite numbers"),
        (lambda d: d["model"].update(link="probit"), "link is unknown"),
        (lambda d: d["model"].pop("terms"), "'terms' is absent"),
        (lambda d: d.update(estimator="Forest"), "'Forest' is unknown"),
        (lambda d: d["parameters"].update(depth=3), "depth"),
        (lambda d: d["model"].update(intercept=10**400), "too large"),
        (lambda d: d["model"].update(link="logit"), "does not suit a GA2MRegressor"),
        (lambda d: d["parameters"].update(exclude=json.loads("[" * 600 + "]" * 600)), "nested"),
        (lambda d: d["parameters"].update(exclude=array("<U500000000", "abcd")), "dtype"),
        (lambda d: d["parameters"].update(random_state=random_state(10**9)), "outside its key"),
    ],
)
def test_edits_are_noticed_even_under_a_fresh_checksum(path, edit, fault):
    document = json.loads(path.read_bytes())
    edit(document)
    path.write_text(json.dumps(document))
    with pytest.raises(ValueError, match="was edited"):
        load(path)
    path.write_text(json.dumps(document | {"sha256": checksum(document)}))
    with pytest.raises(ValueError, match=f"not hold a valid model.*{fault}"):
        load(path)


@pytest.mark.filterwarnings("ignore::ga2m_ref.DataWarning")
@pytest.mark.parametrize("name", OLDER + NEWEST)
def test_files_of_every_format_version_predict_as_they_did_when_written(name):
    expected = json.loads((SAVED / f"{name}.expected.json").read_bytes())
    model, rows = load(SAVED / f"{name}.json"), pd.DataFrame(expected["rows"])
    assert model.eval_terms(rows).tolist() == expected["eval_terms"]
    if "predict_proba" in expected:
        assert model.predict(rows).tolist() == expected["predict"]
    method = "predict_proba" if "predict_proba" in expected else "predict"
    # exp() may differ in its last bit between processors.
    assert_allclose(getattr(model, method)(rows, init_score=0), expected[method], rtol=1e-13)


@pytest.mark.filterwarnings("ignore::ga2m_ref.DataWarning")
@pytest.mark.parametrize("name", NEWEST)
def test_version_3_keeps_its_summary_and_its_intervals(name):
    expected = json.loads((SAVED / f"{name}.expected.json").read_bytes())
    model, rows = load(SAVED / f"{name}.json"), pd.DataFrame(expected["rows"])
    assert (model.summary().rows, model.summary().loss) == (400, expected["loss"])
    for kind, ends in expected["intervals"].items():
        assert_allclose(model.predict_interval(rows, kind=kind, init_score=0), ends, rtol=1e-7)


def test_version_1_does_not_know_of_an_offset_and_saves_again_in_the_newest_format(tmp_path):
    old = load(SAVED / "poisson.json")
    old.save(tmp_path / "new.json")
    assert json.loads((tmp_path / "new.json").read_bytes())["format_version"] == 3
    for model in old, load(tmp_path / "new.json"):
        assert (model.model_.has_offset, model.model_.edits) == (None, ())
    assert load(SAVED / "boulevard.json").model_.has_offset is False


def test_version_2_knows_its_offset_and_its_edits():
    offset, edited = (load(SAVED / "version_2" / f"{n}.json").model_ for n in ("offset", "edited"))
    assert (offset.has_offset, offset.edits) == (True, ())
    assert (edited.has_offset, edited.edits) == (False, ("The scores of town were set by hand.",))


def test_the_offset_and_the_edits_are_saved(tmp_path):
    model = GA2MRegressor(**QUICK).fit(X, y, init_score=np.ones(200))
    model.intercept_ = 1
    model.save(tmp_path / "model.json")
    loaded = load(tmp_path / "model.json").model_
    assert (loaded.has_offset, loaded.edits) == (True, ("The intercept was set by hand.",))


def test_a_parameter_that_an_older_file_lacks_takes_its_default(model, path):
    document = json.loads(path.read_bytes())
    del document["parameters"]["max_bins"]
    path.write_text(json.dumps(document | {"sha256": checksum(document)}))
    older = load(path)
    assert older.get_params() == model.get_params()


@pytest.mark.skipif(os.name == "nt", reason="Windows has other permissions, links and pipes")
def test_saving_keeps_a_files_mode_a_link_and_a_pipe(model, path):
    link, pipe = path.with_name("link.json"), path.with_name("pipe")
    link.symlink_to(path)
    for mode in 0o600, 0o664:
        path.chmod(mode)
        model.save(link)
        assert link.is_symlink() and stat.S_IMODE(path.stat().st_mode) == mode

    os.mkfifo(pipe)
    with open(os.open(pipe, os.O_RDONLY | os.O_NONBLOCK), "rb") as reader:
        write_text(pipe, "東京")
        assert reader.read() == "東京".encode() and pipe.is_fifo()


@pytest.mark.filterwarnings("ignore::ga2m_ref.DataWarning")
@pytest.mark.parametrize("name", ["boulevard", "version_2/splines", "version_2/spline_pair"])
def test_older_files_keep_the_intervals_that_their_release_gave(name, tmp_path):
    expected = json.loads((SAVED / "intervals.expected.json").read_bytes())[name]
    rows, term = pd.DataFrame(expected.pop("rows")), expected.pop("term")
    load(SAVED / f"{name}.json").save(tmp_path / "again.json")
    for model in load(SAVED / f"{name}.json"), load(tmp_path / "again.json"):
        assert_allclose(model.term_interval(0, rows.iloc[:, 0]), term, rtol=1e-7)
        for kind, ends in expected.items():
            assert_allclose(model.predict_interval(rows, kind=kind), ends, rtol=1e-7)


@pytest.mark.parametrize("make", [GA2MRegressor, SplineRegressor, BoulevardRegressor])
def test_the_intervals_and_the_summary_come_back_bit_for_bit(make, tmp_path):
    original = make().fit(X, y + np.sin(X.index))
    original.save(tmp_path / "model.json")
    twin = load(tmp_path / "model.json")
    for kind in "confidence", "prediction":
        assert_array_equal(
            twin.predict_interval(X, kind=kind), original.predict_interval(X, kind=kind)
        )
    assert twin.summary() == original.summary()
    pd.testing.assert_frame_equal(twin.summary().terms, original.summary().terms)


@pytest.mark.parametrize("by_name", [True, False])
@pytest.mark.parametrize("way", ["without", "simplified", "exclude"])
def test_a_feature_in_no_term_leaves_only_its_name(way, by_name, tmp_path):
    people = [f"person{k}@example.com" for k in range(10)]
    table = pd.DataFrame(
        {"x": np.arange(400) // 200, "email": people * 40, "pay": [7654321, 1] * 200}
    )
    target = 5 * table.x + np.random.default_rng(0).normal(size=400)
    types = {"email": people} if by_name else [None, people, None]
    model = GA2MRegressor(
        feature_types=types, exclude=["email", "pay"] if way == "exclude" else None
    )
    model.fit(table, target)
    if way != "exclude":
        model = model.flattened("email", people[:2])
        model = (
            model.without("email", "pay")
            if way == "without"
            else model.simplified(table, target, 0.2)
        )
        assert b"example.com" not in pickle.dumps(model)
    model.save(tmp_path / "model.json")
    model.explain_global().to_html(tmp_path / "report.html")
    for path in tmp_path.iterdir():
        assert "example.com" not in path.read_text(encoding="utf-8")
    loaded = load(tmp_path / "model.json")
    assert loaded.pair_ranking_.empty and loaded.model_.features[2].span == (0, 0)
    assert_array_equal(loaded.predict(table), model.predict(table))


@pytest.mark.filterwarnings("ignore::ga2m_ref.DataWarning")
def test_removing_a_numbered_column_keeps_the_findings_that_only_hold_its_digit():
    table = pd.DataFrame(np.arange(12.0).reshape(6, 2), columns=[6, 7])
    model = GA2MRegressor(objective="rmse").fit(table, np.arange(6))
    assert "6 rows" in model.summary().findings[0]
    assert model.without(6).summary().findings == model.summary().findings


@pytest.mark.filterwarnings("ignore::ga2m_ref.DataWarning")
def test_a_finding_about_a_numbered_column_goes_with_that_column():
    x = np.random.default_rng(0).normal(size=200)
    model = BoulevardRegressor().fit(pd.DataFrame({6: x, 7: x}), x + np.sin(np.arange(200)))
    assert "cannot tell the effects" in model.summary().findings[0]
    assert model.without(6).summary().findings == ()


def test_the_ranking_writes_a_name_as_text():
    model = GA2MRegressor(**QUICK).fit(X.rename(columns={"x": "=1+1"}), y)
    assert ",'=1+1 & " in model.pair_ranking_.to_csv()


@pytest.mark.parametrize("name", ["boulevard", "version_2/splines", "version_3/averaged"])
def test_p_values_depend_on_the_covariance_and_not_on_the_signs_of_its_root(name):
    estimator = load(SAVED / f"{name}.json")
    before, model = estimator.summary().terms.p, estimator.model_
    roots = {u: -root for u, root in model.covariance.roots.items()}
    estimator.model_ = replace(model, covariance=replace(model.covariance, roots=roots))
    assert_allclose(estimator.summary().terms.p, before, rtol=1e-9)
