"""A table's numbers in order of date."""

import re
from dataclasses import replace

import pandas as pd

from dlzoo.data.dates import looks_like_dates, read_dates
from dlzoo.data.tables import Table
from dlzoo.errors import DlzooError

TIME_NAME = re.compile(r"t|ds|.*(date|time|stamp)|year|month|week|day|hour|period|step", re.I)


def timeline(
    table: Table, columns: list[str], date: str | None, date_format: str | None, decimal: str | None
) -> pd.DataFrame:
    """Float64 columns from oldest to newest, indexed by date; or with no `date`, as they stand."""
    found = [table.column_named(name) for name in columns]
    date = date and table.column_named(date)
    table = _without_footnotes(table, found, date)
    frame = pd.DataFrame(
        {name: table.numbers(c, decimal) for name, c in zip(columns, found, strict=True)},
        table.cells.index,
    )
    if date is None or frame.empty:
        return frame.reset_index(drop=True)
    dates = read_dates(table, date, date_format)
    dates = dates[
        ~frame.set_index(dates).reset_index(allow_duplicates=True).duplicated().to_numpy()
    ]
    if (again := dates.duplicated()).any():
        row = again.idxmax()
        raise DlzooError(
            f"{table.place(row)}: {table.cells[date][row]} is also the {date} of "
            f"{table.cells.index.name} {(dates == dates[row]).idxmax()}, which has other values. "
            "Keep one row for each time, or set dataset.date=null to take the rows as they stand."
        )
    return frame.loc[dates.index].set_index(dates.rename(date)).sort_index()


def find_date(table: Table, taken: list[str]) -> str | None:
    """The first column of dates, or of numbers under a name such as "year"."""
    others = [name for name in table.cells.columns if name not in taken]
    words = [name for name in others if not table.is_numeric(table.column_named(name))]
    dated = [name for name in words if looks_like_dates(table.cells[name])]
    dated += [name for name in others if TIME_NAME.fullmatch(name)]
    dated += [name for name in others if table.cells[name].str.fullmatch(r"(19|20)\d{6}").all()]
    if words and not dated:
        raise DlzooError(
            f"Can't tell which column of {table.source} holds dates. Set dataset.date=COLUMN, "
            "or dataset.date=null if the rows already run from oldest to newest."
        )
    return dated[0] if dated else None


def _without_footnotes(table: Table, columns: list[str], date: str | None) -> Table:
    """Leave out last lines that have no values, and no date either."""
    cells = table.cells
    while date and len(cells) and not "".join(cells[columns].iloc[-1]):
        if looks_like_dates(cells[date].tail(1)) or cells[date].iloc[-1].isdigit():
            break
        cells = cells.iloc[:-1]
    return replace(table, cells=cells)
