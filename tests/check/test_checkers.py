import json
import re
import subprocess
import sys
from functools import partial

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from IPython.core.interactiveshell import InteractiveShell
from traitlets.config import Config

from ga2m_ref import check
from ga2m_ref.check import _mistakes
from ga2m_ref.check._runner import decode
from ga2m_ref.plain import (
    binning,
    boosting,
    fast,
    glm,
    importance,
    jackknife,
    metrics,
    pair_tree,
    purification,
)
from scripts.check_cases import all_steps
from tests.check import solutions
from tests.check.mistakes import MISTAKES, purify

REFERENCES = {
    "correlation": metrics.correlation,
    "r_squared": metrics.r_squared,
    "irls": glm.irls,
    "penalised_fit": _mistakes.penalised_fit,
    "binning": binning.equal_frequency_cuts,
    "bin_codes": binning.bin_codes,
    "histogram": boosting.histogram,
    "boosting_step": boosting.stump,
    "boosting": boosting.boost,
    "lookup_table": fast.lookup_table,
    "rss": fast.rss,
    "pair_ranking": fast.rank_pairs,
    "pair_tree": pair_tree.three_cut_tree,
    "term_weight": importance.term_weight,
    "purification": purification.purify,
    "jackknife_error": jackknife.jackknife_error,
}
STEPS = json.loads(check.CASES_FILE.read_text(encoding="utf-8"), parse_constant=pytest.fail)[
    "steps"
]
each_checker = pytest.mark.parametrize("name", REFERENCES)


def complaint(name, function):
    with pytest.raises(check.Mistake) as caught:
        getattr(check, name)(function)
    return " ".join(str(caught.value).split())


def test_every_checker_is_tested_and_has_cases():
    checkers = set(check.__all__) - {"CASES_FILE", "Mistake"}
    assert checkers == set(REFERENCES) == set(STEPS) == set(MISTAKES)


def test_the_shipped_cases_are_what_the_plain_layer_gives_today():
    def same(a, b):
        if isinstance(a, dict):
            return list(a) == list(b) and same(list(a.values()), list(b.values()))
        if isinstance(a, list):
            return len(a) == len(b) and all(map(same, a, b))
        return a == (pytest.approx(b, rel=1e-7, abs=1e-7) if isinstance(b, float) else b)

    assert same(STEPS, all_steps()), "run python -m scripts.check_cases"


@each_checker
def test_the_reference_passes(name, capsys):
    getattr(check, name)(REFERENCES[name])
    count = len(STEPS[name]["cases"])
    assert capsys.readouterr().out == f"{REFERENCES[name].__name__} passes all {count} cases.\n"


@each_checker
def test_an_independent_solution_passes(name, capsys):
    getattr(check, name)(getattr(solutions, name))
    assert "passes" in capsys.readouterr().out


def occupied_quantile_cuts(x, b, method):
    x = x[~np.isnan(x)]
    cuts = np.quantile(x, np.arange(1, b) / b, method=method)
    return np.setdiff1d([x[x <= cut].max() for cut in cuts], x.max())


@pytest.mark.parametrize(
    ("name", "function"),
    [
        ("lookup_table", fast.lookup_table_cumsum),
        ("purification", purification.purify_by_sweeps),
        ("purification", partial(purify, sweeps=10)),
        ("irls", lambda *given: glm.irls(*given).round(5)),
        ("r_squared", lambda *given: np.float32(metrics.r_squared(*given))),
        ("pair_ranking", lambda *given: [((j, i), s / 9) for (i, j), s in fast.rank_pairs(*given)]),
        *[
            ("binning", partial(occupied_quantile_cuts, method=method))
            for method in ("linear", "lower", "inverted_cdf", "hazen", "median_unbiased")
        ],
    ],
)
def test_other_roundings_and_conventions_pass(name, function, capsys):
    getattr(check, name)(function)
    assert "passes" in capsys.readouterr().out


