"""Drawing Potts variables with the states outermost, so that every sum runs along whole vectors."""

import math
from itertools import pairwise

import torch
from torch import Tensor

FEWEST = 1024  # variables in a batch; below that, the copies cost more than they save


def one_of_each(drive: Tensor, uniform: Tensor) -> Tensor:
    """Torch's softmax and cumsum are slow along a short last axis, and its exp2 beats its exp."""
    if not drive.is_cpu or uniform.numel() < FEWEST:
        return NotImplemented
    states = drive.shape[2]
    mass = uniform.new_empty(states, uniform.numel()).copy_(drive.reshape(-1, states).t())
    mass.sub_(mass.amax(dim=0)).mul_(math.log2(math.e)).exp2_()
    for before, row in pairwise(mass.unbind()):
        row.add_(before)
    chosen = mass[:-1].lt_(mass[-1].mul_(uniform.flatten())).sum(dim=0).long()
    return torch.eye(states).to(drive).index_select(0, chosen).view(len(drive), -1)
