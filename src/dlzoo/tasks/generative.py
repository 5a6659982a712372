"""Models of how the examples themselves are distributed. Each has an RBM, alone or at its top."""

import logging
from abc import ABC, abstractmethod
from collections.abc import Iterable, Iterator
from typing import Any

import numpy as np
import torch
from torch import Tensor

from dlzoo.data.specs.spec import Spec
from dlzoo.data.splits import Data, Split
from dlzoo.errors import DlzooError, unknown
from dlzoo.evaluation.health import health
from dlzoo.evaluation.inference import inferring, over_rows
from dlzoo.evaluation.likelihood import Annealing, log_z
from dlzoo.models.rbm import RBM
from dlzoo.ranking import Ranking
from dlzoo.runtime.random import seeded
from dlzoo.samplers import generate
from dlzoo.samplers.generate import Hold
from dlzoo.tasks.classify import Classify
from dlzoo.tasks.reconstruct import Reconstruct
from dlzoo.tasks.sampling import sampled
from dlzoo.tasks.task import Figures, Scores, Task, keyed, means_over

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
    def rates(self) -> Tensor:
        """(inputs,) the mean prepared training example."""
        return self.bottom.visible_bias.new_tensor(self.spec.base_rates or [0.5] * self.spec.inputs)

    def starts(self, count: int) -> Tensor:
        """Independent draws at those rates."""
        units, rates = self.bottom.visible, self.rates.expand(count, -1)
        return units.sample(units.drive_for(rates), units.size(rates))

    def typical_starts(self, count: int) -> Tensor:
        """The best states that are known for chains to begin at."""
        return self.starts(count)

    def holding(self, known: Tensor) -> Hold:
        """What puts these values back into the chains' states, but for their NaNs."""
        return lambda v: v.where(known.isnan(), known)

    @property
    def abilities(self) -> list[str]:
        return [*super().abilities, "sample"]

    def sample_figures(self) -> Figures:
        from dlzoo.figures import samples

        if self.spec.is_image:
            title = "50 chains, after 1,000 Gibbs steps"
            yield "samples", samples.grid(self.sample(n=50), self.spec, title, 10)

    @sampled
    def sample(
        self,
        n: int | None = None,
        steps: int = 1000,
        frames: int | None = None,
        label: Any = None,
        given: Any = None,
    ) -> np.ndarray:
        """(n, ...) ends of `n` chains; with `frames`, (frames, n, ...) along them.

        An RBM's rows and sequences are true draws. Images are means, which are less noisy.

        Args:
            given: examples with NaN for the values to fill in. There is one chain for each, or `n`
                for a single one.
        """
        spec, hold = self.spec, None
        if given is not None:
            known = _with_gaps(given, spec).to(self.rates.device)
            if len(known) > 1 and n not in (None, len(known)):
                raise DlzooError(
                    f"Each of the {len(known)} given examples gets one chain. Leave out n."
                )
            n, hold = n or len(known), self.holding(known)
        # Frames show the chains from their very start.
        start = (self.starts if frames or hold else self.typical_starts)(n or 64)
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

    def mean_likelihoods(self, split: Split, each: Tensor) -> Scores:
        """From each example's log p."""
        scores, name = means_over(split, **{self.likelihood_name: each}), self.likelihood_name
        if letters := self.spec.site_letters:
            scores[f"{name}_per_site"] = scores[name] * len(letters) / self.spec.inputs
        return scores

    @inferring()
    def likelihoods(self, data: Data, annealing: Annealing) -> dict[str, Any]:
        spec, name = self.spec, self.likelihood_name
        if not self.rbm.has_likelihood:
            log.info("There is no likelihood: word counts and noisy ReLUs have no one exact Z.")
            return {}
        if spec.units == "binary" and spec.prepare(data.test.x).nan_to_num().frac().any():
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
                    means = self.mean_likelihoods(split, each.double() - results["log_z"])
                    results |= keyed(f"{split_name}/", means)
                    if "log_z_reverse" in results:
                        reverse = each.double().mean().item() - results["log_z_reverse"]
                        results[f"{split_name}/{name}_reverse"] = reverse
        return results | ({"binarisation": spec.binarisation} if spec.units == "binary" else {})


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
        refuse_label(label)
        return generate.of_stack(list(self.model.layers), start, stops, hold)


def _with_gaps(given: Any, spec: Spec) -> Tensor:
    if spec.units == "softmax":
        raise DlzooError("Word counts depend on their total, so they can't be filled in.")
    if not (known := spec.given(given)).isnan().any():
        raise DlzooError("Nothing is missing from the given examples. Mark what to fill with NaN.")
    return known


def refuse_label(label: Any) -> None:
    if label is not None:
        raise DlzooError(
            "This model draws without classes. For label, train model=dbn trainer=up_down."
        )


def _class_numbers(label: Any, spec: Spec, chains: Tensor) -> Tensor:
    """One label for all chains, or several that share them out in turn."""
    names, count = [str(name) for name in spec.classes or ()], len(chains)
    wanted = [str(one) for one in np.atleast_1d(label)]
    if strange := [name for name in wanted if name not in names]:
        raise unknown("label", strange[0], names)
    numbers = [names.index(wanted[n * len(wanted) // count]) for n in range(count)]
    return torch.tensor(numbers, device=chains.device)
