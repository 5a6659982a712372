"""Annealed importance sampling (Neal 2001) between independent visible units and an RBM."""

from itertools import pairwise

import numpy as np
import torch
from torch import Tensor

from dlzoo.models.rbm import RBM
from dlzoo.runtime import graphs
from dlzoo.runtime.replay import Function, Replay, Tensors

STEPS_AT_ONCE = 50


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
    hidden, bias_gap = rbm.hidden, rbm.visible_bias - base

    def stretch(inputs: Tensors) -> Tensors:
        v, gains = inputs["v"], []
        for earlier, beta in pairwise(inputs["betas"].unbind()):
            drive = rbm.hidden_drive(v)
            before, after = (hidden.log_partition(x) for x in (earlier * drive, drive.mul_(beta)))
            gains.append(torch.addcmul(after - before, v @ bias_gap, beta - earlier))
            v = rbm.visible.sample(torch.lerp(base, rbm.visible_drive(hidden.sample(drive)), beta))
        return {"v": v, "gain": torch.stack(gains).sum(dim=0, dtype=torch.float64)}

    record = graphs.for_device(v.device)
    run: Function = stretch if record is None else Replay("Annealing", stretch, record, list)
    path, log_weights = v.new_tensor(betas.copy()), v.new_zeros(len(v), dtype=torch.float64)
    with rbm.unchanging(len(v), len(betas)):
        for start in range(0, len(path) - 1, STEPS_AT_ONCE):
            outputs = run({"v": v, "betas": path[start : start + STEPS_AT_ONCE + 1]})
            v, log_weights = outputs["v"], log_weights + outputs["gain"]
    return v, log_weights
