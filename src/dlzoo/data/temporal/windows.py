"""The rows around any time in a series, gathered only when a batch needs them."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from itertools import pairwise

import numpy as np


def repeated(places: np.ndarray, rows: np.ndarray | int, seasons: Sequence[int]) -> np.ndarray:
    """With negative places moved into a series of so many `rows`, to the same time of season."""
    lengths = np.array([1, *seasons])
    season = lengths[lengths.searchsorted(rows, "right") - 1]
    return np.where(places < 0, places % (rows // season * season), places)


@dataclass(frozen=True)
class Windows:
    """An array of windows. Window t has the `before` rows before row t, and `after` rows from it.

    Where a window reaches back beyond its series' start, it repeats the rows that it does have.

    Attributes:
        rows: (rows, channels) of all series, one after another.
        firsts: for each row, the first row of its series.
        hidden: the channels that are 0 from row t on, since nobody knows them ahead.
        names: of the series.
    """

    rows: np.ndarray
    firsts: np.ndarray
    before: int
    after: int = 0
    seasons: Sequence[int] = ()
    hidden: Sequence[int] = field(default_factory=list)
    names: Sequence[str] = ()

    @classmethod
    def of(cls, series: Sequence[np.ndarray], *details: object) -> "Windows":
        lengths = [len(rows) for rows in series]
        firsts = np.repeat(np.cumsum(lengths) - lengths, lengths)
        return cls(np.concatenate(series), firsts, *details)  # type: ignore[arg-type]

    @property
    def shape(self) -> tuple[int, ...]:
        return len(self.rows), self.before + self.after, self.rows.shape[1]

    def places(self, origins: np.ndarray) -> np.ndarray:
        """(windows, before + after) row numbers."""
        firsts = self.firsts[origins - 1, None]
        history = origins[:, None] - firsts
        steps = np.arange(-self.before, self.after)
        return firsts + repeated(history + steps, history, self.seasons)

    def by_series(self, rows: np.ndarray) -> dict[str, slice]:
        """Which of these rising rows are in each series that has any."""
        ends = [*rows.searchsorted(np.unique(self.firsts)).tolist(), len(rows)]
        each = zip(self.names, pairwise(ends), strict=True)
        return {name: slice(start, end) for name, (start, end) in each if start < end}

    def __getitem__(self, origins: np.ndarray) -> np.ndarray:
        windows = self.rows.take(self.places(origins), axis=0)
        windows[:, self.before :, self.hidden] = 0
        return windows
