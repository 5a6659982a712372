"""How probable a generative model finds held-out data."""

import logging
import math
from dataclasses import dataclass

import numpy as np
import torch
from torch import Tensor

from dlzoo.data.splits import Data, Split
from dlzoo.errors import DlzooError
from dlzoo.evaluation import modes, partition
from dlzoo.evaluation.inference import inferring, over_rows
from dlzoo.models.belief_net import BeliefNet
from dlzoo.models.rbm import RBM
from dlzoo.models.units import Binary
from dlzoo.runtime.random import bernoulli, seeded
from dlzoo.samplers.annealing import Base

DISAGREEMENT = 1.0  # nats
CHAINS_FOR_EACH_EXAMPLE = 4  # in reverse
MODES_ANNEALED, EXAMPLES_SEARCHED = 8, 200
SHARE_OF_CHAINS = 0.12  # that each further run of AIS has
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
    if not rbm.has_likelihood:
        log.info("There is no likelihood: word counts and noisy ReLUs have no one exact Z.")
        return {}
    if data.spec.units == "binary" and data.spec.prepare(data.test.x).frac().any():
        log.warning(
            "The data has values between 0 and 1, so these are not true likelihoods. "
            "Train with dataset.binarize=threshold or dataset.binarize=sampled for those."
        )
    with seeded("likelihood", annealing.seed, device=rbm.weight.device):
        train, test = (
            _visible_states(model, data, split.sample(10_000)) for split in (data.train, data.test)
        )
        results = log_z(rbm, train, test, annealing)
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


def log_z(rbm: RBM, train: Tensor, test: Tensor, annealing: Annealing) -> dict[str, float]:
    """log Z and the checks on it, given some visible states from training and from test data."""
    if (exact := partition.exact_log_z(rbm)) is not None:
        log.info("log Z is exact: the smaller layer's states were listed.")
        return {"log_z": exact, "log_z_error": 0.0}
    chains, steps = annealing.chains, annealing.steps
    log.info(f"Annealing {chains} chains through {steps:,} steps, forward and then in reverse.")
    base = Base.at_means(rbm, *(x.mean(dim=0, keepdim=True) for x in (train, rbm.encode(train))))
    [near_data] = partition.ais(rbm, base, chains, steps)
    examples = test[torch.randperm(len(test))[: max(chains // CHAINS_FOR_EACH_EXAMPLE, 2)]]
    reverse = partition.reverse_ais_log_z(rbm, base, examples, CHAINS_FOR_EACH_EXAMPLE, steps)
    forward = near_data.log_z()
    if not math.isfinite(reverse.value - forward.value):
        raise DlzooError("Annealing overflowed: this RBM's Z is infinite, so it has no likelihood.")

    log.info("Searching for modes that those chains have missed.")
    whole, least = _with_missed_modes(rbm, base, near_data, torch.cat([train, test]), annealing)
    value = max(whole.value, least, forward.value)
    missed = value - forward.value
    # Reverse AIS starts at the data too, so it lacks the same part of Z.
    lacking = value + math.log(-math.expm1(-missed)) if missed else -math.inf
    reverse_value = max(float(np.logaddexp(reverse.value, lacking)), least)
    _warn(missed, abs(reverse_value - value), steps)
    return {
        "log_z": value,
        "log_z_error": whole.error,
        "log_z_missed": missed,
        "log_z_reverse": reverse_value,
        "log_z_reverse_error": reverse.error,
    }


def _warn(missed: float, gap: float, steps: int) -> None:
    if missed > DISAGREEMENT:
        log.warning(
            f"The search found modes that add {missed:.1f} nats to log Z. They are counted. "
            "To prevent such modes, train with persistent chains and scouts."
        )
    if gap > DISAGREEMENT:
        log.warning(
            f"Forward and reverse AIS disagree by {gap:.1f} nats. The truth probably lies "
            f"between them. Try steps={10 * steps}."
        )


def _with_missed_modes(
    rbm: RBM, base: Base, near_data: partition.WeightedDraws, known: Tensor, annealing: Annealing
) -> tuple[partition.Estimate, float]:
    """log Z by AIS from the data's rates, even odds and each heavy mode; and a floor under it."""
    chains, steps = max(round(SHARE_OF_CHAINS * annealing.chains), 2), annealing.steps
    even = Base.even(rbm)
    [from_even] = partition.ais(rbm, even, chains, steps)
    visited = torch.cat([modes.visited(rbm), from_even.states, known[:EXAMPLES_SEARCHED]])
    found = modes.heaviest(rbm, visited, MODES_ANNEALED)
    at_modes = Base.at_means(rbm, v := rbm.visible.mean(found), rbm.encode(v))
    runs = [near_data, from_even, *partition.ais(rbm, at_modes, chains, steps)]
    whole = partition.combined(rbm, torch.cat([base.visible, even.visible, at_modes.visible]), runs)
    known = torch.cat([known, visited, *(run.states for run in runs)])
    return whole, partition.least_log_z(rbm, found, known)
