"""Passes of a convolutional RBM, where torch's own are slow."""

from typing import Any

import torch
import torch.nn.functional as F
from torch import Tensor
from torch.autograd.function import Function, once_differentiable

BLOCK = 4  # pixels on a side
FEW_CHANNELS = 3


def by_blocks_of_pixels(maps: Tensor, weight: Tensor) -> Any:
    """`conv_transpose2d`, with each block of pixels as the channels of one output.

    A CPU computes 16 channels at once, so with a grey image's one it would idle.
    """
    _, channels, side, _ = weight.shape
    if channels > FEW_CHANNELS or not maps.is_cpu:
        return NotImplemented
    flipped, last = weight.flip(2, 3), BLOCK - 1
    shifted = [
        F.pad(flipped, (j, last - j, i, last - i)) for i in range(BLOCK) for j in range(BLOCK)
    ]
    filters = torch.stack(shifted, dim=2).flatten(1, 2).transpose(0, 1)
    filters = filters.contiguous(memory_format=torch.channels_last)
    blocks = F.conv2d(maps, filters, stride=BLOCK, padding=side - 1 + BLOCK)
    height, width = (size + side - 1 for size in maps.shape[2:])
    return F.pixel_shuffle(blocks, BLOCK)[..., BLOCK : BLOCK + height, BLOCK : BLOCK + width]


def pooled_with_own_gradient(units: Any, drive: Tensor) -> Any:
    return _Pooled.apply(drive, units) if drive.requires_grad else NotImplemented


class _Pooled(Function):
    """p = s / (1 + s) for a block's summed odds s, so ∂p/∂drive = exp(drive) / (1 + s)²."""

    @staticmethod
    def forward(ctx: Any, drive: Tensor, units: Any) -> Tensor:
        odds, of_blocks = units.odds(drive)
        off = (1 + of_blocks).reciprocal_()
        ctx.save_for_backward(odds, off)
        ctx.units = units
        return of_blocks.mul_(off)

    @staticmethod
    @once_differentiable
    def backward(ctx: Any, d_pooled: Tensor) -> tuple[Tensor, None]:
        odds, off = ctx.saved_tensors
        return ctx.units.times_blocks(odds, off * off * d_pooled), None
