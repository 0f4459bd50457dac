"""The model as one SELECT, which SQLite, DuckDB and PostgreSQL all read alike.

It has three layers. The innermost turns each column, whatever its type, into a number or a label.
The next makes each table a CASE, and adds them up. The outermost applies the inverse link.
"""

import math
import unicodedata
from dataclasses import dataclass
from fractions import Fraction
from numbers import Real
from typing import Any

import numpy as np
import pandas as pd

from ga2m_ref._inputs.labels import is_number, label, loose, plain
from ga2m_ref._messages import count, quote
from ga2m_ref.model import AdditiveModel, Feature

_LONGEST_SUM = 50  # each + is one level of an expression, and SQLite allows 1,000 levels
_LARGEST_READABLE = 400  # cells of a pair
_WIDTH = 24  # characters, enough for any double
_NAME_BYTES = 63  # PostgreSQL cuts a longer name short
_NOT_A_NUMBER = "-1.2345e307"  # stands for stray text, since NULL stands for a missing value
_WORDS = {"": "NULL", "nan": "NULL", "-nan": "NULL", "false": "0", "true": "1"}
_WORDS |= {sign + word: f"{sign}1.79e308" for sign in ("", "-") for word in ("inf", "infinity")}


@dataclass(frozen=True)
class _Column:
    """A feature in the query.

    Attributes:
        reading: Its number or label, in the innermost layer, which calls it `name`.
        literals: Each bin's upper end, or what each level can look like.
    """

    feature: Feature
    name: str
    reading: str
    literals: list[str]


def to_sql(model: AdditiveModel, table: Any, keep: Any, init_score: Any, classes: Any) -> str:
    """The query. The arguments are those of the estimators' method."""
    table, keep, used = _names(table, "table"), _names(keep, "keep"), model.used_features
    no_offset = init_score is None or (isinstance(init_score, Real) and init_score == 0)
    offsets = [] if no_offset else _names(init_score, "init_score")
    if not no_offset and len(offsets) != np.size(model.intercept):
        raise ValueError(f"init_score must name {count(np.size(model.intercept), 'column')}.")
    if not table:
        raise ValueError("table must be a name or a list of names, not an empty list.")
    _refuse_twins([str(model.features[i].name) for i in used], "columns of the model")
    many = model.link == "softmax"
    endings = [f"_{name}" for name in classes] if many else [""]
    if len({f"prediction{end}".encode()[:_NAME_BYTES] for end in endings}) < len(endings):
        endings = [f"_{k}{end}" for k, end in enumerate(endings)]
    names = [*keep, *(kind + ending for kind in ("score", "prediction") for ending in endings)]
    _refuse_twins(names, "columns of the result")

    columns = {i: _column(model.features[i], i) for i in used}
    kept = [f"kept_{k}" for k in range(len(keep))]
    offset_names = [f"offset_{k}" for k in range(len(offsets))]
    readings = [f"{_cell(name)} AS {alias}" for name, alias in zip(keep, kept)]
    readings += [f"{_as_number(name)} AS {alias}" for name, alias in zip(offsets, offset_names)]
    readings += [f"{column.reading} AS {column.name}" for column in columns.values()]
    numbers = [c.name for c in columns.values() if c.feature.kind == "continuous"] + offset_names

    scores, sums = [f"score_{k}" for k in range(len(endings))], []
    for k, intercept in enumerate(np.ravel(model.intercept)):
        # With stray text among its numbers, a row gets no score.
        strays = f"{_NOT_A_NUMBER} IN ({', '.join(numbers) or 0})"
        parts = [f"CASE WHEN {strays} THEN NULL ELSE {_number(intercept)} END"]
        parts += offset_names[k : k + 1]
        for term in model.terms:
            axes = [columns[i] for i in term.features]
            parts.append(_lookup(term.scores[..., k] if many else term.scores, axes))
        sums.append(f"CAST({_sum(parts)} AS DOUBLE PRECISION) AS {scores[k]}")

    values = kept + scores + [_inverse_link(model, score, scores) for score in scores]
    # Without a window function, a database would copy an expression into each place that names it.
    barrier = "ROW_NUMBER() OVER () AS row_position"
    query = _select([*readings, barrier], f"{'.'.join(map(_name, table))} AS t")
    query = _select([*kept, *sums, barrier], f"(\n{query}\n) AS cleaned")
    results = [f"{value} AS {_name(name)}" for value, name in zip(values, names)]
    return _select(results, f"(\n{query}\n) AS scored")


