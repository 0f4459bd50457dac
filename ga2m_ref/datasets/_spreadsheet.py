"""Read a CSV file as a spreadsheet saves it: with each number written as its cell shows it."""

import csv
import gzip
import re
import unicodedata
from collections.abc import Sequence
from contextlib import suppress
from io import StringIO
from itertools import compress, zip_longest
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from ga2m_ref._messages import quote

_SIGNS = "$€£¥₹₩\\円%"  # a Japanese file holds the yen sign as a backslash
_NO_NUMBER = ["NA", "N/A", "#N/A", "#NV", "NAN", "NULL"]


def read_csv(
    file: str | Path,
    target: str,
    *,
    drop: Sequence[str] = (),
    encoding: str = "utf-8",
    decimal: str | None = None,
    units: Sequence[str] = (),
    missing: Sequence[str | float] = (),
    categories: Sequence[str] = (),
) -> pd.DataFrame:
    """The rows of your own CSV file that have a target.

    The header is the first row that names the target, and that row shows the separator. Spaces
    and capitals in a name do not matter. A column becomes numbers if all its cells are numbers
    with the same unit, such as ``$1,084.50``, ``1.084,50 €`` or ``12%`` (which is 12). Dates, and
    codes with a leading zero, stay text.

    Args:
        drop: Columns to leave out.
        encoding: Excel's plain CSV is ``"cp1252"`` or, in Japan, ``"cp932"``.
        decimal: ``"."`` or ``","``. It is needed only if the file can be read in both ways.
        units: Text beside the numbers, such as ``["kg"]``. Common currency signs are known.
        missing: What means "unknown", such as ``["?", -999]``, beside empty cells and, among
            numbers, ``NA``.
        categories: Columns of codes that look like numbers.
    """
    try:
        opener = gzip.open if Path(file).suffix == ".gz" else open
        with opener(Path(file).expanduser(), "rt", encoding=encoding) as stream:
            rows, top, separator = _rows(stream.read().removeprefix("\ufeff"), target)
    except UnicodeError:
        raise ValueError(
            f"The file is not in {encoding!r}: set the encoding. Excel saves 'cp1252' in America "
            "and Western Europe, 'cp932' in Japan, and 'utf-16' for Unicode text."
        ) from None
    drop, units, missing, categories = map(_listed, (drop, units, missing, categories))
    if needed := [name for name in drop if _key(name) in map(_key, [target, *categories])]:
        raise ValueError(f"drop holds {quote(needed)}, which you also name as target or category.")
    table = _spelt_as([target, *drop, *categories], _table(rows, top)).drop(columns=drop)
    table = table.mask(table.isin(["", *map(str, missing)])).dropna(subset=target)

    readings: dict[str, dict[str, pd.Series]] = {".": {}, ",": {}}
    if decimal not in (None, *readings):
        raise ValueError(f"decimal must be '.' or ',', and not {decimal!r}.")
    for name, cells in table.drop(columns=categories).items():
        for mark, columns in readings.items():
            if (numbers := _numbers(cells, mark, units)) is not None:
                columns[name] = numbers.mask(numbers.isin(missing))
    for name, numbers in readings[decimal or _decimal_mark(readings, table, separator)].items():
        _refuse_total(numbers.dropna())
        table[name] = numbers
    table = table.dropna(subset=target).reset_index(drop=True)
    return table.astype(dict.fromkeys(categories, "category"))


def _listed(setting: Any) -> list:
    return [setting] if np.isscalar(setting) else list(setting)


def _key(name: str) -> str:
    return " ".join(unicodedata.normalize("NFKC", name).casefold().replace("_", " ").split())


def _rows(text: str, target: str) -> tuple[list[list[str]], int, str]:
    """The file's rows of cells, the header's place among them, and the separator."""
    for separator in ";\t|,":
        reader = csv.reader(StringIO(text), delimiter=separator, skipinitialspace=True, strict=True)
        with suppress(csv.Error):  # with a wrong separator, quotes stand in the middle of a cell
            rows = [[cell.strip() for cell in row] for row in reader]
            for top, names in enumerate(rows):
                if sum(map(bool, names)) > 1 and _key(target) in map(_key, names):
                    return rows, top, separator
    raise ValueError(
        f"No row names the column {target!r} beside another. Check its spelling, the encoding, and "
        f"that every quotation mark is closed. The file starts: {text[:200]!r}"
    )


