"""A convolution's downward pass, where torch's own is slow."""

from typing import Any

import torch
import torch.nn.functional as F
from torch import Tensor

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