@pytest.mark.parametrize(
    ("name", "search"),
    [
        ("boosting_step", solutions.best_stumps),
        ("pair_tree", solutions.best_pair_trees),
    ],
)
def test_the_answers_are_exactly_the_best_trees(name, search):
    for case in STEPS[name]["cases"]:
        H_t, H_w = decode(case["inputs"]).values()
        found, listed = (
            {tuple(np.array(tree)[H_w > 0].round(8)) for tree in trees}
            for trees in (search(H_t, H_w), case["answers"])
        )
        assert found == listed, case["about"]


@pytest.mark.parametrize(
    ("name", "words"), [(name, words) for name in MISTAKES for words in MISTAKES[name]]
)
def test_a_known_mistake_gets_its_hint(name, words):
    assert words in complaint(name, MISTAKES[name][words]).partition("Hint:")[2]


@each_checker
def test_no_hint_goes_untested(name):
    for hint in vars(_mistakes)[f"in_{name}"](**decode(STEPS[name]["cases"][0]["inputs"])):
        assert any(words in hint for words in MISTAKES[name]), hint


def test_no_case_runs_after_the_one_that_fails(capsys):
    complaint("r_squared", lambda y, y_hat: print(y) or 0)
    assert capsys.readouterr().out == "[ 1.  2.  3.  4. 10.]\n"


@given(st.floats(1e-3, 1e3))
def test_an_unknown_mistake_shows_the_first_difference_and_guesses_nothing(error):
    def spoilt(H):
        L = fast.lookup_table(H)
        L[1:, 2:, 1:] += error
        return L

    message = complaint("lookup_table", spoilt)
    assert "fails case 2 of 5" in message
    assert "H = np.array([[1.0, 2.0, 3.0], [4.0, 5.0, 6.0]])" in message
    assert f"b of L[1, 2] is {error:.7g}, and should be 0: the sum of H[:2, 3:]." in message
    assert "L[1, 1] [12, 9, 0, 0] [12, 9, 0, 0] L[1, 2] [21, " in message
    assert message.count("differs") == 1 and message.endswith("[21, 0, 0, 0] <- differs")
    assert "Hint" not in message


@each_checker
def test_the_lines_shown_repeat_the_failing_call(name):
    calls = []

    def mine(*arguments, **helpers):
        calls.append(arguments)

    with pytest.raises(check.Mistake) as caught:
        getattr(check, name)(mine)
    code = re.sub(r"(?m)^    ", "", str(caught.value).split("\n\n")[1])
    exec(code, {"np": np, "mine": mine, "fit_tree": None, "stump": None})
    assert repr(calls[-1]) == repr(calls[0])


@each_checker
def test_a_blank_function_is_told_what_to_return(name):
    def blank(*arguments, **helpers):
        raise NotImplementedError

    for function in blank, lambda *arguments, **helpers: None, lambda *arguments, **helpers: ...:
        message = complaint(name, function)
        assert "still blank" in message
        assert f"should return {STEPS[name]['returns']}" in message


@each_checker
def test_any_wrong_kind_of_result_is_a_mistake_and_not_a_crash(name):
    arrays = [[1], [1, 2]], [], np.ones((2, 3, 5)), [None], [((0, 1), np.nan)]
    for junk in "0.5", {"a": 1}, np.nan, 1j, *arrays:
        assert "fails case 1" in complaint(name, lambda *arguments, junk=junk, **helpers: junk)


def test_codes_that_could_not_index_a_table_are_refused():
    assert "not integers" in complaint("bin_codes", lambda *given: binning.bin_codes(*given) * 1.0)


@pytest.mark.parametrize(
    "name", ["bin_codes", "histogram", "boosting_step", "lookup_table", "rss", "pair_tree"]
)
def test_a_list_is_refused_where_later_steps_need_an_array(name):
    def as_list(*given, **helpers):
        return REFERENCES[name](*given, **helpers).tolist()

    assert "a list where later steps need an array" in complaint(name, as_list)