def _names(given: Any, parameter: str) -> list[str]:
    names = list(given) if isinstance(given, list | tuple | pd.Index) else [given]
    if not all(isinstance(name, str) and name for name in names):
        raise ValueError(f"{parameter} must be a name or a list of names, not {quote([given])}.")
    return names


def _select(values: list[str], source: str) -> str:
    return "SELECT\n  " + ",\n  ".join(values) + f"\nFROM {source}"


def _inverse_link(model: AdditiveModel, score: str, scores: list[str]) -> str:
    def exp(x: str) -> str:  # PostgreSQL stops at an overflow, and at an underflow too
        return f"EXP(CASE WHEN {x} > 700 THEN 700 WHEN {x} < -700 THEN -700 ELSE {x} END)"

    return {
        "identity": score,
        "log": exp(score),
        "logit": f"1e0 / (1e0 + {exp(f'-{score}')})",
        "softmax": f"1e0 / ({' + '.join(exp(f'{other} - {score}') for other in scores)})",
    }[model.link]


def _sum(parts: list[str]) -> str:
    if len(parts) > _LONGEST_SUM:
        firsts = range(0, len(parts), _LONGEST_SUM)
        return _sum([f"({_sum(parts[k : k + _LONGEST_SUM])})" for k in firsts])
    return "\n    + ".join(parts)


def _lookup(scores: np.ndarray, axes: list[_Column]) -> str:
    """The score of a row in one table."""
    if len(axes) == 1:
        return _case(axes[0], [_number(score) for score in scores], in_pair=False)
    if scores.size <= _LARGEST_READABLE:
        rows = [_case(axes[1], [_number(score) for score in row], indent=8) for row in scores]
        return _case(axes[0], rows)
    # A database needs most of a minute to plan a WHEN for each of 100,000 cells. So a row of a
    # large table is one text, and the second feature chooses which part of it to read.
    rows = ["'" + "".join(f"{score:{_WIDTH}.16e}" for score in row) + "'" for row in scores]
    firsts = [str(1 + _WIDTH * q) for q in range(scores.shape[1])]
    row, first = _case(axes[0], rows), _case(axes[1], firsts)
    return f"CAST(SUBSTR({row}, {first}, {_WIDTH}) AS DOUBLE PRECISION)"


def _case(column: _Column, values: list[str], in_pair: bool = True, indent: int = 6) -> str:
    """The value at the row's place on the axis. Bins that agree share one test."""
    if_missing, *results, otherwise = (values[place] for place in column.feature.bin_map(in_pair))
    if column.feature.kind == "continuous":
        otherwise = results[-1]  # the top bin needs no test, and a number is never unseen
        steps = zip(column.literals, results, results[1:])
        branches = [(test, result) for test, result, above in steps if result != above]
    else:
        levels: dict[str, list[str]] = {}
        for level, result in zip(column.literals, results):
            levels.setdefault(result, []).append(level)
        levels.pop(otherwise, None)
        branches = [(f"IN ({', '.join(alike)})", result) for result, alike in levels.items()]
    if not branches and if_missing == otherwise:
        return otherwise
    branches.insert(0, ("IS NULL", if_missing))
    lines = [f"WHEN {column.name} {test} THEN {result}" for test, result in branches]
    return ("\n" + " " * indent).join(["CASE", *lines, f"ELSE {otherwise} END"])


def _column(feature: Feature, i: int) -> _Column:
    """Numbers compare as numbers, and labels as loosely as still tells the levels apart."""
    name, levels = _name(f"{i}_{feature.name}"), feature.levels
    if feature.kind == "continuous":
        may_be_boolean = len(feature.cuts) <= 1 and set(feature.span) <= {0, 1}
        reading = _as_number(feature.name, may_be_boolean)
        return _Column(feature, name, reading, [_up_to(cut) for cut in feature.cuts])

    keys = [loose(level) for level in levels]
    are_distinct, are_numbers = len(set(keys)) == len(keys), all(map(is_number, keys))
    if are_distinct and are_numbers and all(map(_fits_a_double, keys)):
        reading = _as_number(feature.name, may_be_boolean=set(keys) <= {"0", "1"})
        return _Column(feature, name, reading, [_exact(float(key)) for key in keys])

    text = f"CAST({_cell(feature.name)} AS VARCHAR)"
    spellings = [[_quoted(level, "'")] for level in levels]
    if len(set(map(plain, levels))) == len(levels):
        text = f"LOWER(TRIM({text}))" if are_distinct else f"TRIM({text})"
        spellings = [_spellings(level, any_case=are_distinct) for level in levels]
    if are_distinct and are_numbers:  # codes too long for a double, perhaps in a DECIMAL(30, 2)
        text = f"CASE WHEN {text} LIKE '%.%' THEN RTRIM(RTRIM({text}, '0'), '.') ELSE {text} END"
    reading = text if "" in keys else f"NULLIF({text}, '')"
    return _Column(feature, name, reading, [", ".join(texts) for texts in spellings])


