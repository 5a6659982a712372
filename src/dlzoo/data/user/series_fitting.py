"""What is decided from the training rows of a user's series: sizes, seasons, scales, smoothers."""

import logging
from dataclasses import asdict, dataclass, fields, replace
from typing import Any, Literal, TypeVar

import numpy as np
import torch

from dlzoo.data.specs.columns import FAR
from dlzoo.data.specs.novelty import few
from dlzoo.data.specs.smoothed import COVERAGE, SmoothedSpec
from dlzoo.data.specs.stretches import WindowSpec
from dlzoo.data.specs.timelines import Timeline, TimelineSpec
from dlzoo.data.temporal import calendar
from dlzoo.data.temporal.fitting import MOST_EXAMPLES, Fitting
from dlzoo.data.temporal.pace import Pace, seasons_of_years
from dlzoo.data.temporal.smoothing import experts
from dlzoo.data.temporal.windows import Windows
from dlzoo.errors import DlzooError

MOST_STEPS = 24  # that a network reads, unless dataset.window says otherwise
LEAST_MISS = 1e-4  # standard deviations; a series may be forecast exactly
KNEE = 0.5  # of the least value. A lower one would make a later 0 a far greater shock
LOG_GAIN = 0.99  # of the plain misses, which those of a logarithm must stay below
Kind = TypeVar("Kind", bound=TimelineSpec)
log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Wishes:
    """The settings of the same names."""

    path: str
    window: int | Literal["auto"]
    horizon: int
    season: int | list[int] | Literal["auto"] | None
    forecast: str
    targets: list[str]
    known: list[str]

    def steps(self, rows: int) -> int:
        """That a network reads, of series with so many training rows."""
        return min(max(rows // 4, 2), MOST_STEPS) if self.window == "auto" else self.window

    def too_short(self, rows: int) -> DlzooError:
        return DlzooError(
            f"{self.path} has {rows:,} rows, too few to train, validate and test with "
            f"dataset.window={self.window} and dataset.horizon={self.horizon}. "
            "Lower those, or use more rows."
        )


def for_anomalies(read: TimelineSpec, training: list[Timeline], wishes: Wishes) -> WindowSpec:
    if wishes.known:
        raise DlzooError("dataset.known is for forecasts. Name those columns in dataset.inputs.")
    shape = wishes.steps(_usual_rows(training)), len(read.column_of_channel)
    spec = _as(WindowSpec, read, shape=shape)
    return _scaled(spec, _long_enough(training, shape[0], wishes))


def for_forecasts(read: TimelineSpec, training: list[Timeline], wishes: Wishes) -> SmoothedSpec:
    spec = _sized(read, training, wishes)
    training = _long_enough(training, spec.fewest + spec.horizon, wishes, keeping=spec.fewest)
    times = [each.times for each in training]
    gridded = [spec.on_grid(each) for each in training]
    if absent := sum(map(len, gridded)) - sum(map(len, training)):
        log.info(f"  {absent:,} dates are absent from the training rows, and count as missing")
    lows = np.array([np.fmin.reduce(each.values[:, : spec.targets]) for each in training])
    spec = replace(spec, signed=(lows < 0).ravel().tolist(), knees=[0.0] * spec.targets)
    if not len(spec.origins(gridded, [(0, len(each)) for each in gridded])[0]):
        raise wishes.too_short(max(map(len, training)))

    fit = _better_scale(spec, gridded, lows.min(axis=0))
    for cycle in calendar.cycles_in(times) if wishes.season else []:
        fit.try_cycle(cycle)
    spec = fit.finished()
    _describe(spec, wishes)
    return spec


def _better_scale(spec: SmoothedSpec, training: list[Timeline], lows: np.ndarray) -> "_Fit":
    """Each positive target as it is or as a logarithm, which keeps a median but not a mean."""
    plain, knees = _Fit(spec, training), KNEE * lows.clip(0)
    if spec.statistic != "median" or not knees.any():
        return plain
    logged = _Fit(replace(spec, knees=knees.tolist()), training)
    if (helps := logged.costs() < LOG_GAIN * plain.costs()).all():
        return logged
    return _Fit(replace(spec, knees=(knees * helps).tolist()), training) if helps.any() else plain


def _sized(read: TimelineSpec, training: list[Timeline], wishes: Wishes) -> SmoothedSpec:
    times, rows = [each.times for each in training], _usual_rows(training)
    pace, steps = Pace.of(times), wishes.steps(rows)
    seasons = _seasons(wishes, pace, times, rows)
    longest = max(seasons, default=0)
    reach = max(60, min(10 * longest, 240), 4 * longest)
    is_auto = wishes.window == "auto"
    return _as(
        SmoothedSpec,
        read,
        shape=(steps + wishes.horizon, 0),
        values=wishes.horizon * len(wishes.targets),
        value_names=wishes.targets if len(wishes.targets) > 1 else None,
        known=wishes.known,
        statistic=wishes.forecast,
        seasons=seasons,
        pace=asdict(pace) if seasons and pace and pace.is_kept_by(times) else None,
        window=reach + steps if is_auto else steps,
        reach=reach if is_auto else steps,
        fewest=min(steps, max(seasons[:1], default=steps // 2) + 1) if is_auto else steps,
    )


def _seasons(wishes: Wishes, pace: Pace | None, times: list[np.ndarray], rows: int) -> list[int]:
    """Those that training sees often enough."""
    if wishes.season == "auto":
        found = pace.seasons(times) if pace else seasons_of_years(times[0])
        return [m for m, often in zip(found, (1.25, 3), strict=False) if often * m <= rows]
    seasons = sorted(
        {wishes.season} if isinstance(wishes.season, int) else {*(wishes.season or ())}
    )
    if len(seasons) > 2 or max(seasons, default=0) >= rows:
        raise DlzooError(
            f"dataset.season={wishes.season} should be one or two lengths, each less than the "
            f"{rows:,} training rows of a series."
        )
    return seasons


class _Fit:
    """A smoother for each target, under this spec's knees."""

    def __init__(self, spec: SmoothedSpec, training: list[Timeline]) -> None:
        self.spec, self.training = (spec := _scaled(spec, training)), training
        self.encoded = [spec.encoded(each, spec.scale_of(each, 0)) for each in training]
        self.times = np.concatenate([each.times for each in training])
        windows = Windows.of(self.encoded, spec.reach, spec.horizon, spec.seasons)
        origins, _ = spec.origins(training, [(0, len(each)) for each in training])
        # Before a whole season has passed, a seasonal expert has nothing to go by.
        seasoned = origins[origins - windows.firsts[origins] > max(spec.seasons, default=0)]
        origins = seasoned if len(seasoned) >= len(origins) / 4 else origins
        drawn = np.random.default_rng(0).permutation(len(origins))  # a stride might match a season
        self.origins = origins[np.sort(drawn[:MOST_EXAMPLES])]
        self.past, self.future = np.hsplit(windows.places(self.origins), [spec.reach])
        self.values = np.concatenate([each.values[:, : spec.targets] for each in training])
        self.known = spec.regressors(windows.rows, self.times)
        self.fittings = [
            Fitting(
                windows.rows[:, target].copy(),
                ~np.isnan(self.values[:, target]),
                self.past,
                self.future,
                experts(spec.seasons, spec.reach),
                spec.statistic,
            )
            for target in range(spec.targets)
        ]
        self.smoothers = [fitting.smoother(self.known) for fitting in self.fittings]

    def misses(self) -> np.ndarray:
        """(examples, horizon, targets), standardised, with NaN where there is no target."""
        each = zip(self.fittings, self.smoothers, strict=True)
        return np.dstack([fitting.misses(smoother, self.known) for fitting, smoother in each])

    def costs(self) -> np.ndarray:
        """Of each target, comparable between knees: the mean miss as a share of the value."""
        spec, lengths = self.spec, [*map(len, self.training)]
        spreads = np.reshape(spec.spreads, (-1, spec.numbers))[:, : spec.targets].repeat(lengths, 0)
        knees, values = np.array(spec.knees), self.values[self.future]
        slopes = np.where(knees > 0, np.hypot(values, knees), 1)
        misses = abs(self.misses()) * spreads[self.future] * slopes
        sizes = np.repeat(
            [np.nanmean(abs(t.values[:, : spec.targets]), 0) for t in self.training], lengths, 0
        )
        return np.nanmean(misses / (sizes[self.future] + 1e-300), axis=(0, 1))

    def try_cycle(self, cycle: str) -> None:
        """Use this cycle of the calendar, if it helps any target."""
        x = calendar.regressors(self.times, cycle)
        each = zip(self.fittings, self.smoothers, strict=True)
        crowding = len(self.origins) / len(np.unique(self.times[self.origins]))
        better = [f.with_cycle(smoother, self.known, x, crowding) for f, smoother in each]
        if any(better):
            unchanged = (
                replace(s, effects=[*s.effects, *[0] * x.shape[1]]) for s in self.smoothers
            )
            self.smoothers = [new or old for new, old in zip(better, unchanged, strict=True)]
            self.known = np.hstack([self.known, x])
            self.spec = replace(self.spec, cycles=[*self.spec.cycles, cycle])

    def finished(self) -> SmoothedSpec:
        sizes = np.ma.masked_invalid(abs(self.misses())).mean(axis=0).filled(0).clip(LEAST_MISS)
        smoothers = [
            replace(smoother.pruned(), usual_miss=own[0], growth=(own / own[0]).tolist())
            for smoother, own in zip(self.smoothers, sizes.T, strict=True)
        ]
        spec = replace(self.spec, shape=(self.spec.shape[0], self.spec.features))
        spec = replace(spec, smoothers=[*map(asdict, smoothers)])
        windows, step = spec.windows(self.training, [0] * len(self.training)), 250
        parts = (windows[self.origins[at : at + step]] for at in range(0, len(self.origins), step))
        units = torch.cat([spec.basis(torch.from_numpy(part)).unit for part in parts]).numpy()
        margins = np.nanquantile(abs(self.misses()) / units, COVERAGE, axis=(0, 1)).tolist()
        each = zip(spec.smoothers, margins, strict=True)
        return replace(spec, smoothers=[fields | {"margin": margin} for fields, margin in each])


def _as(kind: type[Kind], spec: TimelineSpec, **changes: Any) -> Kind:
    return kind(**{field.name: getattr(spec, field.name) for field in fields(spec)} | changes)


def _usual_rows(training: list[Timeline]) -> int:
    """The length of the series that a typical row is in."""
    lengths = np.array([*map(len, training)])
    return int(np.median(lengths.repeat(lengths)))


def _long_enough(
    training: list[Timeline], rows: int, wishes: Wishes, keeping: int | None = None
) -> list[Timeline]:
    """One series needs so many `rows`. Those with fewer than `keeping` count as new ones."""
    if (longest := max(map(len, training))) < rows:
        raise wishes.too_short(longest)
    return [each for each in training if len(each) >= (keeping or rows)]


def _scaled(spec: Kind, training: list[Timeline]) -> Kind:
    scales = np.array([spec.scale_from(each) for each in training])
    drifts, steps = [], []
    for each, scale in zip(training, scales, strict=True):
        z = spec.encoded(each, scale)[:, : spec.numbers].clip(-FAR, FAR)
        third = max(len(z) // 3, 1)
        drifts.append(abs(z[-third:].mean(axis=0) - z[:third].mean(axis=0)))
        steps.append(np.diff(z, axis=0, prepend=z[:1]).std(axis=0))
    drift, step = np.mean(drifts, axis=0), np.mean(steps, axis=0)
    # A trend moves the mean; a random walk's steps are small beside the range that it covers.
    return spec.with_scales(
        [each.name for each in training], scales, (drift < 0.5) & (step > 0.2), step
    )


def _describe(spec: SmoothedSpec, wishes: Wishes) -> None:
    if spec.seasons:
        log.info(f"  Seasons: {' and '.join(map(str, spec.seasons))} rows")
    elif wishes.season:
        log.info("  No season was found in the dates. If there is one, set dataset.season=ROWS.")
    if max(spec.seasons, default=0) > spec.window:
        log.warning(f"  dataset.window={spec.window} is too short to see a whole season.")
    if spec.known or spec.cycles:
        log.info(f"  Known ahead: {few(spec.known + [f'the {c}' for c in spec.cycles], 20)}")
    if logged := [name for name, knee in zip(spec.columns, spec.knees, strict=False) if knee]:
        log.info(f"  {few(logged)}: forecast on a logarithmic scale")