@pytest.mark.parametrize(
    ("name", "spoil", "words"),
    [
        ("boosting", lambda tables: [table.tolist() for table in tables], "need an array"),
        ("boosting", iter, "not a tuple or a list"),
        ("pair_ranking", iter, "not a list"),
        ("pair_ranking", lambda ranking: dict(ranking).items(), "not a list"),
        ("pair_ranking", lambda ranking: ranking[:1], "should be there once"),
        ("pair_ranking", lambda ranking: [(pair, 0) for pair, _ in ranking], "not the drops"),
        ("pair_ranking", lambda ranking: [(pair, s - 99) for pair, s in ranking], "not the drops"),
        ("pair_ranking", lambda ranking: [(pair, -s) for pair, s in ranking], "not the drops"),
    ],
)
def test_the_right_order_or_numbers_in_a_useless_form_fail(name, spoil, words):
    assert words in complaint(name, lambda *given, **kw: spoil(REFERENCES[name](*given, **kw)))


def test_a_list_passes_where_no_later_step_uses_it(capsys):
    check.irls(lambda *given: glm.irls(*given).tolist())
    assert "passes" in capsys.readouterr().out


def test_the_blank_that_is_named_is_the_one_that_was_called():
    def helper():
        raise NotImplementedError

    assert complaint("lookup_table", lambda H: helper()).startswith("helper is still blank.")


def test_the_checkers_and_the_plain_layer_need_only_numpy():
    """The book's code boxes run them in a browser, which has nothing else."""
    code = """
import pkgutil, sys
import numpy.random
before = set(sys.modules)
import ga2m_ref.check, ga2m_ref.plain
for module in pkgutil.iter_modules(ga2m_ref.plain.__path__):
    __import__(f"ga2m_ref.plain.{module.name}")
new = {n for n in set(sys.modules) - before if n.split(".")[0] not in sys.stdlib_module_names}
print(sorted(n for n in new if not n.startswith(("numpy", "ga2m_ref.check", "ga2m_ref.plain"))))
"""
    run = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True)
    assert (run.stderr, run.stdout) == ("", "['ga2m_ref']\n")


def test_a_wrong_array_is_shown_beside_the_right_one():
    message = complaint("histogram", lambda cells, values: np.array([5, 3, 0.5]))
    assert "should be 4. yours: [5, 3, 0.5] right: [5, 3, 4]" in message


def test_a_wrong_shape_is_named():
    message = complaint("correlation", np.corrcoef)
    assert "is an array of shape (2, 2), and should be a single number" in message


def test_an_exception_is_shown_with_its_line():
    def mine(H):
        return H[5, 5]

    message = complaint("lookup_table", mine)
    assert "It raised IndexError" in message
    assert "at the line: return H[5, 5]" in message


def test_a_wrong_signature_is_shown_the_call():
    message = complaint("histogram", fast.histogram)
    assert "histogram(cells, values)" in message
    assert "missing 1 required positional argument" in message


def test_a_changed_argument_is_named_even_if_the_answer_is_right():
    def in_place(f, w):
        f -= np.average(f, weights=w)
        return np.sqrt(np.average(f**2, weights=w))

    def shifts_the_bins(cells, values):
        H = boosting.histogram(cells, values)
        cells[0][:] += 1
        return H

    assert "changed its argument f," in complaint("term_weight", in_place)
    assert "changed its argument cells," in complaint("histogram", shifts_the_bins)


def test_a_result_in_place_of_the_function_is_explained():
    assert "no brackets" in complaint("r_squared", 0.5)


def test_a_notebook_stops_and_shows_the_message_without_a_traceback(capsys, tmp_path):
    config = Config({"HistoryManager": {"enabled": False}})
    shell = InteractiveShell(config=config, ipython_dir=str(tmp_path), colors="nocolor")
    shell.showtraceback((check.Mistake, check.Mistake("line 1\n\nline 2"), None))
    assert capsys.readouterr().out.strip() == "line 1\n\nline 2"
