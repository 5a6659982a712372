"""Forecasts in which a network corrects exponential smoothing, much as in Smyl 2020."""

import logging
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import numpy as np
import torch
import torch.nn.functional as F
from torch import Tensor

from dlzoo.data.specs.forecasting import NO_FLOOR, Basis, SeriesSpec
from dlzoo.data.specs.novelty import few
from dlzoo.data.specs.timelines import Timeline
from dlzoo.data.temporal import calendar
from dlzoo.data.temporal.pace import Pace
from dlzoo.data.temporal.smoothing import Smoother, middle

COVERAGE = 0.8  # of an interval
RECENT_SHARE = 0.7  # of a unit; the rest is training's usual miss, since recent ones may all be 0
log = logging.getLogger(__name__)


@dataclass(frozen=True)
class SmoothedSpec(SeriesSpec, kind="smoothed_series"):
    """An output of 0 is the smoother's forecast, and an output of 1 is one recent miss above it.

    So a level that training never reached is nothing new, and an interval widens in rough times.
    A network reads the last `steps` rows and then the future ones, where the targets are the
    smoother's forecasts. Stored channels: the columns, the calendar, each target's sum of effects,
    and its floor, centre and spread.

    Attributes:
        window: the rows that a forecast sees.
        reach: how many of them one forecast of the smoother weighs.
        fewest: the rows that a forecast needs.
        pace: the fields of a `Pace`, by which absent rows are found; None if there is none.
        knees: a target y is taken as asinh(y / knee), which is a logarithm but for the tiniest
            values; or as it is, where this is 0.
        signed: for each series in turn, whether each target was ever negative in training.
        cycles: those of the calendar that it uses.
        smoothers: the fields of each target's `Smoother`.
    """

    window: int = 0
    reach: int = 0
    fewest: int = 0
    pace: dict[str, Any] | None = None
    knees: list[float] = field(default_factory=list)
    signed: list[bool] = field(default_factory=list)
    cycles: list[str] = field(default_factory=list)
    smoothers: list[dict[str, Any]] = field(default_factory=list)
    takes_gaps = True

    @property
    def span(self) -> int:
        """The seasonal baselines may look further back than a forecast does."""
        return max([self.window, *self.seasons])

    @property
    def steps(self) -> int:
        return self.shape[0] - self.horizon

    @property
    def fewest_rows(self) -> int:
        return self.fewest

    @property
    def uses_dates(self) -> bool:
        return bool(self.pace or self.cycles)

    @property
    def first_margins(self) -> list[float]:
        return [smoother.margin for smoother in self._smoothers]

    @property
    def levels(self) -> list[int]:
        """The channels that a network also sees as they are."""
        known = [n for n, name in enumerate(self.columns[: self.numbers]) if name in self.known]
        end = len(self.column_of_channel) + 2 * len(self.cycles)
        return [*sorted({*self.steady, *known}), *range(self.numbers, end)]

    @property
    def features(self) -> int:
        return self.numbers + len(self.levels) + self.targets + 1

    # Between a window and a network

    def smoothed(self, stored: Tensor) -> tuple[Tensor, Tensor]:
        """The (batch, steps, targets) recent misses, and (batch, horizon, targets) forecasts."""
        seen = stored[:, self.span - self.window :]
        effects = seen[..., -4 * self.targets : -3 * self.targets]
        z = (seen[..., : self.targets] - effects)[:, : self.window]
        level = middle(z[:, -self.reach :], self.statistic)
        forecasts = level + torch.einsum("bwt,tws->bst", z - level, self._on(stored.device)[0])
        of_past, ahead = forecasts.split([self.steps, self.horizon], dim=1)
        return z[:, -self.steps :] - of_past, ahead + effects[:, self.window :]

    def anchor_and_unit(self, stored: Tensor) -> tuple[Tensor, Tensor]:
        misses, anchor = self.smoothed(stored)
        return anchor, self._unit(misses) * self._on(stored.device)[2]

    def prepare(self, stored: Tensor, dtype: torch.dtype = torch.float32) -> Tensor:
        misses, anchor = self.smoothed(stored)
        rows, future = stored[:, self.span - self.steps :].clone(), slice(self.steps, None)
        past = rows[:, : self.steps, : self.numbers]
        for column, name in enumerate(self.columns[: self.numbers]):
            if name not in self.known:
                rows[:, future, column] = past[:, -1:, column]
        rows[:, future, : self.targets] = anchor
        relative = (rows[..., : self.numbers] - past[:, -1:]) / self.units_of(past)
        misses = F.pad(misses / self._unit(misses), (0, 0, 0, self.horizon))
        is_future = torch.zeros_like(rows[..., :1])
        is_future[:, future] = 1
        return (
            torch.cat([relative, rows[..., self.levels], misses, is_future], 2)
            .float()
            .asinh()
            .to(dtype)
        )

    def as_written(self, z: Tensor, basis: Basis) -> Tensor:
        values, knees = super().as_written(z, basis), z.new_tensor(self.knees)
        values = values.where(knees == 0, knees * values.clamp(-100, 100).sinh())
        return values.masked_fill(
            (z - basis.floor).abs() < 1e-9, 0
        )  # a floor is 0, with no rounding

    def simple_forecasts(self, stored: Tensor) -> dict[str, Tensor]:
        past, steps = stored[:, : self.span, : self.targets], torch.arange(self.horizon)
        forecasts = super().simple_forecasts(stored)
        for name, season in zip(("seasonal_", "long_seasonal_"), self.seasons, strict=False):
            forecasts[name] = past[:, steps % season - season]
        basis = self.basis(stored)
        smoothing = basis.anchor.maximum(basis.floor)
        return forecasts | {"constant_": 0 * smoothing, "smoothing_": smoothing}

    def _unit(self, misses: Tensor) -> Tensor:
        recent, usual = misses.abs().mean(dim=1, keepdim=True), self._on(misses.device)[1]
        return RECENT_SHARE * recent + (1 - RECENT_SHARE) * usual

    def _on(self, device: torch.device) -> list[Tensor]:
        """The smoothers' matrices, usual misses and growths."""
        if device not in self._tensors:
            sizes = self.window, self.reach, self.steps, self.horizon, self.seasons
            parts = (
                np.array([smoother.matrix(*sizes) for smoother in self._smoothers]),
                np.array([smoother.usual_miss for smoother in self._smoothers], float),
                np.array([smoother.growth for smoother in self._smoothers], float).T,
            )
            self._tensors[device] = [torch.from_numpy(part).to(device) for part in parts]
        return self._tensors[device]

    @cached_property
    def _tensors(self) -> dict[torch.device, list[Tensor]]:
        return {}

    @cached_property
    def _smoothers(self) -> list[Smoother]:
        return [Smoother(**fields) for fields in self.smoothers]

    # From series to windows

    def on_grid(self, timeline: Timeline) -> Timeline:
        """With an empty row for each absent one, so that a season is always as many rows."""
        if not (self.pace and timeline.times.dtype.kind == "M" and len(timeline)):
            return timeline
        steps = Pace(**self.pace).steps(timeline.times).round().astype(int)
        counts = np.append(1 + (steps - 1).clip(0) % self.seasons[-1], 1)
        values = np.full((counts.sum(), len(self.columns)), np.nan)
        values[counts.cumsum() - counts] = timeline.values
        return Timeline(timeline.name, timeline.times.repeat(counts), values)

    def compressed(self, numbers: np.ndarray) -> np.ndarray:
        knees = np.pad(self.knees, (0, numbers.shape[1] - len(self.knees)))
        return np.where(knees > 0, np.arcsinh(numbers / np.where(knees > 0, knees, 1)), numbers)

    def scale_from(self, timeline: Timeline) -> np.ndarray:
        """A target's centre is its best constant forecast. Yes-or-no inputs stay 0 and 1."""
        scale, targets = super().scale_from(timeline), timeline.values[:, : self.targets]
        best = (np.nanmedian if self.statistic == "median" else np.nanmean)(targets, axis=0)
        scale[0, : self.targets] = np.nan_to_num(self.compressed(best[None]))
        binary = np.array(np.isin(timeline.filled()[:, : self.numbers], (0, 1)).all(axis=0))
        binary[: self.targets] = False
        scale[:, binary] = [[0], [1]]
        return scale

    def regressors(self, encoded: np.ndarray, times: np.ndarray) -> np.ndarray:
        """(rows, effects): the known inputs, and the calendar."""
        known = encoded[:, [self.columns[n] in self.known for n in self.column_of_channel]]
        return np.hstack([known, calendar.features(times, self.cycles, calendar.regressors)])

    def channels(self, timeline: Timeline, seen: int) -> np.ndarray:
        scale, number = self.scale_of(timeline, seen), self.number_of(timeline)
        encoded, (centres, spreads) = self.encoded(timeline, scale), scale[:, : self.targets]
        weights = np.array([smoother.effects for smoother in self._smoothers]).T
        signed = np.logical_or.accumulate(timeline.values[:, : self.targets] < 0)
        if number is not None:
            signed |= self.signed[number * self.targets :][: self.targets]
        return np.hstack(
            [
                encoded,
                calendar.features(timeline.times, self.cycles, calendar.waves),
                self.regressors(encoded, timeline.times) @ weights,
                np.where(signed, NO_FLOOR, -centres / spreads),
                np.tile([*centres, *spreads], (len(timeline), 1)),
            ]
        )

    def check_input(self, timelines: list[Timeline]) -> None:
        times = [timeline.times for timeline in timelines]
        if self.cycles and times[0].dtype.kind != "M":
            log.warning(
                f"This run uses the {few(self.cycles)}, but the input has no dates, so its "
                f"forecast is less good. Give a file or a DataFrame with the column {self.date}."
            )
        elif self.pace and times[0].dtype.kind == "M":
            steps = Pace(**self.pace).steps(np.unique(times[0]))
            if len(steps) and round(np.median(steps)) != 1:
                log.warning(f"The input's {self.date} does not step as it did in training.")
        if max(map(len, timelines)) <= (longest := max(self.seasons, default=0)) < self.window:
            log.warning(f"The input is no longer than a season of {longest} rows. Give it more.")
