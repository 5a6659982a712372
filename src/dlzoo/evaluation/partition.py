"""An RBM's partition function Z: exactly where a layer is small, else by annealing."""

import math
from collections.abc import Iterator
from dataclasses import dataclass

import torch
from torch import Tensor

from dlzoo.models.rbm import RBM
from dlzoo.samplers.annealing import anneal, schedule

MOST_STATES = 2**20
STATES_AT_ONCE = 2**12


@dataclass(frozen=True)
class Estimate:
    """A log Z, and its standard error, in nats."""

    value: float
    error: float


@torch.no_grad()
def exact_log_z(rbm: RBM) -> float | None:
    """By listing the states of the layer that has fewer, if it has a million or so at most."""
    layers = [
        (rbm.visible, rbm.visible_bias, rbm.hidden, rbm.hidden_drive),
        (rbm.hidden, rbm.hidden_bias, rbm.visible, rbm.visible_drive),
    ]
    for units, bias, others, drive_of in sorted(layers, key=lambda layer: len(layer[1])):
        values = units.values(len(bias))
        if values is not None and len(values) ** (len(bias) // values.shape[1]) <= MOST_STATES:
            parts = [
                (states @ bias + others.log_partition(drive_of(states))).double().logsumexp(dim=0)
                for states in _all_states(values.to(bias), len(bias) // values.shape[1])
            ]
            return torch.stack(parts).logsumexp(dim=0).item()
    return None


def ais_log_z(rbm: RBM, base: Tensor, chains: int, steps: int) -> Estimate:
    """From independent visible units under the drive `base` (Salakhutdinov & Murray 2008).

    Chains that miss some of the RBM's mass make Z too small, and so the likelihood too good.
    """
    start = rbm.visible.sample(base.expand(chains, -1))
    _, log_weights = anneal(rbm, base, start, schedule(steps))
    shares = log_weights.softmax(dim=0) * chains
    log_ratio = log_weights.logsumexp(dim=0).item() - math.log(chains)
    return Estimate(_base_log_z(rbm, base) + log_ratio, shares.std().item() / math.sqrt(chains))


def reverse_ais_log_z(rbm: RBM, base: Tensor, v: Tensor, each: int, steps: int) -> Estimate:
    """Annealing back from examples v, `each` times (Burda, Grosse & Salakhutdinov 2015).

    That gives each example a log p(v) that tends to be too low. This is the log Z that gives them
    the same mean, so it tends to be too high.
    """
    _, log_weights = anneal(rbm, base, v.repeat_interleave(each, dim=0), schedule(steps)[::-1])
    log_ratios = log_weights.view(len(v), each).logsumexp(dim=1) - math.log(each)
    error = log_ratios.std().item() / math.sqrt(len(v)) if len(v) > 1 else 0.0
    return Estimate(_base_log_z(rbm, base) - log_ratios.mean().item(), error)


def _base_log_z(rbm: RBM, base: Tensor) -> float:
    no_drive = base.new_zeros(1, rbm.code_size)
    return (rbm.visible.log_partition(base[None]) + rbm.hidden.log_partition(no_drive)).item()


def _all_states(values: Tensor, variables: int) -> Iterator[Tensor]:
    """Count through them, with one digit for each variable."""
    places = len(values) ** torch.arange(variables, device=values.device)
    for numbers in torch.arange(len(values) ** variables, device=values.device).split(
        STATES_AT_ONCE
    ):
        yield values[numbers[:, None] // places % len(values)].flatten(1)
