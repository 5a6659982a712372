"""One RBM, as a model of how the examples are distributed."""

import copy
from collections.abc import Callable, Iterable, Iterator
from typing import Any

import torch
from torch import Tensor

from dlzoo.data.specs.spec import Spec
from dlzoo.data.splits import Data, Split
from dlzoo.evaluation.health import health, pseudo_likelihood
from dlzoo.evaluation.inference import inferring, over_rows
from dlzoo.evaluation.likelihood import Annealing
from dlzoo.evaluation.tracking import Tracker
from dlzoo.models.covariance import Covariance
from dlzoo.models.rbm import RBM
from dlzoo.ranking import Ranking
from dlzoo.rules import ContrastiveDivergence, Rule
from dlzoo.runtime.random import seeded
from dlzoo.samplers import generate, path
from dlzoo.samplers.gaps import CAREFUL, QUICK, Effort, Gaps, summed_out
from dlzoo.samplers.generate import Hold
from dlzoo.samplers.scouts import settled
from dlzoo.tasks.generative import WithLikelihood, refuse_label
from dlzoo.tasks.judging import judged
from dlzoo.tasks.reconstruct import Reconstruct
from dlzoo.tasks.task import Figures, Scores, keyed

LIKELIHOODS = ["log_likelihood", "weighted_log_likelihood", "log_likelihood_per_site"]