def _table(rows: list[list[str]], top: int) -> pd.DataFrame:
    """The cells below the header, indexed by their row in the file. Empty columns are left out."""
    columns, index = {}, range(top + 2, len(rows) + 1)
    for place, (name, *cells) in enumerate(zip_longest(*rows[top:], fillvalue="")):
        if name in columns:
            raise ValueError(f"Two columns are named {name!r}. Rename one.")
        if name or (place == 0 and any(cells)):
            columns[name or "Unnamed: 0"] = cells  # as pandas names a column of row numbers
        elif any(cells):
            raise ValueError(f"Row {next(compress(index, cells))} has a cell under no column name.")
    return pd.DataFrame(columns, index)


def _spelt_as(wanted: list[str], table: pd.DataFrame) -> pd.DataFrame:
    """The table, with these columns named as the caller spells them."""
    for name in wanted:
        if name not in table:
            alike = [column for column in table if _key(column) == _key(name)]
            if len(alike) != 1:
                raise ValueError(f"There is no column {name!r}, only {quote(table, 50)}.")
            table = table.rename(columns={alike[0]: name})
    return table


def _numbers(cells: pd.Series, mark: str, units: Sequence[str]) -> pd.Series | None:
    """A column's numbers if `mark` is the decimal mark, or None if some cell is then no number."""
    distinct = cells.dropna().unique()
    texts = pd.Series(distinct, distinct, dtype=object).str.normalize("NFKC").str.replace("−", "-")
    texts = texts[~texts.str.upper().isin(_NO_NUMBER)]
    texts = texts.str.replace(r"^\((.*)\)$|^(.+)-$", r"-\1\2", regex=True)  # accountants' minus
    unit = "|".join(re.escape(unicodedata.normalize("NFKC", each)) for each in [*units, *_SIGNS])
    gap = "[, '’]" if mark == "." else "[. '’]"  # between thousands
    parts = texts.str.extract(
        rf"^(?P<sign>[+-]?) *(?P<before>{unit}|) *(?P<late_sign>-?)(?=[{mark}]?\d)"
        rf"(?P<whole>0?|[1-9]\d*|[1-9]\d?\d?(?:{gap}\d{{3}})+)"
        rf"(?P<rest>(?:[{mark}]\d+)?(?:[eE][+-]?\d+)?) *(?P<after>{unit}|)$"
    )
    if parts.isna().any(axis=None) or (parts["before"] + parts["after"]).nunique() != 1:
        return None
    sign = (parts["sign"] + parts["late_sign"]).str[-1:]
    digits = parts["whole"].str.replace(gap, "", regex=True) + parts["rest"].str.replace(",", ".")
    return cells.map(pd.to_numeric(sign + digits))


def _decimal_mark(readings: dict[str, dict], table: pd.DataFrame, separator: str) -> str:
    """1.084 may be about one, or about a thousand. Other columns and the separator must agree."""
    point, comma = readings.values()
    only_point, only_comma = point.keys() - comma.keys(), comma.keys() - point.keys()
    unclear = [name for name in point if name in comma and not point[name].equals(comma[name])]
    is_settled = only_point if separator == "," else only_comma
    if (only_point and only_comma) or (unclear and not is_settled):
        names = unclear[:1] or [min(only_point), min(only_comma)]
        cells = [next(c for c in table[name].dropna() if "." in c or "," in c) for name in names]
        raise ValueError(
            f"The decimal mark may be a point or a comma: see {quote(cells)} in {quote(names)}. "
            "Set decimal to '.' if a half is 0.5, or to ',' if it is 0,5."
        )
    return "," if only_comma else "."


def _refuse_total(numbers: pd.Series) -> None:
    above = numbers.iloc[:-1]
    is_no_chance = above.nunique() > 5 and abs(above.sum()) > 2 * above.abs().max()
    if is_no_chance and np.isclose(numbers.iloc[-1], above.sum(), rtol=1e-3):
        raise ValueError(f"Row {numbers.index[-1]} holds the total of {numbers.name!r}. Delete it.")
