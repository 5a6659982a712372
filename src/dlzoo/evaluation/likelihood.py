"""How probable a generative model finds held-out data."""

import logging
import math
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

import torch
from torch import Tensor

from dlzoo.data.splits import Data, Split
from dlzoo.errors import DlzooError
from dlzoo.evaluation import partition
from dlzoo.evaluation.inference import inferring, over_rows
from dlzoo.models.belief_net import BeliefNet
from dlzoo.models.rbm import RBM
from dlzoo.models.units import Binary, Softmax
from dlzoo.runtime.random import bernoulli, seeded

DISAGREEMENT = 1.0  # nats
CHAINS_FOR_EACH_EXAMPLE = 4  # in reverse
log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Annealing:
    """The defaults are those of Salakhutdinov & Murray 2008."""

    chains: int = 100
    steps: int = 14_500
    seed: int = 0

    def __post_init__(self) -> None:
        if self.chains < 2 or self.steps < 1:
            raise DlzooError("Annealing needs 2 chains or more, and 1 step or more.")


@inferring()
def likelihoods(model: RBM | BeliefNet, data: Data, annealing: Annealing) -> dict[str, float]:
    """log Z, and the mean log p of the test and validation splits; for a belief net, a bound."""
    rbm = model if isinstance(model, RBM) else model.top
    if isinstance(rbm.visible, Softmax) or not rbm.has_energy:
        log.info("There is no likelihood: word counts and noisy ReLUs have no one exact Z.")
        return {}
    if data.spec.units == "binary" and data.spec.prepare(data.test.x).frac().any():
        log.warning(
            "The data has values between 0 and 1, so these are not true likelihoods. "
            "Train with dataset.binarize=threshold or dataset.binarize=sampled for those."
        )
    with seeded("likelihood", annealing.seed, device=rbm.weight.device):
        results = _log_z(rbm, partial(_visible_states, model, data), data, annealing)
        name = "log_likelihood" if isinstance(model, RBM) else "log_likelihood_bound"
        for split_name, split in (("test", data.test), ("val", data.val)):
            if len(split):
                each = over_rows(lambda x: unnormalised(model, data.spec.prepare(x)), split.x)
                mean = each.double().mean().item()
                results[f"{split_name}/{name}"] = mean - results["log_z"]
                if "log_z_reverse" in results:
                    results[f"{split_name}/{name}_reverse"] = mean - results["log_z_reverse"]
    return results


def unnormalised(model: RBM | BeliefNet, x: Tensor) -> Tensor:
    """log p(x) + log Z. For a belief net, one draw of its variational lower bound:

    log p(x) ≥ E_q[log p(x | h¹) + log p(h¹ | h²) + ... + log Σ_label p(h, label) - log q(h | x)]
    """
    if isinstance(model, RBM):
        return -model.free_energy(x.flatten(1))
    states = model.wake(x)
    bound = model.label_scores(states[-1]).logsumexp(dim=1)
    for depth, layer in enumerate(model):
        below, above = states[depth : depth + 2]
        bound += layer.visible.log_probability(below, model.generative_drive(depth, above))
        bound -= layer.hidden.log_probability(above, layer.hidden_drive(below))
    return bound


def _visible_states(model: RBM | BeliefNet, data: Data, split: Split) -> Tensor:
    """What the RBM, or the belief net's top one, sees of these examples."""
    x = data.spec.prepare(split.x).flatten(1)
    if isinstance(model, RBM):
        return bernoulli(x) if isinstance(model.visible, Binary) else x
    assert split.y is not None
    return model.with_labels(model.wake(x)[-1], split.y)


def _log_z(
    rbm: RBM, states_of: Callable[[Split], Tensor], data: Data, annealing: Annealing
) -> dict[str, float]:
    if (exact := partition.exact_log_z(rbm)) is not None:
        log.info("log Z is exact: the smaller layer's states were listed.")
        return {"log_z": exact, "log_z_error": 0.0}
    chains, steps = annealing.chains, annealing.steps
    log.info(f"Annealing {chains} chains through {steps:,} steps, forward and then in reverse.")
    base = rbm.visible.drive_for(states_of(data.train.sample(10_000)).mean(dim=0))
    forward = partition.ais_log_z(rbm, base, chains, steps)
    chosen = torch.randperm(len(data.test))[: max(chains // CHAINS_FOR_EACH_EXAMPLE, 2)]
    examples = states_of(data.test[chosen])
    reverse = partition.reverse_ais_log_z(rbm, base, examples, CHAINS_FOR_EACH_EXAMPLE, steps)
    if not math.isfinite(gap := reverse.value - forward.value):
        raise DlzooError("Annealing overflowed: this RBM's Z is infinite, so it has no likelihood.")
    if abs(gap) > DISAGREEMENT:
        log.warning(
            f"Forward and reverse AIS disagree by {abs(gap):.1f} nats. The truth probably lies "
            f"between them, and forward AIS flatters. Try steps={10 * steps}."
        )
    return {
        "log_z": forward.value,
        "log_z_error": forward.error,
        "log_z_reverse": reverse.value,
        "log_z_reverse_error": reverse.error,
    }
