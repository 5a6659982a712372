"""Carrying chains from one RBM to another, along the models that training passed through.

As in Béreux et al. 2025, those models take the place of temperatures. Departure: the chains are
reweighted and resampled from each model to the next, where the paper swaps them.
"""

import copy
import math

import torch
from torch import Tensor

from dlzoo.models.rbm import RBM
from dlzoo.samplers.jumps import jumped
from dlzoo.samplers.scouts import settled

Weights = dict[str, Tensor]
NAMES = ("weight", "visible_bias", "hidden_bias")
GIBBS_STEPS = 4  # at each rung
RUNG_COST = GIBBS_STEPS + 4  # in such steps, with its free energies in float32


def weights_of(rbm: RBM) -> Weights:
    return {name: getattr(rbm, name).detach().clone() for name in NAMES}


def between(start: Weights, end: Weights, share: float) -> Weights:
    return {name: start[name].lerp(end[name], share) for name in NAMES}


@torch.no_grad()
def independent(rbm: RBM, rates: Tensor) -> tuple[Weights, float]:
    """Where every path starts: independent units with these visible means, and their log Z."""
    a, b = rbm.visible.drive_for(rates[None]), torch.zeros_like(rbm.hidden_bias[None])
    log_z = rbm.visible.log_partition(a) + rbm.hidden.log_partition(b)
    weights = dict(zip(NAMES, (torch.zeros_like(rbm.weight), a[0], b[0]), strict=True))
    return weights, log_z.item()


@torch.no_grad()
def distance(rbm: RBM, v: Tensor, start: Weights, end: Weights) -> float:
    """The standard deviation of the change in free energy, over draws v under `start`."""
    model, v = copy.deepcopy(rbm), v.to(rbm.weight.dtype)
    change = _with(start, model).free_energy(v) - _with(end, model).free_energy(v)
    return change.std().nan_to_num().item()


@torch.no_grad()
def carried(
    rbm: RBM, v: Tensor, start: Weights, end: Weights, rungs: int, examples: Tensor | None = None
) -> tuple[Tensor, float]:
    """From draws v under `start`: draws under `end`, and log Z(end) - log Z(start).

    The rungs are models on the straight line between the two. From each to the next,
    Z' / Z = E[exp(F(v) - F'(v))], and those same weights make the draws follow the next.
    With `examples`, the chains also try to jump to near those, which brings back a lost mode.
    """
    model, gains = _with(start, copy.deepcopy(rbm)), []
    for rung in range(1, rungs + 1):
        before = model.free_energy(precise := v.to(rbm.weight.dtype))
        _with(between(start, end, rung / rungs), model)
        log_weights = (before - model.free_energy(precise)).double()
        gains.append(log_weights.logsumexp(dim=0) - math.log(len(v)))
        v = v[_resampled(log_weights)]
        v = settled(model, v if examples is None else jumped(model, v, examples), GIBBS_STEPS)
    return v, torch.stack(gains).sum().item()


def _with(weights: Weights, rbm: RBM) -> RBM:
    for name in NAMES:
        getattr(rbm, name).copy_(weights[name])
    return rbm


def _resampled(log_weights: Tensor) -> Tensor:
    """Each chain's number as often as its weight says, rounded up or down."""
    ends, count = log_weights.softmax(dim=0).cumsum(dim=0), len(log_weights)
    points = (torch.arange(count, device=ends.device) + torch.rand_like(ends[0])) / count
    return torch.searchsorted(ends, points).clamp_max(count - 1)
