"""How far apart a series' rows are, and so which seasons it can have."""

from dataclasses import dataclass

import numpy as np

DAY = 86_400  # seconds
LONGEST_SEASON = 400  # rows
MOST_ABSENT = 0.25  # rows for each one that is there; a series with more has no steady pace


@dataclass(frozen=True)
class Pace:
    """From one row to the next: so many `months`, or `seconds` on these `weekdays` from Monday."""

    months: int = 0
    seconds: float = 0
    weekdays: str = "1111111"

    @classmethod
    def of(cls, times: list[np.ndarray]) -> "Pace | None":
        """The commonest step of these series, if they have dates."""
        gaps = np.concatenate([np.diff(each) for each in times])
        if times[0].dtype.kind != "M" or not len(gaps):
            return None
        seconds = _commonest(gaps / np.timedelta64(1, "s"))
        if seconds >= 28 * DAY and abs((months := seconds / DAY / 30.4) - round(months)) < 0.1:
            return cls(months=round(months))
        days = np.unique(np.concatenate(times).astype("M8[D]"))
        counts = np.bincount(weekday(days), minlength=7)
        closed = (counts == 0) & (seconds <= DAY) & (len(days) >= 14)
        return cls(seconds=seconds, weekdays="".join(np.where(closed, "0", "1")))

    def steps(self, times: np.ndarray) -> np.ndarray:
        """From each row to the next. It is more than 1 where rows are absent."""
        if self.months:
            return np.diff(times.astype("M8[M]")).astype(int) / self.months
        days = times.astype("M8[D]")
        closed = np.diff(days).astype(int) - np.busday_count(days[:-1], days[1:], self.weekdays)
        return (np.diff(times) / np.timedelta64(1, "s") - DAY * closed) / self.seconds

    def is_kept_by(self, times: list[np.ndarray]) -> bool:
        steps = np.concatenate([self.steps(each) for each in times]).round()
        absent = np.minimum(steps - 1, 10)  # one long pause does not end the pace
        return bool((steps == 1).mean() > 0.5 and abs(absent).mean() <= MOST_ABSENT)

    def seasons(self, times: list[np.ndarray]) -> list[int]:
        """The rows in an hour, a day, a week or a year, from the shortest."""
        days, kept = self.weekdays.count("1"), self.is_kept_by(times)
        if self.months:
            lengths = [12 / self.months]
        elif self.seconds > DAY:
            lengths = [52 if self.seconds == 7 * DAY else 0]
        else:
            a_day = DAY / self.seconds
            if not kept:  # it may keep opening hours
                dates = [np.unique(each.astype("M8[D]"), return_counts=True) for each in times]
                counts = np.concatenate([count for _, count in dates])
                a_day = _commonest(counts)
                kept = a_day > 1 and (counts == a_day).mean() > 0.8
            lengths = [a_day / 24] if a_day > LONGEST_SEASON else [a_day, a_day * days]
        return [int(n) for n in lengths if kept and 1 < n <= LONGEST_SEASON and n % 1 == 0]


def seasons_of_years(times: np.ndarray) -> list[int]:
    """Of times that are years with decimals, as R writes 1991.25."""
    if len(times) < 2 or not 1000 < times[0] < 2200:
        return []
    a_year = 1 / np.median(np.diff(times))
    return [n for n in (4, 12, 52) if abs(a_year / n - 1) < 0.02]


def weekday(times: np.ndarray) -> np.ndarray:
    """Monday is 0."""
    return (times.astype("M8[D]").astype(int) + 3) % 7


def _commonest(values: np.ndarray) -> float:
    distinct, counts = np.unique(values, return_counts=True)
    return float(distinct[counts.argmax()])
