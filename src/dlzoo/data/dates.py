"""A column of dates, in whichever one spelling it uses."""

from datetime import date, datetime
from itertools import product

import pandas as pd

from dlzoo.data.tables import Table
from dlzoo.errors import DlzooError

# As they stand once every separator has become a space.
DAYS = ["%Y %m %d", "%d %m %Y", "%m %d %Y", "%d %m %y", "%m %d %y", "%Y%m%d", "%Y %m", "%m %Y"]
NAMED = ["%d %b %Y", "%b %d %Y", "%Y %b %d", "%d %b %y", "%b %d %y", "%b %Y", "%b %y", "%Y %b"]
TIMES = ["", " %H:%M", " %H:%M:%S", " %I:%M %p", " %I:%M:%S %p"]
SPELLINGS = [
    "".join(p) for p in product(DAYS + NAMED + [n.replace("b", "B") for n in NAMED], TIMES)
]
YEARS_AHEAD = 10  # a two-digit year that would be later than this is in the last century


def looks_like_dates(cells: pd.Series) -> bool:
    head = cells[cells != ""].head(20)
    return any(2 * dates.count() > len(head) for dates in _readings(head, None).values())


def read_dates(table: Table, column: str, spelling: str | None) -> pd.Series:
    """Each row's time. A column of plain numbers, such as years, stays numbers."""
    cells = table.cells[column]
    if spelling is None and table.is_numeric(column) and not looks_like_dates(cells):
        readings = {"numbers": pd.Series(table.numbers(column), cells.index)}
    else:
        readings = _readings(cells, spelling)
    best = max(readings.values(), key=lambda dates: dates.count())
    if best.isna().any():
        row = best.isna().idxmax()
        raise DlzooError(
            f"{table.place(row)}: can't read '{cells[row]}' in column {column} as a date. Spell "
            "all dates alike, or name their spelling, as in dataset.date_format=%d/%m/%Y."
        )
    whole = [dates for dates in readings.values() if dates.notna().all()]
    # Day or month first? Evenly spaced dates are no accident.
    whole = [dates for dates in whole if step_of(dates.sort_values()) is not None] or whole
    for other in whole[1:]:
        if (differ := other != whole[0]).any():
            row = differ.idxmax()
            raise DlzooError(
                f"{table.place(row)}: '{cells[row]}' may have its day or its month first. Write "
                "dates as 2024-12-31, or name their spelling, as in dataset.date_format=%d/%m/%Y."
            )
    return whole[0]


def step_of(dates: pd.Series) -> pd.DateOffset | None:
    """The step between sorted dates, such as a month, if all steps are the same."""
    return pd.DatetimeIndex(dates, freq="infer").freq if dates.dtype.kind == "M" else None


def following(dates: pd.Series, count: int) -> list[str]:
    """The next `count` times, at the recent pace. Weekends are skipped if the series has none."""
    last, gap = dates.iloc[-1], dates.tail(50).diff().median()
    if dates.dtype.kind != "M":
        return [f"{last + gap * n:.15g}" for n in range(1, count + 1)]
    weekdays_only = gap == pd.Timedelta(days=1) and (dates.tail(50).dt.day_of_week < 5).all()
    step = "B" if weekdays_only else step_of(dates.tail(12)) or step_of(dates.tail(3)) or gap
    return list(pd.date_range(last, periods=count + 1, freq=step)[1:].astype(str))


def _readings(cells: pd.Series, spelling: str | None) -> dict[str, pd.Series]:
    """The cells under each spelling that fits one of the first few, with NaT where it does not."""
    if spelling is not None:
        return {spelling: _parsed(cells, spelling)}
    iso = _parsed(cells.where(cells.str.match(r"\d{4}-\d\d")), "ISO8601")
    if iso.notna().all():
        return {"ISO8601": iso}
    spaced = cells.str.replace(
        r"^(?i:mon|tue|wed|thu|fri|sat|sun)[a-z]*|(?<=\d)(st|nd|rd|th)", "", regex=True
    )
    spaced = spaced.str.replace("[-/.,\\s\u00a0\u202f年月日]+", " ", regex=True).str.strip()
    spaced = spaced.str.replace(r"^Q([1-4]) ?(\d{4})$", r"\2Q\1", regex=True)
    spaced = spaced.str.replace(r" ?Q([1-4])$", lambda q: f" {3 * int(q[1]) - 2}", regex=True)
    fitting = (s for s in SPELLINGS if any(_fits(cell, s) for cell in spaced.head(3)))
    return {"ISO8601": iso} | {s: _parsed(spaced, s) for s in fitting}


def _fits(cell: str, spelling: str) -> bool:
    try:
        return bool(datetime.strptime(cell, spelling))
    except ValueError:
        return False


def _parsed(cells: pd.Series, spelling: str) -> pd.Series:
    dates = pd.to_datetime(cells, format=spelling, errors="coerce", utc=True).dt.tz_localize(None)
    if "%y" not in spelling:
        return dates
    too_late = dates.dt.year > date.today().year + YEARS_AHEAD
    return dates.mask(too_late, dates - pd.DateOffset(years=100))
