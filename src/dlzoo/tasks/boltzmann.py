"""What a deep Boltzmann machine learns: its data's distribution, and any targets."""

from collections.abc import Iterator
from typing import Any

import torch
import torch.nn.functional as F
from torch import Tensor

from dlzoo.data.specs.spec import Spec
from dlzoo.data.splits import Data, Split
from dlzoo.evaluation.inference import inferring, over_rows
from dlzoo.evaluation.likelihood import Annealing
from dlzoo.ranking import Ranking
from dlzoo.runtime.random import seeded
from dlzoo.samplers import generate
from dlzoo.samplers.generate import Hold
from dlzoo.tasks.classify import Classify
from dlzoo.tasks.generative import WithLikelihood, refuse_label
from dlzoo.tasks.reconstruct import Reconstruct
from dlzoo.tasks.regress import Regress
from dlzoo.tasks.task import Figures, Task

BOUND = "log_likelihood_bound"
STEPS_FOR_BOUND = 50  # of mean field
EXAMPLES_WEIGHED, DRAWS = 1000, 200


class Boltzmann(WithLikelihood):
    likelihood_name = BOUND

    @property
    def bottom(self) -> Any:
        return self.model.pairs()[0]

    def unnormalised(self, x: Tensor) -> Tensor:
        return self.model.variational_bound(x, STEPS_FOR_BOUND)

    def visible_states(self, split: Split) -> Tensor:
        """Of the odd layers. Annealing runs on those, with the even ones summed out."""
        means = over_rows(lambda x: self._odd_means(self.spec.prepare(x)), split.x)
        return self.rbm.visible.state_of(means)

    @inferring()
    def likelihoods(self, data: Data, annealing: Annealing) -> dict[str, Any]:
        self.rbm = self.model.as_rbm(first=1)
        results = super().likelihoods(data, annealing)
        x = self.spec.prepare(data.test.sample(EXAMPLES_WEIGHED).x)
        with seeded("slack", annealing.seed, device=x.device):
            return results | {"test/bound_slack": over_rows(self.slack, x).mean().item()}

    def slack(self, x: Tensor) -> Tensor:
        """log p(v) less its bound, by importance sampling of the odd layers. It errs low."""
        dbm, rbm, v = self.model, self.model.as_rbm(first=1), x.flatten(1)
        means, width = self._odd_means(v).clamp(1e-6, 1 - 1e-6), v.shape[1]
        drive, log_weights = means.logit(), []
        for _ in range(DRAWS):
            odd = rbm.visible.state_of(means)
            on_v, on_others = rbm.hidden_drive(odd).tensor_split([width], dim=1)
            of_v = (v * on_v).sum(dim=1) - dbm.visible.own_energy(v)
            log_p = odd @ rbm.visible_bias + of_v + F.softplus(on_others).sum(dim=1)
            log_weights.append(log_p - rbm.visible.log_probability(odd, drive))
        mean_weight = (torch.stack(log_weights).logsumexp(dim=0)) - x.new_tensor(DRAWS).log()
        return mean_weight - self.unnormalised(x)

    def chains(
        self, start: Tensor, stops: list[int], hold: Hold | None, label: Any
    ) -> Iterator[Tensor]:
        refuse_label(label)
        rbm, width = self.model.as_rbm(), start.shape[1]

        def hold_inputs(even: Tensor) -> Tensor:
            return torch.cat([hold(even[:, :width]), even[:, width:]], dim=1) if hold else even

        first, _ = rbm.joined(self.model.mean_field(hold(start) if hold else start))
        return (even[:, :width] for even in generate.of_rbm(rbm, first, stops, hold_inputs))

    @property
    def abilities(self) -> list[str]:
        return list(
            dict.fromkeys([*super().abilities, *(["fill"] if self.spec.can_be_filled else [])])
        )

    def fill(self, x: Tensor) -> Tensor:
        return Reconstruct(self.model, self.spec).fill(x)

    def figures(self, data: Data, metrics: dict[str, float]) -> Figures:
        yield from super().figures(data, metrics)
        yield from self.sample_figures()

    def _odd_means(self, x: Tensor) -> Tensor:
        return torch.cat(self.model.mean_field(x, STEPS_FOR_BOUND)[1::2], dim=1)


class DeepDensity(Boltzmann, Reconstruct):
    ranking = Ranking("squared_error", rising=[BOUND, "auc"])

    def anomaly(self, x: Tensor) -> Tensor:
        return -self.unnormalised(x)


class DeepClassify(Boltzmann, Classify):
    ranking = Ranking("error", rising=[*Classify.ranking.rising, BOUND])


class DeepRegress(Boltzmann, Regress):
    ranking = Ranking("squared_error", rising=[BOUND])


def boltzmann_task(model: Any, spec: Spec) -> Task:
    if not spec.outputs:
        return DeepDensity(model, spec)
    return (DeepClassify if spec.classes else DeepRegress)(model, spec)
