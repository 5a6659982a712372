"""Whether an RBM's samples are like its data: in their statistics, and without being copies."""

from dataclasses import dataclass

import numpy as np
import torch
from torch import Tensor

from dlzoo.evaluation.inference import over_rows
from dlzoo.models.rbm import RBM
from dlzoo.samplers.gibbs import Gibbs

MOST_UNITS = 1500  # whose pairs are compared
STOPS, SETTLING = 12, 10


@dataclass(frozen=True)
class Statistics:
    """Each unit's mean, and ⟨x y⟩ - ⟨x⟩⟨y⟩ for each pair of units of different variables."""

    means: Tensor
    pairs: Tensor

    @classmethod
    def of(cls, x: Tensor, widths: list[int], weights: Tensor | None = None) -> "Statistics":
        """A missing value leaves out only the pairs that it is part of."""
        step = -(-x.shape[1] // MOST_UNITS)
        variable = torch.arange(len(widths)).repeat_interleave(torch.tensor(widths))[::step]
        x, known = x[:, ::step].cpu(), (~x[:, ::step].isnan()).float().cpu()
        shares = known if weights is None else known * weights.float().cpu()[:, None]
        means = (shares * x.nan_to_num()).sum(dim=0) / shares.sum(dim=0).clamp_min(1e-9)
        centred = (x - means).nan_to_num()
        pairs = (shares * centred).T @ centred / (shares.T @ known).clamp_min(1e-9)
        return cls(means, pairs[variable[:, None] < variable])


def pearson(x: Tensor, y: Tensor) -> float | None:
    """None where it means nothing."""
    if len(x) < 3 or not (x.std() and y.std()):
        return None
    return torch.corrcoef(torch.stack([x, y]).double())[0, 1].item()


def nearest(x: Tensor, train: Tensor, among_them: bool = False) -> Tensor:
    """Each row's squared distance to the nearest training example.

    Args:
        among_them: x are the first of those, so that each must pass over itself.
    """
    half_lengths = train.square().sum(dim=1) / 2

    def distances(rows: Tensor) -> Tensor:
        nearness = x[rows] @ train.T - half_lengths
        nearness = nearness.scatter(1, rows[:, None], -torch.inf) if among_them else nearness
        return (x[rows] - train[nearness.argmax(dim=1)]).square().sum(dim=1)  # so a copy has 0

    return over_rows(distances, torch.arange(len(x), device=x.device))


def drift(rbm: RBM, v: Tensor, steps: int) -> dict[int, float]:
    """By steps taken, how far the mean log p of chains that start at the data has risen.

    The unit is the standard deviation of the data's log p. The first few steps do not count: in
    those, the chains only lose what the model has learnt of the very examples that they left.
    """
    chains, moved = Gibbs(rbm), {0: 0.0}
    chains.init(v)
    chains.run(SETTLING)
    spread, first = rbm.free_energy(v).std(), rbm.free_energy(chains.visible).mean()
    for stop in np.unique(np.geomspace(1, steps, STOPS).round()).astype(int).tolist():
        chains.run(stop - max(moved))
        rise = first - rbm.free_energy(chains.visible).mean()
        moved[stop] = (rise / spread.clamp_min(1e-3)).item()
    return moved
