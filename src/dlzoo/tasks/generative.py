"""Models of how the examples themselves are distributed. Each has an RBM, alone or at its top."""

import logging
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Iterator
from os import PathLike
from pathlib import Path
from typing import Any

import numpy as np
import torch
from torch import Tensor

from dlzoo.data.readers.rows import read_rows
from dlzoo.data.specs.spec import Spec
from dlzoo.data.splits import Data, Split
from dlzoo.errors import DlzooError, unknown
from dlzoo.evaluation.health import health, pseudo_likelihood
from dlzoo.evaluation.inference import inferring, over_rows
from dlzoo.evaluation.likelihood import Annealing, log_z
from dlzoo.models.rbm import RBM
from dlzoo.ranking import Ranking
from dlzoo.rules import ContrastiveDivergence, Rule
from dlzoo.runtime.random import seeded
from dlzoo.samplers import generate
from dlzoo.samplers.generate import Hold
from dlzoo.tasks.classify import Classify
from dlzoo.tasks.reconstruct import Reconstruct
from dlzoo.tasks.sampling import sampled
from dlzoo.tasks.task import Figures, Scores, Task

log = logging.getLogger(__name__)


class Generative(Task, ABC):
    """A task whose model draws examples by Gibbs chains."""

    generates = True

    @property
    def bottom(self) -> Any:
        """The layer that holds the inputs."""
        return self.model.layers[0]

    @abstractmethod
    def chains(
        self, start: Tensor, stops: list[int], hold: Hold | None, label: Any
    ) -> Iterator[Tensor]:
        """The inputs' means after each of these numbers of steps."""

    @property
    def abilities(self) -> list[str]:
        return [*super().abilities, "sample"]

    @sampled
    def sample(
        self,
        n: int | None = None,
        steps: int = 1000,
        frames: int | None = None,
        label: Any = None,
        given: Any = None,
    ) -> np.ndarray:
        """(n, ...) means at the ends of `n` chains; with `frames`, (frames, n, ...) along them.

        Args:
            given: examples with NaN for the values to fill in. There is one chain for each, or `n`
                for a single one.
        """
        spec, units, hold = self.spec, self.bottom.visible, None
        rates = self.bottom.visible_bias.new_tensor(spec.base_rates or [0.5] * spec.inputs)
        if given is not None:
            known = _prepared_with_gaps(given, spec).to(rates.device)
            if len(known) > 1 and n not in (None, len(known)):
                raise DlzooError(
                    f"Each of the {len(known)} given examples gets one chain. Leave out n."
                )
            n, hold = n or len(known), lambda v: v.where(known.isnan(), known)
        rates = rates.expand(n or 64, -1)
        start = units.sample(units.drive_for(rates), units.size(rates))
        # A chain changes most at first.
        stops = np.geomspace(1, steps, frames).round().astype(int).tolist() if frames else [steps]
        stops[-1] = steps
        seen = np.stack([spec.as_returned(x) for x in self.chains(start, stops, hold, label)])
        return seen if frames else seen[0]


class WithLikelihood(Generative, ABC):
    """A task whose log p(x) is known but for the log Z of `rbm`."""

    likelihood_name = "log_likelihood"
    rbm: RBM

    @abstractmethod
    def unnormalised(self, x: Tensor) -> Tensor:
        """log p(x) + log Z, for prepared inputs."""

    @abstractmethod
    def visible_states(self, split: Split) -> Tensor:
        """One draw of what the RBM sees of these examples."""

    @inferring()
    def likelihoods(self, data: Data, annealing: Annealing) -> dict[str, Any]:
        spec, name = self.spec, self.likelihood_name
        if not self.rbm.has_likelihood:
            log.info("There is no likelihood: word counts and noisy ReLUs have no one exact Z.")
            return {}
        if spec.units == "binary" and spec.prepare(data.test.x).frac().any():
            log.warning(
                "The data has values between 0 and 1, so these are not true likelihoods. "
                "Train with dataset.binarize=threshold or dataset.binarize=sampled for those."
            )
        with seeded("likelihood", annealing.seed, device=self.rbm.weight.device):
            train, test = (self.visible_states(s.sample(10_000)) for s in (data.train, data.test))
            results: dict[str, Any] = log_z(self.rbm, train, test, annealing)
            for split_name, split in (("test", data.test), ("val", data.val)):
                if len(split):
                    each = over_rows(lambda x: self.unnormalised(spec.prepare(x)), split.x)
                    mean = each.double().mean().item()
                    results[f"{split_name}/{name}"] = mean - results["log_z"]
                    if "log_z_reverse" in results:
                        results[f"{split_name}/{name}_reverse"] = mean - results["log_z_reverse"]
        return results | ({"binarisation": spec.binarisation} if spec.units == "binary" else {})


