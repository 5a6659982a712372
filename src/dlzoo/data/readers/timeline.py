"""A table's numbers in order of date."""

import re
from itertools import takewhile

import numpy as np
import pandas as pd

from dlzoo.data.readers.dates import looks_like_dates, readings, step_of
from dlzoo.data.readers.roles import is_numeric
from dlzoo.data.readers.table import Table
from dlzoo.errors import DlzooError

TIME_NAME = re.compile(r"(?i)t|ds|.*(date|time|stamp|year|month|week|day|hour|period|step).*")
CLOCK_NAME = re.compile(r"(?i)h|hh|hr|mm|ss|.*(hour|min|sec|time).*")
NAME_SPELLING = (
    "Write dates as 2024-12-31, or name their spelling, as in dataset.date_format=%d/%m/%Y"
)


def timeline(
    table: Table, columns: list[str], date: str | None, date_format: str | None
) -> tuple[pd.DataFrame, str | None]:
    """Float64 columns from oldest to newest, indexed by date; and how the dates were spelt.

    With no `date`, the rows stay as they stand.
    """
    table = _without_footnotes(table, columns, date)
    frame = pd.DataFrame(table.numbers(columns), table.places, columns)
    if date is None or frame.empty:
        return frame.reset_index(drop=True), date_format
    dates, spelling = _dates(table, date, date_format)
    dates = dates[~pd.concat([dates, frame], axis=1).duplicated()]
    if (again := dates.duplicated()).any():
        row = again.idxmax()
        raise DlzooError(
            f"{table.place(row)}: {_cells(table, date)[row]} is also the {date} of "
            f"{table.places.name} {(dates == dates[row]).idxmax()}, which has other values. "
            "Keep one row for each time, or set dataset.date=null to take the rows as they stand."
        )
    return frame.loc[dates.index].set_index(dates.rename(date)).sort_index(), spelling


def find_date(table: Table, taken: list[str]) -> str | None:
    """The first column of dates, or of numbers that behave like time. "A+B" is both together."""
    others = [name for name in table.names if name not in taken]
    for name in others:
        # Year, month and day, or date and time, may have a column each.
        parts, candidates = others[others.index(name) :], [name]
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
            "or dataset.date=null if the rows already run from oldest to newest."
        )
    return None


def _cells(table: Table, date: str) -> pd.Series:
    names = [date] if date in table.names or "+" not in date else date.split("+")
    first, *rest = (table.text(name) for name in names)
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


def _without_footnotes(table: Table, columns: list[str], date: str | None) -> Table:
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