def _fits_a_double(number: str) -> bool:
    return math.isfinite(float(number)) and label(float(number), "") == number


def _spellings(level: str, any_case: bool) -> list[str]:
    """A level in its Unicode forms. Each database lowers letters beyond ASCII in its own way."""
    forms = {unicodedata.normalize(form, level).strip() for form in ("NFC", "NFD", "NFKC")}
    forms.add(level.strip(" "))
    quoted = [_quoted(form, "'") for form in forms | ({loose(level)} if any_case else set())]
    if any_case:
        quoted = [text.lower() if text.isascii() else f"LOWER({text})" for text in quoted]
    return sorted(set(quoted))


def _as_number(name: object, may_be_boolean: bool = False) -> str:
    """A column of any type as a double. A bare CAST would give 0 for 'N/A' in SQLite."""
    text, digits = f"LOWER(TRIM(CAST({_cell(name)} AS VARCHAR)))", "'0123456789'"
    exponent = f"LTRIM(LTRIM(LTRIM(LTRIM({text}, '+-'), {digits}), '.'), {digits})"
    words = " ".join(f"WHEN '{word}' THEN {number}" for word, number in _WORDS.items())
    # PostgreSQL casts no boolean to a number. But by way of text, SQLite would lose two digits.
    source = text if may_be_boolean else _cell(name)
    return (
        f"CASE WHEN RTRIM({exponent}, {digits}) IN ('', 'e', 'e+', 'e-')\n"
        f"      AND LTRIM(SUBSTR(LTRIM({text}, '+-.'), 1, 1), 'e') <> ''\n"
        f"    THEN CAST({source} AS DOUBLE PRECISION)\n"
        f"    ELSE CASE COALESCE({text}, '') {words} ELSE {_NOT_A_NUMBER} END END"
    )


def _up_to(cut: float) -> str:
    """The test for a bin's upper end, in the form with fewer digits.

    >>> _up_to(2.5), _up_to(math.nextafter(2.5, 0))
    ('<= 2.5e0', '< 2.5e0')
    """
    up = math.nextafter(cut, math.inf)
    return f"< {_exact(up)}" if len(repr(up)) < len(repr(float(cut))) else f"<= {_exact(cut)}"


def _number(value: float) -> str:
    """With an exponent a literal is a double. Without one, DuckDB reads it as a decimal."""
    text = repr(float(value))
    return text if "e" in text else f"{text}e0"


def _exact(value: float) -> str:
    """A literal that every database reads as this very double.

    SQLite rounds twice, so it can misread digits that lie almost halfway between two doubles.
    """
    value = float(value)
    gap = math.ulp(math.nextafter(value, 0))
    is_safe = abs(Fraction(repr(value)) - Fraction(value)) <= Fraction(gap) * Fraction(49, 100)
    return _number(value) if is_safe else f"{value:.17e}"


def _cell(name: object) -> str:
    """With the table's alias: SQLite would read a bare unknown "name" as text, in silence."""
    return f"t.{_name(name)}"


def _name(name: object) -> str:
    return _quoted(str(name), '"')


def _quoted(text: str, mark: str) -> str:
    if "\0" in text:
        raise ValueError(f"SQL cannot hold the null character in {text!r}. Rename it and refit.")
    return mark + text.replace(mark, 2 * mark) + mark


def _refuse_twins(names: list[str], what: str) -> None:
    seen: dict[bytes, str] = {}
    for name in names:
        key = name.encode().lower()  # SQLite and DuckDB ignore the case of ASCII letters only
        if key in seen:
            raise ValueError(
                f"Two {what} would have the same name in SQL, which ignores case: "
                f"{seen[key]!r} and {name!r}. Rename one."
            )
        seen[key] = name
