"""What the training data's numbers are like, how they are scaled, and a summary of it."""

import logging
from dataclasses import dataclass
from typing import Any

import numpy as np

from dlzoo.data.specs.novelty import few
from dlzoo.data.specs.pixels import white_level
from dlzoo.data.splits import evenly
from dlzoo.data.stored_rows import StoredRows

FEWEST_PIXELS = 32
MOST_LISTED = 40  # columns, each on a line of its own
log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Ranges:
    """Of each column, over all of some rows.

    Attributes:
        whole: whether all numbers are.
        faint: whether some row's greatest value is 1.
        sample: enough of the rows for means and spreads.
    """

    low: np.ndarray
    high: np.ndarray
    gappy: np.ndarray
    whole: bool
    faint: bool
    sample: np.ndarray

    @classmethod
    def of(cls, x: StoredRows, columns: Any = slice(None)) -> "Ranges":
        sample = StoredRows(x.source, evenly(x.rows, x.width))[:].flatten(1).numpy()[:, columns]
        low = high = np.full(sample.shape[1], np.nan)
        gappy, whole, faint = np.zeros(len(low), bool), True, False
        for block in StoredRows(x.source, np.sort(x.rows)).blocks():
            block = block[:, columns]
            low, high = np.fmin(low, np.fmin.reduce(block)), np.fmax(high, np.fmax.reduce(block))
            gappy |= np.isnan(block).any(axis=0)
            whole = whole and bool((block == block.round()).all())
            faint |= bool((block.max(axis=1, initial=0) == 1).any())
        return cls(low, high, gappy, whole, faint, sample)

    @property
    def white(self) -> int | None:
        """The value that means 1, if these can be pixels."""
        high = self.high.max(initial=0)
        fits = not self.gappy.any() and self.low.min(initial=0) >= 0 and (self.whole or high <= 1)
        return white_level(high) if fits else None

    def scaling(self, categorical: bool) -> dict[str, Any]:
        """A table spec's units, centres, spreads and gappy columns."""
        count, white = len(self.low), self.white
        like_pixels = not categorical and count >= FEWEST_PIXELS and (self.low == 0).mean() > 0.9
        usual = white == 1 or (white in (15, 16, 255) and self.high.max() == white)
        if white and ((white == 1 and self.whole) or (like_pixels and usual)):
            scale = {"centres": [0.0] * count, "spreads": [float(white)] * count}
            return {"units": "binary", "bits": white == 1 and self.whole, **scale}
        known = np.ma.masked_invalid(self.sample, copy=False)
        centres, spreads = known.mean(axis=0, dtype=float), known.std(axis=0, dtype=float)
        centres, spreads = np.ma.filled(centres, 0), np.ma.filled(spreads, 0)
        return {
            "units": "gaussian",
            "centres": centres.tolist(),
            "spreads": np.where(
                spreads > 1e-12 * abs(centres), spreads, 1
            ).tolist(),  # not rounding
            "gappy": np.flatnonzero(self.gappy).tolist(),
        }

    def describe(self, names: list[str], origins: Any = 0.0, unit: str = "numbers") -> None:
        """Print each column's range, and point out what looks like a mark for missing values."""
        low, high = self.low + origins, self.high + origins
        lines = list(zip(names, low, high, self.gappy, strict=True))
        if len(lines) > MOST_LISTED:
            lines = [(few(names), np.fmin.reduce(low), np.fmax.reduce(high), self.gappy.any())]
        for name, least, most, gappy in lines:
            gaps = ", some missing" if gappy else ""
            log.info(f"  {name}: {unit}{gaps}, from {_short(least)} to {_short(most)}")
        for ends, values in ((self.low, low), (self.high, high)):
            apart = np.flatnonzero(self._stands_apart(ends))
            for value in np.unique(values[apart])[:3]:
                columns = few([names[n] for n in apart if values[n] == value])
                log.warning(
                    f"  {columns}: {_short(value)} comes often, far from all other values. "
                    f"If it marks a missing value, set dataset.missing=[{_short(value)}]."
                )

    def _stands_apart(self, ends: np.ndarray) -> np.ndarray:
        """In which columns this end is repeated, and lies far from a rest that varies."""
        sample = self.sample[:: 1 + self.sample.size // 2_000_000]
        at_end = sample == ends
        [repeated] = np.nonzero((at_end.sum(axis=0) >= 3) & (ends != 0))
        rest = np.ma.masked_invalid(np.where(at_end, np.nan, sample)[:, repeated])
        gap, spread = abs(rest - ends[repeated]).min(axis=0), rest.std(axis=0)
        apart = np.zeros(len(ends), bool)
        apart[repeated] = np.ma.filled((gap > 4 * spread) & (spread > 0) & (gap > 2), False)
        return apart


def _short(value: float) -> str:
    return f"{value:.0f}" if 1e6 <= abs(value) < 1e16 else f"{value:g}"
