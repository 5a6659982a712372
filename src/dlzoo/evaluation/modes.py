"""A search for an RBM's heaviest modes, wherever they are."""

import torch
from torch import Tensor

from dlzoo.models.rbm import RBM
from dlzoo.samplers.scouts import log_mass, mode_near, scattered, settled

SCOUTS, GIBBS_STEPS, MEAN_FIELD_STEPS = 1000, 100, 30
SINGULAR_VECTORS = 20
THRESHOLDS = (-1.0, 0.0, 1.0)  # at which a singular vector is cut, in units of its typical entry
SAME_MODE = 20.0  # nats of divergence, below which two sets of independent units count as one


def visited(rbm: RBM) -> Tensor:
    """Where chains end that start at states of every density, and at the weights' leading axes."""
    starts = torch.cat([scattered(rbm, SCOUTS, rbm.weight.dtype), _along_singular_vectors(rbm)])
    return settled(rbm, starts, GIBBS_STEPS)


def heaviest(rbm: RBM, states: Tensor, count: int) -> Tensor:
    """(count or fewer, visible) drives of the heaviest distinct modes near these states."""
    drives = mode_near(rbm, states, MEAN_FIELD_STEPS)
    drives = drives[log_mass(rbm, drives).argsort(descending=True)]
    found: list[Tensor] = []
    while len(drives) and len(found) < count:
        found.append(first := drives[0])
        mean_gaps = rbm.visible.mean(drives) - rbm.visible.mean(first[None])
        divergences = torch.linalg.vecdot(mean_gaps, drives - first)  # KL one way plus the other
        drives = drives[divergences > SAME_MODE]
    return torch.stack(found)


def _along_singular_vectors(rbm: RBM) -> Tensor:
    left, _, right = torch.linalg.svd(rbm.weight, full_matrices=False)

    def drives(axes: Tensor) -> Tensor:
        axes = axes[:SINGULAR_VECTORS] * axes.shape[1] ** 0.5
        return torch.cat([3 * (sign * axes - cut) for sign in (1, -1) for cut in THRESHOLDS])

    from_hidden = rbm.visible_drive(rbm.hidden.sample(drives(right)))
    return rbm.visible.sample(torch.cat([drives(left.t()), from_hidden]))
