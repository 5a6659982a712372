"""Annealed importance sampling (Neal 2001) between independent visible units and an RBM."""

from itertools import pairwise

import numpy as np
import torch
from torch import Tensor

from dlzoo.models.rbm import RBM


def schedule(steps: int) -> np.ndarray:
    """β from 0 to 1, ever finer. With 14,500 steps it is that of Salakhutdinov & Murray 2008."""
    return np.interp(np.linspace(0, 14_500, steps + 1), [0, 500, 4_500, 14_500], [0, 0.5, 0.9, 1])


@torch.no_grad()
def anneal(rbm: RBM, base: Tensor, v: Tensor, betas: np.ndarray) -> tuple[Tensor, Tensor]:
    """Carry draws v at the first β through the others, with one Gibbs step at each.

        log p*_β(v) = (1 - β)·v·base + β·v·a + log Σ_h exp(β·h·(b + v·W)) - own energy

    Args:
        base: (visible,) drive of the visible units at β = 0.

    Returns:
        The last states, and (chains,) float64 log weights, whose exponentials have the mean
        Z(last β) / Z(first β).
    """
    log_weights, hidden = v.new_zeros(len(v), dtype=torch.float64), rbm.hidden
    bias_gap = rbm.visible_bias - base
    with rbm.unchanging(len(v), len(betas)):
        for earlier, beta in pairwise(betas.tolist()):
            drive = rbm.hidden_drive(v)
            log_weights.sub_(hidden.log_partition(earlier * drive))
            log_weights.add_(hidden.log_partition(drive.mul_(beta)))
            log_weights.add_(v @ bias_gap, alpha=beta - earlier)
            v = rbm.visible.sample(torch.lerp(base, rbm.visible_drive(hidden.sample(drive)), beta))
    return v, log_weights
