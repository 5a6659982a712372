"""An RBM's partition function Z: exactly where a layer is small, else by annealing."""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import accumulate
from operator import mul

import numpy as np
import torch
from torch import Tensor

from dlzoo.models.rbm import RBM
from dlzoo.models.units import Units
from dlzoo.runtime.subnormals import flushing_subnormals
from dlzoo.samplers.annealing import Base, anneal, schedule
from dlzoo.samplers.scouts import log_mass

MOST_STATES = 2**20
STATES_AT_ONCE = 2**12


@dataclass(frozen=True)
class Estimate:
    """A log Z, and its standard error, in nats."""

    value: float
    error: float

    @property
    def least(self) -> float:
        return self.value - 3 * self.error

    @property
    def most(self) -> float:
        return self.value + math.log1p(3 * self.error)


@torch.no_grad()
@flushing_subnormals()
def exact_log_z(rbm: RBM, most: int | None = None) -> float | None:
    """By listing the states of the layer that has fewer, if that has no more than `most`."""
    most = MOST_STATES if most is None else most
    layers = [
        (rbm.visible, rbm.visible_bias, rbm.hidden, rbm.hidden_drive),
        (rbm.hidden, rbm.hidden_bias, rbm.visible, rbm.visible_drive),
    ]
    for units, bias, others, drive_of in sorted(layers, key=lambda layer: len(layer[1])):
        if len(bias) > most:  # each unit adds a state or more
            continue
        values = _values(units, len(bias), most)
        if values is not None:
            parts = [
                (states @ bias + others.log_partition(drive_of(states))).double().logsumexp(dim=0)
                for states in _all_states([each.to(bias) for each in values])
            ]
            return torch.stack(parts).logsumexp(dim=0).item()
    return None


@dataclass(frozen=True)
class WeightedDraws:
    """Where annealed chains ended. The mean of their weights in any region estimates its mass."""

    states: Tensor
    log_weights: Tensor

    def log_z(self, within: Tensor | None = None) -> Estimate:
        """Of all states, or of the region that holds the chains that are marked `within`."""
        log_weights = self.log_weights
        if within is not None:
            if not within.any():
                return Estimate(-math.inf, 0.0)
            log_weights = log_weights.where(within, -math.inf)
        chains = len(log_weights)
        value = log_weights.logsumexp(dim=0).item() - math.log(chains)
        return Estimate(value, (log_weights - value).exp().std().item() / math.sqrt(chains))


def ais(rbm: RBM, bases: Base, chains: int, steps: int) -> list[WeightedDraws]:
    """One run from each row of `bases` (Salakhutdinov & Murray 2008).

    Chains that miss some of the RBM's mass make Z too small, and so the likelihood too good.
    """
    base = Base(*(drives.repeat_interleave(chains, dim=0) for drives in bases))
    ends, log_ratios = anneal(rbm, base, rbm.visible.sample(base.visible), schedule(steps))
    log_weights = log_ratios + base.log_z(rbm)
    return list(map(WeightedDraws, ends.split(chains), log_weights.split(chains)))


def combined(rbm: RBM, centres: Tensor, runs: list[WeightedDraws]) -> Estimate:
    """One log Z from runs of AIS that may each have seen other modes, or the same ones.

    Each row of `centres` is a visible drive, and its region holds the states that it makes likelier
    than the others do. So no state counts twice. The first run measures every region, except where
    another proves that it has found too little.
    """
    regions = [_region(rbm, centres, run.states) for run in runs]
    first = runs[0]
    unseen = first.log_z().value + math.log(3 / len(first.states))  # what it may miss by chance
    trusted = []
    for region in range(len(centres)):
        masses = [run.log_z(own == region) for run, own in zip(runs, regions, strict=True)]
        claims = [np.logaddexp(masses[0].most, unseen), *(mass.least for mass in masses[1:])]
        trusted.append(int(np.argmax(claims)))
    counted = [regions[0].new_tensor(trusted)[own] == n for n, own in enumerate(regions)]
    parts = [run.log_z(own) for run, own in zip(runs, counted, strict=True)]
    value = float(np.logaddexp.reduce([part.value for part in parts]))
    return Estimate(value, math.hypot(*(math.exp(p.value - value) * p.error for p in parts)))


def least_log_z(rbm: RBM, modes: Tensor, states: Tensor) -> float:
    """What log Z can't be below: the mass of any one mode, or of all these states together."""
    least = log_mass(rbm, modes).max().item()
    if not rbm.visible.discrete:
        return least
    return max(least, (-rbm.free_energy(states.unique(dim=0))).double().logsumexp(dim=0).item())


def _region(rbm: RBM, centres: Tensor, v: Tensor) -> Tensor:
    return (v @ centres.t() - rbm.visible.log_partition(centres)).argmax(dim=1)


def reverse_ais_log_z(rbm: RBM, base: Base, v: Tensor, each: int, steps: int) -> Estimate:
    """Annealing back from examples v, `each` times (Burda, Grosse & Salakhutdinov 2015).

    That gives each example a log p(v) that tends to be too low. This is the log Z that gives them
    the same mean, so it tends to be too high.
    """
    _, log_weights = anneal(rbm, base, v.repeat_interleave(each, dim=0), schedule(steps)[::-1])
    log_ratios = log_weights.view(len(v), each).logsumexp(dim=1) - math.log(each)
    error = log_ratios.std().item() / math.sqrt(len(v)) if len(v) > 1 else 0.0
    return Estimate(base.log_z(rbm).item() - log_ratios.mean().item(), error)


def _values(units: Units, count: int, most: int) -> list[Tensor] | None:
    """Each variable's (values, width) states, if all together make no more than `most`."""
    values: list[Tensor] = []
    for kind, width in units.variables(count):
        if (own := kind.values(width)) is None or math.prod(map(len, values)) * len(own) > most:
            return None
        values.append(own)
    return values


def _all_states(values: list[Tensor]) -> Iterator[Tensor]:
    """Count through them, with one digit for each variable."""
    *places, total = accumulate(map(len, values), mul, initial=1)
    for numbers in torch.arange(total, device=values[0].device).split(STATES_AT_ONCE):
        digits = zip(values, places, strict=True)
        yield torch.cat([own[numbers // place % len(own)] for own, place in digits], dim=1)
