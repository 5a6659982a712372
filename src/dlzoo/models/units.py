"""Unit types. Each is an exponential family whose natural parameter is the unit's total input.

That input is called the drive. Tensors are (batch, units); sums run over the units.
"""

import math
from abc import ABC, abstractmethod
from itertools import groupby, pairwise

import torch
import torch.nn.functional as F
from torch import Tensor

from dlzoo.errors import DlzooError, unknown
from dlzoo.kernels import potts
from dlzoo.kernels.activations import softplus_sum
from dlzoo.kernels.choice import accelerated_by
from dlzoo.kernels.draws import bernoulli, uniform_like

__all__ = ["Binary", "Categorical", "Gaussian", "NoisyReLU", "Softmax"]  # for `_target_`
RAREST = 0.002  # the least probability that base rates give a state


class Units(ABC):
    """The type of one layer's units.

    Attributes:
        group: how many neighbouring columns make one variable; None if they all do.
        binary: whether each unit is 0 or 1.
        bounded: whether its states lie within ±1, so that it can learn at a high rate.
        counts_words: whether a state is the sum of `size` draws.
        mean_limits: the least and the most that a unit's mean can be, where those count as idle.
        discrete: whether each state has a probability, and not a density.
        normalisable: whether `sample` draws from the very distribution that the energy defines.
    """

    group: int | None = 1
    binary = bounded = counts_words = False
    mean_limits: tuple[float | None, float | None] = (None, None)
    discrete = True
    normalisable = True

    def size(self, state: Tensor) -> Tensor | None:
        """(batch, 1) draws that each state is the sum of, for the one type where that varies."""
        return None

    def own_energy(self, state: Tensor) -> Tensor | float:
        """The part of a state's energy that no parameter touches."""
        return 0.0

    def values(self, units: int) -> Tensor | None:
        """(values, group) states that one variable can take, if they can be listed."""
        return None

    def variables(self, units: int) -> list[tuple["Units", int]]:
        """The type and the width of each variable in a layer of so many units."""
        width = self.group or units
        return [(self, width)] * (units // width)

    def drive_for(self, mean: Tensor) -> Tensor:
        """The drive under which independent units have about these means."""
        return mean

    def state_of(self, x: Tensor) -> Tensor:
        """A state that the units can take, for values from the data."""
        return x

    @abstractmethod
    def mean(self, drive: Tensor, size: Tensor | None = None) -> Tensor: ...

    @abstractmethod
    def sample(self, drive: Tensor, size: Tensor | None = None) -> Tensor: ...

    def quantile(self, drive: Tensor, uniform: Tensor) -> Tensor:
        """The draw that these numbers from 0 to 1 stand for. A type that can't tell draws anew."""
        return self.sample(drive)

    @abstractmethod
    def log_partition(self, drive: Tensor) -> Tensor:
        """log Σ_s exp(s·drive - own_energy(s)), for each row."""

    def loss(self, drive: Tensor, target: Tensor) -> Tensor:
        """The mean cost per example of reconstructing `target`."""
        drive = drive.float()
        return (self.log_partition(drive) - (drive * target).sum(dim=1)).mean()

    def log_probability(self, state: Tensor, drive: Tensor) -> Tensor:
        return (state * drive).sum(dim=1) - self.own_energy(state) - self.log_partition(drive)


class Binary(Units):
    """On with probability σ(drive). Data between 0 and 1 count as probabilities."""

    binary = bounded = True
    mean_limits = (0, 1)

    def state_of(self, x: Tensor) -> Tensor:
        return bernoulli(x)

    def values(self, units: int) -> Tensor:
        return torch.tensor([[0.0], [1.0]])

    def drive_for(self, mean: Tensor) -> Tensor:
        # In very sparse data, thousands of units at RAREST would outnumber those that are on.
        off, on = ((share / 10).clamp(1e-6, RAREST) for share in (mean.mean(), 1 - mean.mean()))
        return mean.clamp(off, 1 - on).logit()

    def mean(self, drive: Tensor, size: Tensor | None = None) -> Tensor:
        return torch.sigmoid(drive)

    def sample(self, drive: Tensor, size: Tensor | None = None) -> Tensor:
        return bernoulli(torch.sigmoid(drive))

    def quantile(self, drive: Tensor, uniform: Tensor) -> Tensor:
        return (uniform < torch.sigmoid(drive)).to(drive.dtype)

    def log_partition(self, drive: Tensor) -> Tensor:
        return softplus_sum(drive)


class Gaussian(Units):
    """Linear, with noise of variance 1."""

    discrete = False

    def own_energy(self, state: Tensor) -> Tensor:
        return state.square().sum(dim=1) / 2

    def mean(self, drive: Tensor, size: Tensor | None = None) -> Tensor:
        return drive

    def sample(self, drive: Tensor, size: Tensor | None = None) -> Tensor:
        return drive + torch.randn_like(drive)

    def quantile(self, drive: Tensor, uniform: Tensor) -> Tensor:
        return drive + torch.special.ndtri(uniform)

    def log_partition(self, drive: Tensor) -> Tensor:
        return (drive.square() + math.log(math.tau)).sum(dim=1) / 2

    def loss(self, drive: Tensor, target: Tensor) -> Tensor:
        return F.mse_loss(drive, target, reduction="sum") / len(target)


class NoisyReLU(Units):
    """max(0, drive + N(0, σ(drive))), and max(0, drive) in place of its mean (Nair & Hinton 2010).

    It only approximates an exponential family. `log_partition` is the integral of `mean`.
    """

    discrete = normalisable = False
    mean_limits = (0, None)

    def mean(self, drive: Tensor, size: Tensor | None = None) -> Tensor:
        return drive.relu()

    def sample(self, drive: Tensor, size: Tensor | None = None) -> Tensor:
        return torch.addcmul(drive, torch.randn_like(drive), drive.sigmoid().sqrt()).relu()

    def log_partition(self, drive: Tensor) -> Tensor:
        return drive.relu().square().sum(dim=1) / 2


class Categorical(Units):
    """Potts variables: in each group of `categories` neighbouring units, exactly one is on."""

    group: int
    bounded = True

    def __init__(self, categories: int) -> None:
        self.group = categories

    def values(self, units: int) -> Tensor:
        return torch.eye(self.group)

    def drive_for(self, mean: Tensor) -> Tensor:
        return mean.clamp_min(RAREST).log()

    def mean(self, drive: Tensor, size: Tensor | None = None) -> Tensor:
        return self._grouped(drive).softmax(dim=2).flatten(1)

    def sample(self, drive: Tensor, size: Tensor | None = None) -> Tensor:
        return one_of_each(self._grouped(drive), uniform_like(drive[:, :: self.group], fine=True))

    def quantile(self, drive: Tensor, uniform: Tensor) -> Tensor:
        return one_of_each(self._grouped(drive), uniform[:, :: self.group])

    def log_partition(self, drive: Tensor) -> Tensor:
        return self._grouped(drive).logsumexp(dim=2).sum(dim=1)

    def _grouped(self, x: Tensor) -> Tensor:
        return x.unflatten(1, (-1, self.group))


@accelerated_by(potts.one_of_each)
def one_of_each(drive: Tensor, uniform: Tensor) -> Tensor:
    """Flat one-hot rows, from (batch, variables, states) drives and (batch, variables) chances."""
    below = drive.to(uniform.dtype).softmax(dim=2).cumsum(dim=2)[..., :-1]
    chosen = (below < uniform[..., None]).sum(dim=2, keepdim=True)
    return torch.zeros_like(drive).scatter_(2, chosen, 1).flatten(1)


class Softmax(Units):
    """Word counts: one softmax, drawn once for each word (Salakhutdinov & Hinton 2009).

    As hidden units they are drawn once, so exactly one is on.
    """

    group, counts_words = None, True

    def size(self, state: Tensor) -> Tensor:
        return state.sum(dim=1, keepdim=True)

    def values(self, units: int) -> Tensor:
        return torch.eye(units)

    def drive_for(self, mean: Tensor) -> Tensor:
        return (mean / mean.sum(dim=-1, keepdim=True)).clamp_min(RAREST / mean.shape[-1]).log()

    def mean(self, drive: Tensor, size: Tensor | None = None) -> Tensor:
        p = torch.softmax(drive, dim=1)
        return p if size is None else p * size

    def sample(self, drive: Tensor, size: Tensor | None = None) -> Tensor:
        # The draws are shared between the vocabulary's halves, then their halves, and so on. No
        # shape depends on how many there are, so a device need not report that.
        words = drive.shape[1]
        masses = [F.pad(drive.float().softmax(dim=1), (0, 2 ** (words - 1).bit_length() - words))]
        while masses[-1].shape[1] > 1:
            masses.append(torch.add(*masses[-1].chunk(2, dim=1)))
        counts = torch.ones_like(masses[-1]) if size is None else size.float().round()
        for whole, halves in pairwise(reversed(masses)):
            first = torch.binomial(counts, (halves[:, : whole.shape[1]] / whole).nan_to_num())
            counts = torch.cat([first, counts - first], dim=1)
        return counts[:, :words].to(drive.dtype)

    def log_partition(self, drive: Tensor) -> Tensor:
        return drive.logsumexp(dim=1)

    def loss(self, drive: Tensor, target: Tensor) -> Tensor:
        return F.cross_entropy(drive, target / self.size(target).clamp_min(1))


class Mixed(Units):
    """Several types side by side: `widths[n]` neighbouring units are of `kinds[n]`."""

    group = None

    def __init__(self, kinds: list[Units], widths: list[int]) -> None:
        self.kinds, self.widths = kinds, widths
        self.binary = all(kind.binary for kind in kinds)
        self.bounded = all(kind.bounded for kind in kinds)
        self.discrete = all(kind.discrete for kind in kinds)
        self.normalisable = all(kind.normalisable for kind in kinds)

    def variables(self, units: int) -> list[tuple[Units, int]]:
        each = zip(self.kinds, self.widths, strict=True)
        return [variable for kind, width in each for variable in kind.variables(width)]

    def own_energy(self, state: Tensor) -> Tensor | float:
        return sum(kind.own_energy(part) for kind, part in self._parts(state))

    def drive_for(self, mean: Tensor) -> Tensor:
        return torch.cat([kind.drive_for(part) for kind, part in self._parts(mean)], dim=-1)

    def state_of(self, x: Tensor) -> Tensor:
        return torch.cat([kind.state_of(part) for kind, part in self._parts(x)], dim=1)

    def mean(self, drive: Tensor, size: Tensor | None = None) -> Tensor:
        return torch.cat([kind.mean(part) for kind, part in self._parts(drive)], dim=1)

    def sample(self, drive: Tensor, size: Tensor | None = None) -> Tensor:
        return torch.cat([kind.sample(part) for kind, part in self._parts(drive)], dim=1)

    def quantile(self, drive: Tensor, uniform: Tensor) -> Tensor:
        each = zip(self._parts(drive), uniform.split(self.widths, dim=1), strict=True)
        return torch.cat([kind.quantile(part, u) for (kind, part), u in each], dim=1)

    def log_partition(self, drive: Tensor) -> Tensor:
        first, *others = (kind.log_partition(part) for kind, part in self._parts(drive))
        return sum(others, first)

    def _parts(self, x: Tensor) -> list[tuple[Units, Tensor]]:
        return list(zip(self.kinds, x.split(self.widths, dim=-1), strict=True))


class Labelled(Mixed):
    """Binary features, and after them one categorical variable: the label."""

    def __init__(self, features: int, classes: int) -> None:
        super().__init__([Binary(), Categorical(classes)], [features, classes])


def units_for(layout: list[int]) -> Units:
    """For variables with so many states each, where 0 stands for a real number."""
    kinds: list[Units] = []
    widths = []
    for states, alike in groupby(layout):
        kinds.append({0: Gaussian(), 2: Binary()}.get(states) or Categorical(states))
        widths.append(len([*alike]) * (kinds[-1].group or 1))
    return Mixed(kinds, widths) if len(kinds) > 1 else kinds[0]


UNITS = {"binary": Binary, "gaussian": Gaussian, "softmax": Softmax, "noisy_relu": NoisyReLU}


def units_named(name: str | Units, count: int, categories: int = 2) -> Units:
    """The type of a layer of `count` units. One that has been made already is left as it is."""
    if not isinstance(name, str):
        return name
    if name == "categorical":
        if count % categories:
            raise DlzooError(
                f"{count} categorical units don't divide into groups of model.categories="
                f"{categories}. Make the layer's size a multiple of that."
            )
        return Categorical(categories)
    if name not in UNITS:
        raise unknown("unit type", name, [*UNITS, "categorical"])
    return UNITS[name]()  # type: ignore[abstract]