class Density(WithLikelihood, Reconstruct):
    """Its methods take prepared values, perhaps with NaN for some. The RBM's own take states."""

    def __init__(self, model: RBM, spec: Spec) -> None:
        super().__init__(model, spec)
        self.rbm, self.tracker = model, Tracker(model)
        # Unbounded units need far smaller steps than binary ones (Hinton 2010, section 13.2).
        self.usual_rate = 0.1 if model.visible.bounded and model.hidden.bounded else 0.001

    @property
    def ranking(self) -> Ranking:  # type: ignore[override]
        # Squared error would reward chains that do not move.
        proxy = "pseudo_likelihood_nats" if self.rbm.visible.binary else "squared_error"
        rising = ["pseudo_likelihood_nats", *LIKELIHOODS, "auc"]
        return Ranking("log_likelihood" if self.tracker.is_on else proxy, rising)

    @property
    def bottom(self) -> RBM:
        return self.rbm

    # Learning

    def pretraining_rule(self, settings: Any) -> Callable[..., Rule]:
        return ContrastiveDivergence

    def completed(self, x: Tensor) -> Tensor:
        """Drawn from the model as it is, which makes learning a stochastic EM."""
        return x if self.spec.layout is None else self._mended(x, Gaps.drawn)

    # Scoring

    def measure(self, split: Split) -> Scores:
        return super().measure(split) | self._tracked(split, QUICK)

    def final_scores(self, split: Split, name: str) -> Scores:
        scores = super().final_scores(split, name)
        has_gaps = self.spec.layout is not None and len(split)
        return scores | keyed(f"{name}/", self._tracked(split, CAREFUL)) if has_gaps else scores

    def signs(self, splits: Iterable[Split]) -> Scores:
        with torch.no_grad():
            return health(self.rbm, *(self.rbm.covariance.states(s.x.flatten(1)) for s in splits))

    @inferring()
    def baselines(self, data: Data) -> Scores:
        """The likelihood under independent units."""
        if not (self.tracker.is_on and self.spec.is_own and len(data.test)):
            return {}
        alone = Density(copy.deepcopy(self.rbm), self.spec)
        weights, alone.tracker.log_z = path.independent(alone.rbm, self.rates)
        alone.rbm.covariance = Covariance()
        alone.rbm.load_state_dict(weights)
        return keyed("baseline/", alone._tracked(data.test, QUICK))

    def report(self, data: Data) -> Scores:
        scores = super().report(data)
        if self.rbm.visible.binary and len(data.val):
            with seeded("pseudo-likelihood", device=self.rbm.weight.device):
                each = over_rows(
                    lambda x: pseudo_likelihood(self.rbm, self.visible_states(Split(x))),
                    data.val.sample(5000).x,
                )
            scores["val/pseudo_likelihood_nats"] = each.mean().item()
        return scores

    def unnormalised(self, x: Tensor, effort: Effort = CAREFUL) -> Tensor:
        """Missing values are summed out."""
        rbm, x = self.rbm, x.flatten(1)
        each = rbm.covariance.log_det() - rbm.free_energy(rbm.covariance.states(x))
        if self.spec.layout is not None and (rows := x.isnan().any(dim=1)).any():
            each[rows] = summed_out(rbm, x[rows], self.rates, effort)[0]
        return each + self.spec.log_stretch(x)

    @torch.no_grad()
    def visible_states(self, split: Split) -> Tensor:
        x = self.completed(self.spec.prepare(split.x[:]).flatten(1))
        return self.rbm.visible.state_of(self.rbm.covariance.states(x))

    @inferring()
    def judge(self, data: Data, annealing: Annealing) -> tuple[Scores, Figures]:
        if not self.rbm.has_likelihood or min(len(data.train), len(data.test)) < 2:
            return super().judge(data, annealing)
        with seeded("judging", annealing.seed, device=self.rbm.weight.device):
            return judged(self, data, annealing)

    def _tracked(self, split: Split, effort: Effort) -> Scores:
        if self.tracker.log_z is None:
            return {}
        each = over_rows(lambda x: self.unnormalised(self.spec.prepare(x), effort), split.x)
        return self.mean_likelihoods(split, each.double() - self.tracker.log_z)

    # Showing

    def figures(self, data: Data, metrics: Scores) -> Figures:
        from dlzoo.figures import logos

        yield from super().figures(data, metrics)
        yield from self.sample_figures()
        if letters := self.spec.site_letters:
            yield from logos.pages(self.rbm.weight, letters)

    # Using

    def encode(self, x: Tensor) -> Tensor:
        return self.export(x if self.spec.layout is None else self._mended(x, Gaps.mean_field))

    def export(self, x: Tensor) -> Tensor:
        return self.rbm.encode(self.rbm.covariance.states(x))

    def decode(self, code: Tensor) -> Tensor:
        return self.rbm.covariance.values(self.rbm.decode(code))

    def reconstruct(self, x: Tensor) -> Tensor:
        return self.rbm.covariance.values(self.rbm.decode(self.encode(x), self.rbm.visible.size(x)))

    def anomaly(self, x: Tensor) -> Tensor:
        return -self.unnormalised(x) if self.rbm.has_likelihood else super().anomaly(x)

    def fill(self, x: Tensor) -> Tensor:
        """The mean of each missing value, given the known ones."""
        if not self.rbm.has_likelihood:
            return self._mended(x, Gaps.mean_field)
        return summed_out(self.rbm, x, self.rates, CAREFUL)[1]

    def draws(self, count: int, steps: int) -> Tensor:
        """(count, visible) prepared values."""
        return self.rbm.covariance.values(settled(self.rbm, self.typical_starts(count), steps))

    def typical_starts(self, count: int) -> Tensor:
        """Chains that came along the training's path give each mode its share."""
        kept = self.tracker.draws(count)
        return self.starts(count) if kept is None else kept

    def holding(self, known: Tensor) -> Hold:
        return Gaps(self.rbm, known, self.rates).hold

    def chains(
        self, start: Tensor, stops: list[int], hold: Hold | None, label: Any
    ) -> Iterator[Tensor]:
        refuse_label(label)
        seen = generate.of_rbm(self.rbm, start, stops, hold or (lambda v: v), self.spec.gives_draws)
        return map(self.rbm.covariance.values, seen)

    @torch.no_grad()
    def _mended(self, x: Tensor, states_for: Callable[[Gaps], Tensor]) -> Tensor:
        if not (rows := x.isnan().any(dim=1)).any():
            return x

        def values(gappy: Tensor) -> Tensor:
            states = states_for(Gaps(self.rbm, gappy, self.rates))
            return self.rbm.covariance.values(states).where(gappy.isnan(), gappy)

        return x.index_put(
            (rows,), over_rows(values, x[rows].to(self.rbm.weight.dtype)).to(x.dtype)
        )
