"""A column of dates, in whichever one spelling it uses."""

from datetime import date, datetime
from itertools import product

import numpy as np
import pandas as pd

# As they stand once every separator has become a space.
DAYS = ["%Y %m %d", "%d %m %Y", "%m %d %Y", "%d %m %y", "%m %d %y", "%y %m %d", "%Y %m", "%m %Y"]
NAMED = ["%d %b %Y", "%b %d %Y", "%Y %b %d", "%d %b %y", "%b %d %y", "%b %Y", "%b %y", "%Y %b"]
TIMES = ["", " %H", " %H:%M", " %H:%M:%S", " %I:%M %p", " %I:%M:%S %p"]
TIMES += [" %H %M", " %H %M %S"]
SPELLINGS = [
    day + time
    for day, time in product([*DAYS, *NAMED, *(name.replace("b", "B") for name in NAMED)], TIMES)
    if not time or "%d" in day
]
ISO = "ISO8601"
YEARS_AHEAD = 10  # a two-digit year that would be later than this is in the last century


def looks_like_dates(cells: pd.Series, share: float = 0.5) -> bool:
    """Whether more than this share of the first cells fit one spelling."""
    head = cells[cells != ""].head(20)
    return any(dates.count() > share * len(head) for dates in readings(head).values())


def readings(cells: pd.Series, also: str | None = None) -> dict[str, pd.Series]:
    """The cells under each spelling that fits one of the first few, with NaT where it does not.

    Args:
        also: a spelling to try in any case, as in strptime.
    """
    found = {ISO: _iso(cells)}
    if found[ISO].notna().all():
        return found
    spaced = _spaced(cells)
    fitting = [s for s in SPELLINGS if s == also or any(_fits(c, s) for c in spaced.head(3))]
    found |= {spelling: _parsed(spaced, spelling) for spelling in fitting}
    return found | ({also: _parsed(cells, also)} if also and also not in found else {})


def step_of(dates: pd.Series) -> pd.DateOffset | None:
    """The step between sorted dates, such as a month, if all steps are the same."""
    if dates.dtype.kind != "M":
        return None
    months = (12 * dates.dt.year + dates.dt.month).diff().dropna().unique()
    if len(months) == 1 and months[0] > 0 and dates.dt.day.nunique() == 1:
        return pd.DateOffset(months=int(months[0]))
    return pd.DatetimeIndex(dates, freq="infer").freq


def following(times: np.ndarray, count: int) -> np.ndarray:
    """The next `count` times, at the recent pace, on the series' own weekdays and hours."""
    dates, day = pd.Series(times), pd.Timedelta(days=1)
    last, gap = dates.iloc[-1], dates.tail(50).diff().median()
    if len(dates) < 2:
        return times[-1:].repeat(count)
    if dates.dtype.kind != "M":
        return last + gap * np.arange(1, count + 1)
    recent = dates[dates > last - 70 * day].tail(5000)
    if gap > day or day % gap:
        step = step_of(dates.tail(12)) or step_of(dates.tail(3)) or gap
        return pd.date_range(last, periods=count + 1, freq=step)[1:].to_numpy()
    days, weekdays = recent.dt.normalize(), recent.dt.day_of_week
    clocks = (recent - days).value_counts()
    clocks = clocks.index[clocks > days.nunique() / 2].sort_values()
    keeps_hours = days.nunique() > 3 and len(clocks) * days.nunique() > 0.8 * len(recent)
    if gap < day and not keeps_hours:
        return pd.date_range(last, periods=count + 1, freq=gap)[1:].to_numpy()
    clocks = clocks if gap < day else pd.TimedeltaIndex([last - last.normalize()])
    ahead = pd.date_range(last.normalize(), periods=7 * (count // len(clocks) + 2))
    if last - recent.iloc[0] >= 7 * day:
        ahead = ahead[ahead.day_of_week.isin(weekdays)]
    slots = (ahead.to_numpy()[:, None] + clocks.to_numpy()).ravel()
    return slots[slots > times[-1]][:count]


def spelt(times: np.ndarray) -> list[str]:
    if times.dtype.kind == "M":
        return list(pd.DatetimeIndex(times).astype(str))
    return [f"{time:.15g}" for time in times]


def _iso(cells: pd.Series) -> pd.Series:
    """By the local clock, unless its changes would put the times in another order."""
    cells = cells.where(cells.str.match(r"\d{4}-\d\d"), "")
    local = _parsed(cells.str.replace(r"(:[\d.]+) ?(Z|[-+]\d\d:?\d\d)$", r"\1", regex=True), ISO)
    universal = _parsed(cells, ISO)
    return local if local.rank().equals(universal.rank()) else universal


def _spaced(cells: pd.Series) -> pd.Series:
    for pattern, replacement in (
        (r"^[-+]?\d*[.,]\d+$", ""),  # a number, and no month of a year
        (r"^((?:19|20)\d\d)(\d\d)(\d\d)?$", r"\1 \2 \3"),
        (r"^(?i:mon|tue|wed|thu|fri|sat|sun)[a-z]*", ""),
        (r"(\d)(?:st|nd|rd|th)", r"\1"),
        ("[-/.,\\s\u00a0\u202f年月日]+", " "),
        (r"^ | $", ""),
        (r"^Q([1-4]) ?(\d{4})$", r"\2Q\1"),
        *((f" ?Q{quarter}$", f" {3 * quarter - 2}") for quarter in (1, 2, 3, 4)),
    ):
        cells = cells.astype(object).str.replace(pattern, replacement, regex=True)
    return cells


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
