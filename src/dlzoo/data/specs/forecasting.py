"""How a window of a time series becomes a network's inputs, and its outputs a forecast."""

import logging
from dataclasses import dataclass, field, replace
from typing import Any, ClassVar, NamedTuple

import numpy as np
import torch
from torch import Tensor

from dlzoo.data.specs.columns import Stored
from dlzoo.data.specs.novelty import few
from dlzoo.data.specs.spec import Block
from dlzoo.data.specs.timelines import Stretch, Timeline, TimelineSpec
from dlzoo.data.splits import Split
from dlzoo.data.stored_rows import VALUES_AT_ONCE, StoredRows
from dlzoo.data.temporal.windows import Windows
from dlzoo.errors import DlzooError

NO_FLOOR = -1e30
log = logging.getLogger(__name__)


class Basis(NamedTuple):
    """An output o means the standardised value max(anchor + o·unit, floor).

    Each is (batch, horizon, targets). `centre` and `spread` are the series' own.
    """

    anchor: Tensor
    unit: Tensor
    floor: Tensor
    centre: Tensor
    spread: Tensor

    def at(self, outputs: Tensor) -> Tensor:
        return (self.anchor + outputs.view_as(self.unit) * self.unit).maximum(self.floor)


@dataclass(frozen=True)
class SeriesSpec(TimelineSpec, kind="series"):
    """Forecasts from the last value. New runs have a `SmoothedSpec`, which builds on this one.

    A stored example has `span` past rows and `horizon` future ones, in which all that is not known
    ahead is 0. Its channels begin with the `encoded` columns, the targets' first, and end with each
    target's floor, centre and spread.

    A network sees each column as its distance from the window's last value, in units of the
    window's own spread, and forecasts in the same terms. It also sees the steady columns' levels.

    Attributes:
        least_units: added to a window's spread, which may be 0.
        known: the columns whose future values are known.
        seasons: their lengths in rows, from the shortest.
        statistic: whether the forecast is the median or the mean of what may come.
    """

    least_units: list[float] = field(default_factory=list)
    known: list[str] = field(default_factory=list)
    seasons: list[int] = field(default_factory=list)
    statistic: str = "median"
    takes_gaps: ClassVar[bool] = False  # whether an example may lack some of its targets

    @property
    def targets(self) -> int:
        return len(self.value_names) if self.value_names else 1

    @property
    def horizon(self) -> int:
        return (self.values or 1) // self.targets

    @property
    def span(self) -> int:
        return self.shape[0]

    @property
    def first_margins(self) -> list[float]:
        """Half of each target's interval until it is calibrated. Empty if there are none."""
        return []

    def with_scales(
        self, names: list[str], scales: np.ndarray, steady: np.ndarray, steps: np.ndarray
    ) -> Any:
        spec = super().with_scales(names, scales, steady, steps)
        return replace(spec, least_units=np.maximum(0.1 * steps, 1e-4).tolist())

    # Between a window and a network

    def units_of(self, windows: Tensor) -> Tensor:
        """(batch, 1, columns)"""
        centred = windows - windows.mean(dim=1, keepdim=True)
        spread = centred.square().mean(dim=1, keepdim=True).sqrt()
        return spread + windows.new_tensor(self.least_units)

    def prepare(self, stored: Tensor, dtype: torch.dtype = torch.float32) -> Tensor:
        past = stored[:, : self.span, : self.numbers].float().contiguous()
        relative = (past - past[:, -1:]) / self.units_of(past)
        return torch.cat([relative, past[..., self.steady].asinh()], dim=2).to(dtype)

    def anchor_and_unit(self, stored: Tensor) -> tuple[Tensor, Tensor]:
        past = stored[:, : self.span, : self.numbers]
        return past[:, -1:, :1], self.units_of(past)[..., :1]

    def basis(self, stored: Tensor) -> Basis:
        facts = stored[:, self.span - 1, None, -3 * self.targets :].chunk(3, dim=2)
        parts = (*self.anchor_and_unit(stored), *facts)
        return Basis(*(part.expand(-1, self.horizon, -1) for part in parts))

    def as_written(self, z: Tensor, basis: Basis) -> Tensor:
        """Standardised values in the file's own units."""
        return z * basis.spread + basis.centre

    def with_intervals(
        self, outputs: Tensor, basis: Basis, margins: Tensor | None
    ) -> dict[str, Tensor]:
        """(batch, horizon, targets) in the file's own units, by heading."""
        ends = {"prediction": (z := basis.at(outputs))}
        if margins is not None:
            ends |= {"low": z - margins * basis.unit, "high": z + margins * basis.unit}
        return {name: self.as_written(z.maximum(basis.floor), basis) for name, z in ends.items()}

    def answers(self, outputs: Tensor, stored: Tensor) -> np.ndarray:
        """One series after another, with a column for each target if there are several."""
        basis = self.basis(stored)
        return self.as_written(basis.at(outputs), basis).flatten(0, 1).squeeze(1).numpy()

    def simple_forecasts(self, stored: Tensor) -> dict[str, Tensor]:
        """Standardised, under the starts of their metrics' names."""
        return {"": stored[:, self.span - 1, None, : self.targets]}

    # From series to windows

    def channels(self, timeline: Timeline, seen: int) -> np.ndarray:
        """(rows, channels). No row depends on a later one, but for the scale of a new series."""
        scale = self.scale_of(timeline, seen)
        facts = np.tile([NO_FLOOR, *scale[:, 0]], (len(timeline), 1))
        return np.hstack([self.encoded(timeline, scale), facts])

    def windows(self, timelines: list[Timeline], seen: list[int]) -> Windows:
        rows = [self.channels(*pair) for pair in zip(timelines, seen, strict=True)]
        unknown = [self.columns[column] not in self.known for column in self.column_of_channel]
        hidden = [*np.flatnonzero(unknown), *range(-3 * self.targets, 0)]
        names = [timeline.name for timeline in timelines]
        return Windows.of(rows, self.span, self.horizon, self.seasons, hidden, names)

    def origins(
        self, timelines: list[Timeline], stretches: list[Stretch], overhang: bool = False
    ) -> tuple[np.ndarray, np.ndarray]:
        """Among all rows, the first of each forecast in these stretches; and its targets' rows.

        With `overhang`, a forecast may run on beyond its stretch. Those targets have the row -1.
        """
        firsts, origins, ends = np.cumsum([0, *map(len, timelines)]), [], []
        for first, timeline, (start, end) in zip(firsts, timelines, stretches, strict=False):
            last = min(end - 1, len(timeline) - self.horizon) if overhang else end - self.horizon
            origins.append(first + np.arange(max(start, self.fewest_rows), last + 1))
            ends.append(np.full(len(origins[-1]), first + end))
        rows = np.concatenate(origins)[:, None] + np.arange(self.horizon)
        rows[rows >= np.concatenate(ends)[:, None]] = -1
        scored = ~self._missing(timelines)[rows].all(axis=2)  # a filled value is no target
        rows = rows[scored.sum(axis=1) >= (1 if self.takes_gaps else self.horizon)]
        return rows[:, 0], rows

    def examples(
        self, timelines: list[Timeline], *splits: list[Stretch]
    ) -> list[tuple[Split, np.ndarray]]:
        """Validation forecasts overhang, since a short series hardly has a horizon for them."""
        windows = self.windows(timelines, [self.fewest_rows] * len(timelines))
        z = np.pad(windows.rows[:, : self.targets], ((0, 1), (0, 0)))
        z[self._missing(timelines)] = np.nan
        times, examples = np.concatenate([timeline.times for timeline in timelines]), []
        for number, stretches in enumerate(splits):
            origins, rows = self.origins(timelines, stretches, self.takes_gaps and number == 1)
            x: Any = StoredRows(windows, origins)
            y, step = torch.empty(len(x), self.values or 1), max(VALUES_AT_ONCE // x.width, 1)
            for some in (slice(start, start + step) for start in range(0, len(x), step)):
                anchor, unit = self.anchor_and_unit(x[some])
                y[some] = ((torch.from_numpy(z[rows[some]]) - anchor) / unit).flatten(1)
            examples.append((Split(x, y), times[origins]))
        return examples

    def _missing(self, timelines: list[Timeline]) -> np.ndarray:
        """(rows + 1, targets). The last row stands for none."""
        values = np.concatenate([timeline.values[:, : self.targets] for timeline in timelines])
        return np.pad(np.isnan(values), ((0, 1), (0, 0)), constant_values=True)

    def block(self, source: Any, **how: Any) -> Block:
        """One window for each series, which ends at its last target."""
        timelines = self.timelines(source, **how)
        scored = (np.flatnonzero(~np.isnan(t.values[:, : self.targets]).all(1)) for t in timelines)
        ends = [int(rows.max(initial=-1)) + 1 for rows in scored]
        kept = self.long_enough(timelines, ends, "A forecast")
        self._mention_unused(sum(len(timelines[n]) - ends[n] for n in kept), len(kept))
        pasts = [self.on_grid(timelines[n][: ends[n]]) for n in kept]
        futures = [self._future(timelines[n], ends[n]) for n in kept]
        whole = [
            Timeline(a.name, np.concatenate([a.times, b.times]), np.vstack([a.values, b.values]))
            for a, b in zip(pasts, futures, strict=True)
        ]
        self.check_input(pasts)
        origins = np.cumsum([*map(len, whole)]) - self.horizon
        windows = self.windows(whole, [*map(len, pasts)])[origins]
        return self.beside(futures, pasts[0]), Stored(torch.from_numpy(windows))

    def _future(self, timeline: Timeline, end: int) -> Timeline:
        """The rows to forecast, with nothing but what is known ahead."""
        from dlzoo.data.readers.dates import following

        is_known = [name in self.known for name in self.columns]
        if not self.known:
            blank = np.full((self.horizon, len(self.columns)), np.nan)
            times = following(timeline.times[:end], self.horizon).astype(timeline.times.dtype)
            return Timeline(timeline.name, times, blank)
        given = timeline[end : end + self.horizon]
        if len(given) < self.horizon or np.isnan(given.values[:, is_known]).any():
            raise DlzooError(
                f"This run forecasts from the future values of {few(self.known)}. After the last "
                f"{self.columns[0]}{f' of {self.group} {given.name}' if self.group else ''}, add "
                f"{_rows(self.horizon)} with those filled in and {self.columns[0]} left empty."
            )
        return Timeline(given.name, given.times, np.where(is_known, given.values, np.nan))

    def _mention_unused(self, later_rows: int, series: int) -> None:
        if self.known and (unused := later_rows - series * self.horizon) > 0:
            log.warning(f"Not forecasting {_rows(unused)} beyond dataset.horizon={self.horizon}.")
        elif later_rows and not self.known:
            log.warning(
                f"Not using {_rows(later_rows)} after the last {self.columns[0]}. To forecast from "
                "inputs that are known ahead, train with dataset.known=[COLUMN]."
            )


def _rows(count: int) -> str:
    return "1 row" if count == 1 else f"{count:,} rows"
