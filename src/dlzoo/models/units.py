"""Unit types. Each is an exponential family whose natural parameter is the unit's total input.

That input is called the drive. Tensors are (batch, units); sums run over the units.
"""

import math
from abc import ABC, abstractmethod

import torch
import torch.nn.functional as F
from torch import Tensor

from dlzoo.errors import unknown
from dlzoo.runtime.random import bernoulli


class Units(ABC):
    def size(self, state: Tensor) -> Tensor | None:
        """(batch, 1) draws that each state is the sum of, for the one type where that varies."""
        return None

    def own_energy(self, state: Tensor) -> Tensor | float:
        """The part of a state's energy that no parameter touches."""
        return 0.0

    @abstractmethod
    def mean(self, drive: Tensor, size: Tensor | None = None) -> Tensor: ...

    @abstractmethod
    def sample(self, mean: Tensor, size: Tensor | None = None) -> Tensor: ...

    @abstractmethod
    def log_partition(self, drive: Tensor) -> Tensor:
        """log Σ_s exp(s·drive - own_energy(s)), for each row."""

    @abstractmethod
    def loss(self, drive: Tensor, target: Tensor) -> Tensor:
        """The mean cost per example of reconstructing `target`."""


class Binary(Units):
    """On with probability σ(drive). Data between 0 and 1 count as probabilities."""

    def mean(self, drive: Tensor, size: Tensor | None = None) -> Tensor:
        return torch.sigmoid(drive)

    def sample(self, mean: Tensor, size: Tensor | None = None) -> Tensor:
        return bernoulli(mean)

    def log_partition(self, drive: Tensor) -> Tensor:
        return F.softplus(drive).sum(dim=1)

    def loss(self, drive: Tensor, target: Tensor) -> Tensor:
        # Cross-entropy, in a form that a CPU computes three times faster than torch's own.
        drive = drive.float()
        return (self.log_partition(drive) - (drive * target).sum(dim=1)).mean()


class Gaussian(Units):
    """Linear, with noise of variance 1."""

    def own_energy(self, state: Tensor) -> Tensor:
        return state.square().sum(dim=1) / 2

    def mean(self, drive: Tensor, size: Tensor | None = None) -> Tensor:
        return drive

    def sample(self, mean: Tensor, size: Tensor | None = None) -> Tensor:
        return mean + torch.randn_like(mean)

    def log_partition(self, drive: Tensor) -> Tensor:
        return (drive.square() + math.log(math.tau)).sum(dim=1) / 2

    def loss(self, drive: Tensor, target: Tensor) -> Tensor:
        return F.mse_loss(drive, target, reduction="sum") / len(target)


class Softmax(Units):
    """Word counts: one softmax, drawn once for each word (Salakhutdinov & Hinton 2009).

    As hidden units they are drawn once, so exactly one is on.
    """

    def size(self, state: Tensor) -> Tensor:
        return state.sum(dim=1, keepdim=True)

    def mean(self, drive: Tensor, size: Tensor | None = None) -> Tensor:
        p = torch.softmax(drive, dim=1)
        return p if size is None else p * size

    def sample(self, mean: Tensor, size: Tensor | None = None) -> Tensor:
        # All rows draw at once: their distribution functions are laid end to end on [0, batch].
        rows = torch.arange(len(mean), device=mean.device)
        cumulative = mean.double().clamp_min(1e-30).cumsum(dim=1)
        edges = (cumulative / cumulative[:, -1:] + rows[:, None]).flatten()
        owners = rows if size is None else rows.repeat_interleave(size.flatten().round().long())
        words = torch.searchsorted(edges, owners + torch.rand_like(owners, dtype=torch.float64))
        return words.bincount(minlength=len(edges))[: len(edges)].view_as(mean).to(mean.dtype)

    def log_partition(self, drive: Tensor) -> Tensor:
        return drive.logsumexp(dim=1)

    def loss(self, drive: Tensor, target: Tensor) -> Tensor:
        return F.cross_entropy(drive, target / self.size(target).clamp_min(1))


UNITS = {"binary": Binary(), "gaussian": Gaussian(), "softmax": Softmax()}


def units_named(name: str) -> Units:
    if name not in UNITS:
        raise unknown("unit type", name, UNITS)
    return UNITS[name]
