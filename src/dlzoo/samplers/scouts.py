"""Chains that start far from the data, to find the modes that no other chain visits.

Learning lowers an RBM's probability only where its chains go. Elsewhere a mode can grow until it
holds nearly all of Z, and chains that start near the data never see it.
"""

import torch
from torch import Tensor

from dlzoo.models.rbm import RBM
from dlzoo.models.units import Units
from dlzoo.samplers.gibbs import Gibbs

WIDEST_DRIVE = 5.0  # under which 1 binary unit in 150 is off
SCOUT_STEPS = 15
MARGIN = 1.0  # nats


def scattered(rbm: RBM, count: int, dtype: torch.dtype) -> Tensor:
    """(count, visible) states of every density. Half come from such states of the hidden units."""
    v = _of_every_density(rbm.visible, rbm.visible_bias.to(dtype).expand(count // 2, -1))
    h = _of_every_density(rbm.hidden, rbm.hidden_bias.to(dtype).expand(count - len(v), -1))
    return torch.cat([v, rbm.visible.sample(rbm.visible_drive(h))])


def settled(rbm: RBM, v: Tensor, steps: int, gibbs: type[Gibbs] = Gibbs) -> Tensor:
    """The states after so many Gibbs steps."""
    chains = gibbs(rbm)
    chains.init(v)
    chains.run(steps)
    return chains.visible


def mode_near(rbm: RBM, v: Tensor, steps: int) -> Tensor:
    """The drive of independent visible units that cover each state's mode, by mean field."""
    for _ in range(steps):
        drive = rbm.visible_drive(rbm.encode(v))
        v = rbm.visible.mean(drive)
    return drive


def log_mass(rbm: RBM, drive: Tensor) -> Tensor:
    """For each row, a lower bound on log Z, from independent visible units q under that drive:

        log Z ≥ E_q[v]·a + log Σ_h exp(h·(b + E_q[v]·W)) + H(q)

    Unlike -F(v), it also counts the many states of a broad mode.
    """
    mean = rbm.visible.mean(drive)
    summed_out = rbm.hidden.log_partition(rbm.hidden_drive(mean))
    bias_gap = rbm.visible_bias.to(drive.dtype) - drive
    gap = torch.linalg.vecdot(mean.to(summed_out.dtype), bias_gap.to(summed_out.dtype))
    return gap + rbm.visible.log_partition(drive) + summed_out


def explore(
    rbm: RBM, scouts: Tensor, known: Tensor, gibbs: type[Gibbs] = Gibbs
) -> tuple[Tensor, bool]:
    """Where the scouts get to, heaviest first; and whether that outweighs all `known` states."""
    found = settled(rbm, scouts, SCOUT_STEPS, gibbs)
    masses = log_mass(rbm, mode_near(rbm, torch.cat([found, known]), steps=1))
    of_found, of_known = masses[: len(found)], masses[len(found) :]
    order = of_found.argsort(descending=True, stable=True)
    return found[order], bool(of_found.max() > of_known.max() + MARGIN)


def _of_every_density(units: Units, like: Tensor) -> Tensor:
    level = (2 * torch.rand_like(like[:, :1]) - 1) * WIDEST_DRIVE
    return units.sample(level.expand_as(like))
