"""Where a time falls in its day, week, month and year."""

from collections.abc import Callable

import numpy as np

from dlzoo.data.temporal.pace import weekday

# Each cycle's unit in NumPy, and its length in days.
CYCLES = {
    "time of day": ("D", 1),
    "weekday": ("W", 7),
    "day of the month": ("M", 30.4),
    "time of year": ("Y", 365.25),
}
Features = Callable[[np.ndarray, str], np.ndarray]


def phase(times: np.ndarray, cycle: str) -> np.ndarray:
    """From 0 to 1."""
    start = times.astype(f"M8[{CYCLES[cycle][0]}]")
    begins, ends = start.astype(times.dtype), (start + 1).astype(times.dtype)
    return (times - begins) / (ends - begins)


def waves(times: np.ndarray, cycle: str, harmonics: int = 1) -> np.ndarray:
    """(rows, 2 x harmonics) sines and cosines."""
    angles = 2 * np.pi * phase(times, cycle)[:, None] * np.arange(1, harmonics + 1)
    return np.hstack([np.sin(angles), np.cos(angles)])


def regressors(times: np.ndarray, cycle: str) -> np.ndarray:
    """Columns whose weighted sum can take the cycle's shape. Each has a mean of about 0."""
    if cycle == "weekday":
        return np.eye(7)[weekday(times)] - 1 / 7
    if cycle == "day of the month":
        days, months = times.astype("M8[D]"), times.astype("M8[M]")
        is_last = (days + 1).astype("M8[M]") != months
        return np.eye(31)[np.where(is_last, 30, (days - months).astype(int))] - 1 / 31
    return waves(times, cycle, harmonics=4 if cycle == "time of day" else 2)


def features(times: np.ndarray, cycles: list[str], kind: Features) -> np.ndarray:
    """Those of all these cycles, side by side. For rows without dates they are 0."""
    dated = times.dtype.kind == "M"
    times = times if dated else np.zeros(len(times), "M8[s]")
    return dated * np.hstack([np.empty((len(times), 0)), *(kind(times, c) for c in cycles)])


def cycles_in(times: list[np.ndarray]) -> list[str]:
    """Those that come often enough in these series, and have several rows each."""
    if times[0].dtype.kind != "M":
        return []
    day = np.timedelta64(1, "D")
    length = max((each[-1] - each[0]) / day for each in times)
    step = np.median(np.concatenate([np.diff(each) for each in times]) / day)
    shortest = {name: days * (1.9 if days > 100 else 5) for name, (_, days) in CYCLES.items()}
    return [name for name in CYCLES if 5 * step <= CYCLES[name][1] and length >= shortest[name]]
