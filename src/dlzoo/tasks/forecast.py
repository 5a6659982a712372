"""The next values of a time series."""

import math
from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np
import torch
from torch import Tensor, nn

from dlzoo.data.specs.forecasting import Basis, SeriesSpec
from dlzoo.data.specs.smoothed import COVERAGE
from dlzoo.data.splits import Data, Split
from dlzoo.evaluation.inference import over_rows
from dlzoo.ranking import OF_CLASS, Ranking
from dlzoo.tasks.task import Figures, Scores, Task

WEIGHTS = (0, 0.25, 0.5, 0.75, 1)  # that the network's correction may get
DOUBT = 2  # standard errors by which it must help on validation data, which also picks the epoch
FEWEST_TO_JUDGE = 8  # validation examples; fewer have no standard error to speak of
TRAINING_COUNTS_AS = 30  # validation examples, in an interval's width


class Outcome(NamedTuple):
    """The tensors are (examples, horizon, targets), and `y` is NaN where it is missing."""

    outputs: Tensor
    y: Tensor
    basis: Basis


class Forecast(Task):
    spec: SeriesSpec

    def __init__(self, model: Any, spec: SeriesSpec) -> None:
        super().__init__(model, spec)
        # The median is the forecast of least absolute error, and the mean of least squared error.
        self.power = 1 if spec.statistic == "median" else 2
        self.ranking = Ranking("mae" if self.power == 1 else "rmse", rising=[])
        self.has_intervals = hasattr(model, "margins")
        if spec.targets > 1 or spec.group:  # or the largest series would decide alone
            self.stopping_key = "val/standardised_miss"

    @property
    def margins(self) -> Tensor | None:
        return self.model.margins if self.has_intervals else None

    @classmethod
    def equip(cls, model: nn.Module, spec: SeriesSpec) -> None:
        if spec.first_margins:
            model.register_buffer("margins", torch.tensor(spec.first_margins))
            model.register_buffer("network_weight", torch.ones(spec.targets))
            model.register_forward_hook(_weighted)

    def loss(self, x: Tensor, y: Tensor, label_smoothing: float = 0) -> Tensor:
        misses = (self.model(x) - y.nan_to_num()).abs() * ~y.isnan()
        return (misses if self.power == 1 else misses.square()).mean()

    def calibrate(self, held_out: Split) -> None:
        if not self.has_intervals:
            return
        self.model.eval().network_weight.fill_(1)
        outputs, y, basis = self.outcome(held_out)
        misses = torch.stack([(basis.at(w * outputs) - basis.at(y)).abs() for w in WEIGHTS])
        for target, first_margin in enumerate(self.spec.first_margins):
            best = self._best_weight(misses[..., target] ** self.power)
            in_units = (misses[best] / basis.unit)[..., target]
            self.model.network_weight[target] = WEIGHTS[best]
            self.model.margins[target] = self._margin(in_units[~in_units.isnan()], first_margin)

    def _best_weight(self, costs: Tensor) -> int:
        """From (weights, examples, horizon) costs. Overlapping forecasts are not independent."""
        if costs.shape[1] < FEWEST_TO_JUDGE:
            return 0
        gains = (costs[:1] - costs).nansum(dim=2)
        error = gains.std(dim=1, correction=0) * math.sqrt(self.spec.horizon / gains.shape[1])
        return int((gains.mean(dim=1) - DOUBT * error).nan_to_num().argmax())

    def _margin(self, misses: Tensor, of_training: float) -> float:
        """Split conformal prediction, which leans on training's misses where these are few."""
        if not (count := len(misses)):
            return of_training
        conformal = misses.kthvalue(min(math.ceil(COVERAGE * (count + 1)), count)).values.item()
        share = count / (count + TRAINING_COUNTS_AS * self.spec.horizon)
        return share * conformal + (1 - share) * of_training

    def outcome(self, split: Split) -> Outcome:
        def each(x: Tensor) -> Tensor:
            basis, outputs = self.spec.basis(x), self.model(self.spec.prepare(x))
            return torch.stack([outputs.view_as(basis.unit).double(), *basis], dim=1)

        assert split.y is not None
        outputs, *basis = over_rows(each, split.x).unbind(1)
        return Outcome(outputs, split.y.view_as(outputs).double(), Basis(*basis))

    def in_own_units(self, outcome: Outcome) -> dict[str, Tensor]:
        """The actual values, the forecasts, and the ends of their intervals."""
        outputs, y, basis = outcome
        # A value may lie below the floor, though no forecast does.
        actual = basis._replace(floor=basis.floor.new_full((), -math.inf))
        values = {"actual": self.spec.as_written(actual.at(y), actual)}
        return values | self.spec.with_intervals(outputs, basis, self.margins)

    def measure(self, split: Split) -> Scores:
        outputs, y, basis = outcome = self.outcome(split)
        values = self.in_own_units(outcome)
        scores = self._errors(values["prediction"] - values["actual"])
        if self.has_intervals:
            scores["coverage"] = _covered(values).nanmean().item()
        if self.stopping_key:
            costs = (basis.at(outputs) - basis.anchor - y * basis.unit).abs() ** self.power
            scores["standardised_miss"] = costs.nanmean().item() ** (1 / self.power)
        return scores

    def final_scores(self, split: Split, name: str) -> Scores:
        scores = super().final_scores(split, name)
        if name == "test" and len(split) and self.spec.value_names:
            values = self.in_own_units(self.outcome(split))
            misses = (values["prediction"] - values["actual"]).unbind(2)
            for target, own in zip(self.spec.value_names, misses, strict=True):
                scores |= {f"test/{k}{OF_CLASS}{target}": v for k, v in self._errors(own).items()}
        return scores

    def baselines(self, data: Data) -> Scores:
        if not len(data.test):
            return {}
        outcome = self.outcome(data.test)
        actual, metric = self.in_own_units(outcome)["actual"], self.ranking.primary
        scores = {
            f"baseline/{start}{metric}": self._errors(forecast - actual)[metric]
            for start, forecast in self.simple_forecasts(data.test, outcome.basis).items()
        }
        is_zero = (actual.abs() < 1e-5 * outcome.basis.spread)[~actual.isnan()]
        if (zero_share := is_zero.double().mean().item()) > 0.5:
            scores["test/zero_share"] = zero_share
        if self.has_intervals:
            scores["network_weight"] = self.model.network_weight.mean().item()
        return scores

    def simple_forecasts(self, split: Split, basis: Basis) -> dict[str, Tensor]:
        """In the file's own units."""

        def stacked(x: Tensor) -> Tensor:
            return torch.stack(torch.broadcast_tensors(*self.spec.simple_forecasts(x).values()), 1)

        names, forecasts = self.spec.simple_forecasts(split.x[:1]), over_rows(stacked, split.x)
        each = zip(names, forecasts.unbind(1), strict=True)
        return {name: self.spec.as_written(z, basis) for name, z in each}

    def tables(self, data: Data) -> Iterator[tuple[str, dict[str, Any]]]:
        if not (self.spec.group and len(data.test)):
            return
        outcome, metric, rows = self.outcome(data.test), self.ranking.primary, []
        values, simple = self.in_own_units(outcome), self.simple_forecasts(data.test, outcome.basis)
        for name, own in examples_by_series(data.test).items():
            some = {key: each[own] for key, each in values.items()}
            row = {self.spec.group: name} | self._errors(some["prediction"] - some["actual"])
            row["coverage"] = _covered(some).nanmean().item()
            for start, forecast in simple.items():
                errors = self._errors(forecast[own] - some["actual"])
                row[f"baseline/{start}{metric}"] = errors[metric]
            rows.append(row)
        yield "series", {key: np.array([row[key] for row in rows]) for key in rows[0]}

    def figures(self, data: Data, metrics: Scores) -> Figures:
        from dlzoo.figures import series

        if not len(data.test):
            return
        assert data.test_times is not None
        outcome, metric = self.outcome(data.test), self.ranking.primary
        values, simple = self.in_own_units(outcome), self.simple_forecasts(data.test, outcome.basis)
        simple.pop("smoothing_", None)
        rival = min(simple, key=lambda start: metrics[f"baseline/{start}{metric}"])
        values["rival"] = simple[rival].expand_as(values["actual"])
        drawn = {name: each.cpu().numpy() for name, each in values.items()}
        errors = metrics[f"test/{metric}"], metrics[f"baseline/{rival}{metric}"]
        labels = series.labels(rival, metric, *errors)
        stretches = examples_by_series(data.test)
        yield "forecast", series.forecasts(drawn, data.test_times, stretches, self.spec, labels)

    def columns(self, run: Any, examples: Any) -> dict[str, np.ndarray]:
        device = next(self.model.parameters()).device
        x = self.spec.store(examples).to(device)
        outputs, _, basis = self.outcome(Split(x, x.new_zeros(len(x), self.spec.values or 1)))
        ends = self.spec.with_intervals(outputs, basis, self.margins)
        names = [f"_{name}" for name in self.spec.value_names or ()] or [""]
        return {
            f"{heading}{name}": values[..., target].flatten().cpu().numpy()
            for target, name in enumerate(names)
            for heading, values in ends.items()
        }

    def _errors(self, misses: Tensor) -> Scores:
        mae = {"mae": misses.abs().nanmean().item()}
        return mae if self.power == 1 else {"rmse": misses.square().nanmean().sqrt().item()} | mae


def examples_by_series(split: Split) -> dict[str, slice]:
    x: Any = split.x
    return x.source.by_series(x.rows)


def _covered(values: dict[str, Tensor]) -> Tensor:
    """1 or 0, or NaN with no actual value. That went through float32, hence the slack."""
    actual, low, high = values["actual"], values["low"], values["high"]
    slack = 1e-6 * actual.nan_to_num().abs().mean() if (low == high).any() else 0
    slack = slack + 1e-6 * (high - low)
    return ((low - slack <= actual) & (actual <= high + slack)) + 0 * actual


def _weighted(model: Any, inputs: Any, outputs: Tensor) -> Tensor:
    """The network learns the whole correction, and a forecast takes what has proved useful."""
    if model.training:
        return outputs
    return (outputs.unflatten(1, (-1, len(model.network_weight))) * model.network_weight).flatten(1)
