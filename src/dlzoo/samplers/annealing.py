"""Annealed importance sampling (Neal 2001) between independent units and an RBM."""

from functools import partial
from itertools import pairwise
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor

from dlzoo.kernels.products import reusing_weights
from dlzoo.models.rbm import RBM
from dlzoo.runtime import graphs
from dlzoo.runtime.replay import Function, Replay, Tensors
from dlzoo.runtime.subnormals import flushing_subnormals
from dlzoo.samplers.gibbs import gibbs_step

STEPS_AT_ONCE = 50


class Base(NamedTuple):
    """Independent units, by their drives: one row for all chains, or one for each."""

    visible: Tensor
    hidden: Tensor

    @classmethod
    def at_means(cls, rbm: RBM, v: Tensor, h: Tensor) -> "Base":
        return cls(rbm.visible.drive_for(v), rbm.hidden.drive_for(h))

    @classmethod
    def even(cls, rbm: RBM) -> "Base":
        """All states of discrete units are equally likely."""
        return cls(*(torch.zeros_like(bias[None]) for bias in (rbm.visible_bias, rbm.hidden_bias)))

    def log_z(self, rbm: RBM) -> Tensor:
        return rbm.visible.log_partition(self.visible) + rbm.hidden.log_partition(self.hidden)


def schedule(steps: int) -> np.ndarray:
    """β from 0 to 1, ever finer. With 14,500 steps it is that of Salakhutdinov & Murray 2008."""
    return np.interp(np.linspace(0, 14_500, steps + 1), [0, 500, 4_500, 14_500], [0, 0.5, 0.9, 1])


@torch.no_grad()
@flushing_subnormals()
def anneal(rbm: RBM, base: Base, v: Tensor, betas: np.ndarray) -> tuple[Tensor, Tensor]:
    """Carry draws v at the first β through the others, with one Gibbs step at each.

    Each unit's drive is β times the RBM's plus 1 - β times the base's.

    Returns:
        The last states, and (chains,) float64 log weights, whose exponentials have the mean
        Z(last β) / Z(first β).
    """
    hidden, bias_gap = rbm.hidden, rbm.visible_bias - base.visible

    def stretch(inputs: Tensors) -> Tensors:
        v, gains = inputs["v"], []
        for earlier, beta in pairwise(inputs["betas"].unbind()):
            drive = rbm.hidden_drive(v)
            before, after = (torch.lerp(base.hidden, drive, b) for b in (earlier, beta))
            from_hidden = hidden.log_partition(after) - hidden.log_partition(before)
            from_biases = torch.linalg.vecdot(v, bias_gap)
            gains.append(torch.addcmul(from_hidden, from_biases, beta - earlier))
            v = gibbs_step(rbm, after, tempered=partial(torch.lerp, base.visible, weight=beta)).v
        return {"v": v, "gain": torch.stack(gains).sum(dim=0, dtype=torch.float64)}

    record = graphs.for_device(v.device)
    run: Function = stretch if record is None else Replay("Annealing", stretch, record, list)
    path, log_weights = v.new_tensor(betas.copy()), v.new_zeros(len(v), dtype=torch.float64)
    with reusing_weights(len(betas)):
        for start in range(0, len(path) - 1, STEPS_AT_ONCE):
            outputs = run({"v": v, "betas": path[start : start + STEPS_AT_ONCE + 1]})
            v, log_weights = outputs["v"], log_weights + outputs["gain"]
    return v, log_weights
