"""Probabilistic max-pooling (Lee, Grosse, Ranganath & Ng 2009, section 3.2)."""

from itertools import product

import torch
import torch.nn.functional as F
from torch import Tensor

from dlzoo.kernels.choice import accelerated_by
from dlzoo.kernels.convolutions import pooled_with_own_gradient
from dlzoo.kernels.draws import uniform_like
from dlzoo.models.units import Units

LARGEST_DRIVE = 80.0  # whose exponential still fits in float32


class MaxPooled(Units):
    """Maps of binary units. In each block of `pool` x `pool`, one unit is on, or none.

        p(unit i is on) = exp(drive_i) / (1 + Σ_block exp(drive))

    Args:
        shape: (maps, height, width). A row of states has the maps as its last axis.
    """

    group, bounded = None, True

    def __init__(self, shape: tuple[int, int, int], pool: int) -> None:
        self.shape, self.pool = shape, pool

    def as_maps(self, rows: Tensor) -> Tensor:
        maps, height, width = self.shape
        return rows.reshape(-1, height, width, maps).permute(0, 3, 1, 2)

    def as_rows(self, maps: Tensor) -> Tensor:
        return maps.permute(0, 2, 3, 1).flatten(1)

    @accelerated_by(pooled_with_own_gradient)
    def pooled(self, drive: Tensor) -> Tensor:
        """For each block, the probability that one of its units is on, as maps."""
        return self.odds(drive)[1].log().sigmoid()

    def mean(self, drive: Tensor, size: Tensor | None = None) -> Tensor:
        odds, of_blocks = self.odds(drive)
        return self.times_blocks(odds, (1 + of_blocks).reciprocal())

    def sample(self, drive: Tensor, size: Tensor | None = None) -> Tensor:
        return self.drawn(self.mean(drive))

    def drawn(self, mean: Tensor) -> Tensor:
        """A block's units share out the line from 0 to 1, and one draw falls on it."""
        p = self._blocks(mean)
        state, left = torch.empty_like(p), uniform_like(p[:, :, 0, :, 0])
        earlier = torch.zeros_like(left)  # 1 once the draw has fallen on some unit
        for i, j in product(range(self.pool), repeat=2):
            fallen = left.sub_(p[:, :, i, :, j]).clone().lt_(0)
            state[:, :, i, :, j], earlier = fallen - earlier, fallen
        return state.flatten(1)

    def log_partition(self, drive: Tensor) -> Tensor:
        return self.odds(drive)[1].log1p().sum(dim=(1, 2, 3))

    def odds(self, drive: Tensor) -> tuple[Tensor, Tensor]:
        """exp(drive) as rows, and its sum over each block as maps."""
        odds = drive.clamp(-LARGEST_DRIVE, LARGEST_DRIVE).exp_()
        return odds, F.avg_pool2d(self.as_maps(odds), self.pool) * self.pool**2

    def times_blocks(self, rows: Tensor, maps: Tensor) -> Tensor:
        """Each unit's value times that of its block."""
        factors = maps.permute(0, 2, 3, 1).contiguous()[:, :, None, :, None]
        return (self._blocks(rows) * factors).flatten(1)

    def _blocks(self, rows: Tensor) -> Tensor:
        """(batch, block's row, row within it, block's column, column within it, map)"""
        (maps, height, width), pool = self.shape, self.pool
        return rows.reshape(-1, height // pool, pool, width // pool, pool, maps)
