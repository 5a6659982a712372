"""Metropolis-Hastings (Metropolis et al. 1953; Hastings 1970), for any energy function."""

from collections.abc import Callable
from typing import Protocol

import torch
from torch import Tensor

from dlzoo.models.units import Units
from dlzoo.samplers.sampler import Sampler


class Proposal(Protocol):
    def __call__(self, x: Tensor, columns: slice) -> tuple[Tensor, Tensor | float]:
        """New values x' for x[:, columns], and each row's log q(x | x') - log q(x' | x)."""


class Metropolis(Sampler):
    """Draws from p(x) ∝ exp(-energy(x)). A step offers every column a change, block by block.

    Args:
        energy: from (chains, units) states to (chains,) energies.
        block: how many columns are accepted or refused together. None is all of them, and 1 is
            componentwise. Each block costs one call of `energy`.
    """

    def __init__(
        self, energy: Callable[[Tensor], Tensor], propose: Proposal, block: int | None = None
    ) -> None:
        super().__init__()
        self.energy, self.propose, self.block = energy, propose, block

    def init(self, v: Tensor, hidden_drive: Tensor | None = None) -> None:
        self.chains["visible"] = v

    def step(self) -> None:
        x = self.chains["visible"]
        energy, block = self.energy(x), self.block or x.shape[1]  # afresh, as it may be learning
        for first in range(0, x.shape[1], block):
            columns, offer = slice(first, first + block), x.clone()
            offer[:, columns], log_q_ratio = self.propose(x, columns)
            new_energy = self.energy(offer)
            accept = torch.rand_like(energy).log_() < energy - new_energy + log_q_ratio
            x, energy = offer.where(accept[:, None], x), new_energy.where(accept, energy)
            self._count(accept)
        self.chains["visible"] = x

    def rates(self) -> dict[str, float]:
        return dict(zip(["acceptance_rate"], self._take_shares(), strict=False))


class RandomWalk:
    """Symmetric, for real values: add Gaussian noise, whose whole length is about `stride`."""

    def __init__(self, stride: float = 2.4) -> None:
        self.stride = stride

    def __call__(self, x: Tensor, columns: slice) -> tuple[Tensor, float]:
        old = x[:, columns]
        return old + torch.randn_like(old) * (self.stride / old.shape[1] ** 0.5), 0.0


class Redraw:
    """Draw about `variables` of the block's variables afresh, as units under a fixed drive.

    With no drive, all values of a discrete variable are alike and the proposal is symmetric.
    """

    def __init__(self, units: Units, drive: Tensor | None = None, variables: float = 2) -> None:
        self.units, self.drive, self.variables = units, drive, variables

    def __call__(self, x: Tensor, columns: slice) -> tuple[Tensor, Tensor]:
        old, units = x[:, columns], self.units
        drive = (
            torch.zeros_like(old)
            if self.drive is None
            else self.drive[columns].to(old).expand_as(old)
        )
        group = units.group or old.shape[1]
        chance = torch.rand(len(old), old.shape[1] // group, device=x.device)
        chosen = (chance < self.variables / chance.shape[1]).repeat_interleave(group, dim=1)
        new = units.sample(drive, units.size(old)).where(chosen, old)
        return new, ((old - new) * drive).sum(dim=1) - units.own_energy(old) + units.own_energy(new)
