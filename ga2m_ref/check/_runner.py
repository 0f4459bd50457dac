"""Run a reader's function on one step's cases, and put the first failure into words."""

import copy
import json
import textwrap
import traceback
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np

from ga2m_ref.check._answers import Form, Unreadable

CASES_FILE = Path(__file__).with_name("cases.json")

Inputs = dict[str, Any]


class Mistake(AssertionError):
    """A function failed its check. The message gives the case, the difference and a hint."""

    def _render_traceback_(self) -> list[str]:
        # IPython shows these lines in place of a traceback, which would only show the checker.
        return str(self).splitlines()


def checker(
    mistakes: Callable[..., dict], form: type[Form] = Form, **helpers: Callable
) -> Callable[[Callable], None]:
    """A step's public function. The file of cases says what the step takes and returns.

    Args:
        mistakes: The step's function in `_mistakes`, which also names it.
        form: How an answer is read and compared.
        helpers: Functions that the reader's function is handed, as keyword arguments.
    """
    step = mistakes.__name__.removeprefix("in_")
    entry = json.loads(CASES_FILE.read_text(encoding="utf-8"))["steps"][step]
    cases = [form(decode(c["inputs"]), c["answers"], entry["tolerance"]) for c in entry["cases"]]
    should_return = f"should return {entry['returns']}"

    def check(function: Callable) -> None:
        if not callable(function):
            raise Mistake(
                f"Pass the function itself, with no brackets after its name: "
                f"check.{step}(my_function). This is a value of type {type(function).__name__}."
            )
        name = getattr(function, "__name__", "your function")
        call = f"{name}({', '.join([*cases[0].inputs, *(f'{key}={key}' for key in helpers)])})"
        for k, (case, notes) in enumerate(zip(cases, entry["cases"])):
            hint, cause = notes.get("hint", ""), None
            try:
                got = _answer(function, helpers, case)
                if problem := case.fault(got):
                    hint = _known_mistake(mistakes, got, case, cases[:k]) or hint
            except Unreadable as error:
                problem, hint, cause = str(error), hint or f"It {should_return}", error.__cause__
            if isinstance(cause, NotImplementedError):
                raise Mistake(f"{problem} {call} {should_return}") from cause
            if problem:
                heading = f"{name} fails case {k + 1} of {len(cases)}: {notes['about']}."
                parts = [heading, _show_call(call, case.inputs), problem, hint and f"Hint: {hint}"]
                raise Mistake("\n\n".join(_wrap(part) for part in parts if part)) from cause
        print(f"{name} passes all {len(cases)} cases.")

    arguments = ", ".join([*cases[0].inputs, *helpers])
    check.__name__ = check.__qualname__ = step
    check.__doc__ = f"Check ``function({arguments})``, which returns {entry['returns']}"
    return check


def decode(inputs: Inputs) -> Inputs:
    """From JSON to the arguments that the plain layer takes. A null in an array becomes NaN."""

    def argument(name: str, value: Any) -> Any:
        if name == "terms":
            return [argument("cells", cells) for cells in value]
        if name == "cells":
            return tuple(np.array(bins, dtype=int) for bins in value)
        if isinstance(value, list):
            return np.array(value, dtype=int if name == "codes" else float)
        return value

    return {name: argument(name, value) for name, value in inputs.items()}


def _answer(function: Callable, helpers: dict, case: Form) -> Any:
    """What the function returns for a copy of the inputs, in the form that is compared."""
    given = copy.deepcopy(case.inputs)
    try:
        # np.where(w > 0, t / w, 0) is right, though it divides by zero on the way.
        with np.errstate(all="ignore"):
            returned = function(*given.values(), **helpers)
    except Exception as error:
        frames = traceback.extract_tb(error.__traceback__)[1:]
        if isinstance(error, NotImplementedError) and frames:  # it may be a function that it calls
            raise Unreadable(f"{frames[-1].name} is still blank.") from error
        line = f"\n    at the line: {frames[0].line}" if frames and frames[0].line else ""
        raise Unreadable(f"It raised {type(error).__name__}: {error}{line}") from error
    if returned is None or returned is Ellipsis:
        raise Unreadable("It returned nothing. Is it still blank, or is `return` missing?")
    for name in given:
        if _literal(given[name]) != _literal(case.inputs[name]):
            raise Unreadable(
                f"It changed its argument {name}, which the caller still needs. "
                f"`a -= b`, `a[k] = b` and `a.sort()` all work in place: use them on a copy."
            )
    answer = case.read(returned)
    case.require_usable(returned)
    return answer


def _known_mistake(mistakes: Callable, got: Any, failed: Form, passed: list[Form]) -> str:
    """The hint of the mistake that passes the same cases and then gives the same wrong answer."""

    def answer(hint: str, case: Form) -> Any:
        return case.read(mistakes(**case.inputs)[hint])

    with np.errstate(all="ignore"):
        for hint, wrong in mistakes(**failed.inputs).items():
            is_same = failed.same(got, failed.read(wrong))
            if is_same and not any(case.fault(answer(hint, case)) for case in passed):
                return hint
    return ""


def _literal(value: Any) -> str:
    """An argument, as the code that makes it."""
    if isinstance(value, np.ndarray):
        return f"np.array({value.tolist()})".replace("nan", "np.nan")
    if isinstance(value, tuple):
        return f"({', '.join(map(_literal, value))}{',' * (len(value) == 1)})"
    return f"[{', '.join(map(_literal, value))}]" if isinstance(value, list) else repr(value)


def _show_call(call: str, inputs: Inputs) -> str:
    """Lines that repeat the failing call when pasted into a cell."""
    lines = [f"{name} = {_literal(value)}" for name, value in inputs.items()]
    return textwrap.indent("\n".join([*lines, call]), "    ")


def _wrap(text: str) -> str:
    """Fold long lines, since a notebook would hide their ends. Code folds inside its brackets."""
    return "\n".join(
        textwrap.fill(
            line,
            88,
            subsequent_indent=" " * 8 * line.startswith(" "),
            break_on_hyphens=False,
            break_long_words=False,
        )
        for line in text.splitlines()
    )
