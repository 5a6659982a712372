"""An RBM's log Z, with every check that can be made of it."""

import logging
import math
from dataclasses import dataclass

import numpy as np
import torch
from torch import Tensor

from dlzoo.errors import DlzooError
from dlzoo.evaluation import modes, partition
from dlzoo.models.rbm import RBM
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
