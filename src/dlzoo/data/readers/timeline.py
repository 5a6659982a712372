"""A table's rows, series by series and in order of date."""

import re
from itertools import takewhile
from typing import NamedTuple

import numpy as np
import pandas as pd

from dlzoo.data.readers.dates import looks_like_dates, readings, step_of
from dlzoo.data.readers.roles import is_numeric
from dlzoo.data.readers.table import WHOLE, Table
from dlzoo.errors import DlzooError

TIME_NAME = re.compile(r"(?i)t|ds|.*(date|time|stamp|year|month|week|day|hour|period|step).*")
CLOCK_NAME = re.compile(r"(?i)h|hh|hr|mm|ss|.*(hour|min|sec|time).*")
SERIES_NAME = re.compile(r"(?i)(.*[\W_])?id|(store|shop|item|product|sku|sensor|station|series).*")
NAME_SPELLING = (
    "Write dates as 2024-12-31, or name their spelling, as in dataset.date_format=%d/%m/%Y"
)


class Order(NamedTuple):
    """One series of a table: its name, and its rows' times and places from oldest to newest."""

    name: str
    times: np.ndarray
    rows: np.ndarray


def in_order(
    table: Table,
    date: str | None,
    date_format: str | None,
    group: str | None = None,
    values: np.ndarray | None = None,
) -> tuple[list[Order], str | None]:
    """Each series, as they first appear; and how the dates were spelt.

    With no `date`, the rows stay as they stand.

    Args:
        values: (rows, columns). If they are given, a series may have only one row for each time.
    """
    series, names = groups_of(table, group)
    rows, times = np.arange(len(table)), np.arange(len(table))
    if date is not None and len(table):
        dates, date_format = _dates(table, date, date_format)
        times = dates.to_numpy()
        if values is not None:
            rows = _once_each(table, date, pd.DataFrame({"a": series, "t": times}), values)
    rows = rows[np.lexsort((times[rows], series[rows]))]
    each = np.split(rows, np.flatnonzero(np.diff(series[rows])) + 1)
    return [
        Order(name, times[own], own) for name, own in zip(names, each, strict=False)
    ], date_format


def groups_of(table: Table, group: str | None) -> tuple[np.ndarray, list[str]]:
    """Each row's series as a number, and their names. "A+B" is both columns together."""
    if group is None:
        return np.zeros(len(table), int), [""]
    first, *rest = parts = [table.text(name) for name in parts_of(table, group)]
    lacking = np.column_stack([part == "" for part in parts])
    complaint = "names no group. Fill it in, or remove the row."
    table.refuse_any(lacking, parts_of(table, group), complaint)
    cells = first.str.cat(rest, sep="+") if rest else first.str.replace(WHOLE, r"\1", regex=True)
    codes, names = pd.factorize(cells)
    return codes, list(names)


def find_group(table: Table, date: str, taken: list[str]) -> str | None:
    """If most dates come several times, the column that tells their rows apart."""
    dates = _cells(table, date)
    if dates.duplicated(keep=False).mean() < 0.5:
        return None
    others = [name for name in table.names if name not in (*taken, *parts_of(table, date))]
    whole = pd.DataFrame({name: table.distinct(name)[0] for name in table.names}).duplicated()
    for name in sorted(others, key=lambda name: is_numeric(table, name)):
        codes, cells = table.distinct(name)
        again = pd.DataFrame({"a": codes, "t": dates.to_numpy()}).duplicated() & ~whole
        if 1 < len(cells) <= 3 * dates.value_counts().max() and not again.any():
            return name
    return None


def _once_each(table: Table, date: str, keys: pd.DataFrame, values: np.ndarray) -> np.ndarray:
    """The rows, less those that repeat another."""
    keys = keys[~pd.concat([keys, pd.DataFrame(values)], axis=1).duplicated()]
    if (again := keys.duplicated()).any():
        row = again.idxmax()
        first = (keys == keys.loc[row]).all(axis=1).idxmax()
        raise DlzooError(
            f"{table.place(table.places[row])}: {_cells(table, date).iloc[row]} is also the {date} "
            f"of {table.places.name} {table.places[first]}, which has other values. Keep one row "
            "for each time. If the file has several series, train with the columns that tell them "
            "apart, as in dataset.group=shop or dataset.group=shop+item."
        )
    return keys.index.to_numpy()