class Density(WithLikelihood, Reconstruct):
    """One RBM."""

    def __init__(self, model: RBM, spec: Spec) -> None:
        super().__init__(model, spec)
        self.rbm, self.usual_rate = model, _usual_rate(model)
        # Squared error would reward chains that do not move.
        primary = "pseudo_likelihood_nats" if model.visible.binary else "squared_error"
        self.ranking = Ranking(primary, rising=["pseudo_likelihood_nats", "log_likelihood", "auc"])

    @property
    def bottom(self) -> RBM:
        return self.rbm

    def pretraining_rule(self, settings: Any) -> Callable[..., Rule]:
        return ContrastiveDivergence

    def signs(self, splits: Iterable[Split]) -> Scores:
        return health(self.rbm, *(split.x.flatten(1) for split in splits))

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

    def unnormalised(self, x: Tensor) -> Tensor:
        return -self.rbm.free_energy(x.flatten(1))

    def visible_states(self, split: Split) -> Tensor:
        return self.rbm.visible.state_of(self.spec.prepare(split.x).flatten(1))

    def chains(
        self, start: Tensor, stops: list[int], hold: Hold | None, label: Any
    ) -> Iterator[Tensor]:
        _refuse_label(label)
        return generate.of_rbm(self.rbm, start, stops, hold or (lambda v: v))

    def anomaly(self, x: Tensor) -> Tensor:
        return -self.unnormalised(x) if self.rbm.has_likelihood else super().anomaly(x)

    def figures(self, data: Data, metrics: Scores) -> Figures:
        from dlzoo.figures import samples

        yield from super().figures(data, metrics)
        if self.spec.is_image:
            title = "50 chains, after 1,000 Gibbs steps"
            yield "samples", samples.grid(self.sample(n=50), self.spec, title, 10)


class Joint(WithLikelihood, Classify):
    """The 2006 belief net, a model of examples and their labels together."""

    likelihood_name = "log_likelihood_bound"
    ranking = Ranking(
        "error", [*Classify.ranking.rising, "pseudo_likelihood_nats", likelihood_name]
    )

    def __init__(self, model: Any, spec: Spec) -> None:
        super().__init__(model, spec)
        self.rbm = model.top

    @inferring()
    def signs(self, splits: Iterable[Split]) -> Scores:
        seen = (self.model.top_inputs(split.x, split.y) for split in splits)
        return health(self.rbm, *seen)

    def unnormalised(self, x: Tensor) -> Tensor:
        return self.model.variational_bound(x)

    def visible_states(self, split: Split) -> Tensor:
        return self.model.with_labels(self.model.wake(self.spec.prepare(split.x))[-1], split.y)

    def chains(
        self, start: Tensor, stops: list[int], hold: Hold | None, label: Any
    ) -> Iterator[Tensor]:
        labels = None if label is None else _class_numbers(label, self.spec, start)
        return generate.of_belief_net(self.model, start, stops, hold, labels)

    def figures(self, data: Data, metrics: Scores) -> Figures:
        from dlzoo.figures import samples

        yield from super().figures(data, metrics)
        if self.spec.is_image:
            classes = (self.spec.classes or [])[:10]
            images = self.sample(n=10 * len(classes), label=classes)
            title = "One row for each class, after 1,000 steps"
            yield "samples", samples.grid(images, self.spec, title, 10)


class PretrainedStack(Generative, Reconstruct):
    """A stack of RBMs, as greedy pretraining left it."""

    def chains(
        self, start: Tensor, stops: list[int], hold: Hold | None, label: Any
    ) -> Iterator[Tensor]:
        _refuse_label(label)
        return generate.of_stack(list(self.model.layers), start, stops, hold)


def _usual_rate(rbm: RBM) -> float:
    """Unbounded units need far smaller steps than binary ones (Hinton 2010, section 13.2)."""
    return 0.1 if rbm.visible.bounded and rbm.hidden.bounded else 0.001


def _refuse_label(label: Any) -> None:
    if label is not None:
        raise DlzooError("An RBM knows no classes. For label, train model=dbn trainer=up_down.")


def _class_numbers(label: Any, spec: Spec, chains: Tensor) -> Tensor:
    """One label for all chains, or several that share them out in turn."""
    names, count = [str(name) for name in spec.classes or ()], len(chains)
    wanted = [str(one) for one in np.atleast_1d(label)]
    if strange := [name for name in wanted if name not in names]:
        raise unknown("label", strange[0], names)
    numbers = [names.index(wanted[n * len(wanted) // count]) for n in range(count)]
    return torch.tensor(numbers, device=chains.device)


def _prepared_with_gaps(given: Any, spec: Spec) -> Tensor:
    if spec.units == "softmax":
        raise DlzooError("Word counts depend on their total, so they can't be filled in.")
    if getattr(spec, "named", False) or getattr(spec, "gappy", None):
        raise DlzooError("Filling in is for runs on images or whole arrays, not on tables.")
    if isinstance(given, str | PathLike):
        given = np.concatenate([*read_rows(Path(given), spec.inputs, True, spec.reading(names=()))])
    values = np.ma.filled(np.ma.asanyarray(given).astype(np.float32), np.nan)
    gaps = torch.from_numpy(np.isnan(values))
    if not gaps.any():
        raise DlzooError("Nothing is missing from the given examples. Mark what to fill with NaN.")
    prepared = spec.prepare(spec.store(np.where(gaps, 0, values))).flatten(1)
    return prepared.masked_fill(gaps.reshape(prepared.shape), torch.nan)
