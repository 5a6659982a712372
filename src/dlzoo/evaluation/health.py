"""Cheap signs of how an RBM's training goes (Hinton 2010, sections 5 and 6)."""

import torch
import torch.nn.functional as F
from torch import Tensor

from dlzoo.evaluation.inference import inferring
from dlzoo.models.rbm import RBM

ROWS, UNITS_FLIPPED = 500, 16
IDLE = 0.01  # the most that a dead unit's mean reaches, or that a saturated one's falls short of 1


@inferring()
def health(rbm: RBM, train: Tensor, val: Tensor) -> dict[str, float]:
    """From (rows, visible) samples of the two splits. Grey values are sampled to 0 or 1 first."""
    signs, h = {}, rbm.encode(train)
    least, most = rbm.hidden.mean_limits
    if least is not None:
        signs["units/dead"] = (h.amax(dim=0) < least + IDLE).float().mean()
    if most is not None:
        signs["units/saturated"] = (h.amin(dim=0) > most - IDLE).float().mean()
    train, val = rbm.visible.state_of(train), rbm.visible.state_of(val)
    if len(val):  # it grows as the model learns its training data by heart
        signs["val/free_energy_gap"] = rbm.free_energy(val).mean() - rbm.free_energy(train).mean()
    if rbm.visible.binary:
        name, v = ("val", val) if len(val) else ("train", train)
        signs[f"{name}/pseudo_likelihood_nats"] = pseudo_likelihood(rbm, v[:ROWS]).mean()
    return {name: value.item() for name, value in signs.items()}


def pseudo_likelihood(rbm: RBM, v: Tensor) -> Tensor:
    """Each row's Σᵢ log p(vᵢ | the others), estimated from a few of its units drawn at random."""
    drive, total = rbm.hidden_drive(v), v.new_zeros(len(v))
    summed_out = rbm.hidden.log_partition(drive)
    flipped = _spread_out(min(UNITS_FLIPPED, v.shape[1]), v)
    for units in flipped.unbind(1):
        change = 1 - 2 * v.gather(1, units[:, None])
        other = rbm.hidden.log_partition(torch.addcmul(drive, change, rbm.weight[units]))
        total += F.logsigmoid(summed_out - other - change[:, 0] * rbm.visible_bias[units])
    return total * (v.shape[1] / flipped.shape[1])


def _spread_out(count: int, v: Tensor) -> Tensor:
    """For each row, evenly spaced places in a random order of the units, from a random start."""
    rows, units = v.shape
    start = torch.randint(units, (rows, 1), device=v.device)
    places = start + torch.arange(count, device=v.device) * units // count
    return torch.randperm(units, device=v.device)[places % units]