def find_date(table: Table, taken: list[str], group: str | None = None) -> str | None:
    """The first column of dates, or of numbers that behave like time. "A+B" is both together."""
    if group and len(table):  # judged by the longest series
        series, _ = groups_of(table, group)
        table, taken = table[series == np.bincount(series).argmax()], taken + parts_of(table, group)
    others = [name for name in table.names if name not in taken]
    for name in others:
        # Year, month and day, or date and time, may have a column each.
        parts, candidates = others[others.index(name) :], [name]
        parts[1:] = takewhile(lambda part: not SERIES_NAME.fullmatch(part), parts[1:])
        if table.text(name).head(20).duplicated().any():
            longest = 3 + len(list(takewhile(CLOCK_NAME.fullmatch, parts[3:6])))
            candidates = ["+".join(parts[:count]) for count in range(longest, 0, -1)]
        for candidate in candidates:
            if looks_like_dates(_cells(table, candidate), 0.5 if candidate == name else 0.99):
                return candidate
    doubtful = [name for name in others if not is_numeric(table, name)]
    for name in sorted(
        set(others) - set(doubtful), key=lambda n: (not TIME_NAME.fullmatch(n), others.index(n))
    ):
        values = pd.to_numeric(table.text(name), "coerce").dropna()
        steps, timelike = np.diff(values), TIME_NAME.fullmatch(name)
        even = len(np.unique(np.diff(np.sort(values)).round(9))) == 1 and values.nunique() > 1
        falling = (steps <= 0).all() and steps.any()
        if (timelike and (even or falling or (steps > 0).all())) or (even and falling):
            return name
        if falling:
            doubtful.append(name)
    if doubtful:
        raise DlzooError(
            f"Can't tell which column of {table.source} holds dates. Set dataset.date=COLUMN, "
            "or dataset.date=null if the rows already run from oldest to newest. If the file has "
            "several series, set dataset.group=COLUMN."
        )
    return None


def parts_of(table: Table, joined: str) -> list[str]:
    names = [joined] if table.has(joined) or "+" not in joined else joined.split("+")
    return [table.column_named(name) for name in names]


def _cells(table: Table, date: str) -> pd.Series:
    first, *rest = (table.text(name) for name in parts_of(table, date))
    return first.str.cat(rest, sep=" ") if rest else first


def _dates(table: Table, date: str, preferred: str | None) -> tuple[pd.Series, str | None]:
    """Each row's time. Plain numbers, such as years, stay numbers."""
    cells = _cells(table, date)
    found = readings(cells, preferred)
    whole = {spelling: dates for spelling, dates in found.items() if dates.notna().all()}
    if preferred in whole:
        return whole[preferred], preferred
    if not whole:
        best = max(found.values(), key=lambda dates: dates.count())
        if 2 * best.count() < len(best) and "+" not in date and is_numeric(table, date):
            best = pd.Series(table.with_reading(decimal="point").numbers([date])[:, 0], cells.index)
        if best.notna().all():
            return best, None
        row = best.isna().idxmax()
        raise DlzooError(
            f"{table.place(row)}: can't read '{cells[row]}' in column {date} as a date. "
            f"Remove the row if it holds no data. {NAME_SPELLING}."
        )
    # Which number is the day? Dates that are evenly spaced, or in order, are no accident.
    even = {s: d for s, d in whole.items() if step_of(d.drop_duplicates().sort_values())}
    ordered = {
        s: d for s, d in whole.items() if d.is_monotonic_increasing or d.is_monotonic_decreasing
    }
    if preferred:  # which does not fit, so only a spelling that leaves no doubt will do
        even, ordered = {}, {}
    (spelling, dates), *rivals = (even or ordered or whole).items()
    differ = sum((other != dates for _, other in rivals), pd.Series(0, dates.index)) > 0
    if differ.any() or ("%y" in spelling and not (even or ordered)):
        row = differ.idxmax()
        raise DlzooError(
            f"{table.place(row)}: can't tell the day, month and year of '{cells[row]}' apart. "
            f"{NAME_SPELLING}."
        )
    return dates, spelling


def without_footnotes(table: Table, columns: list[str], date: str | None) -> Table:
    """Leave out empty rows, and last lines that have no values and begin with a word."""
    if date is None:
        return table
    table = table.without_empty_rows()
    end = len(table)
    while end:
        last = table[end - 1 : end]
        cell, has_values = _cells(last, date), any(last.text(name).iloc[0] for name in columns)
        if has_values or cell.iloc[0][:1].isdigit() or looks_like_dates(cell):
            break
        end -= 1
    return table[:end]
