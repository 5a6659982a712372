"""A convolutional network in today's manner, to set beside LeNet-5."""

from itertools import pairwise

import torch
from torch import Tensor, nn

from dlzoo.errors import DlzooError, unknown
from dlzoo.models.mlp import MLP

POOLS: dict[str, type[nn.MaxPool2d | nn.AvgPool2d]] = {"max": nn.MaxPool2d, "average": nn.AvgPool2d}


class CNN(nn.Module):
    """Blocks of convolution, pooling, batch norm and ReLU, under an MLP.

    Args:
        channels: of each block.
        kernels, pools: each block's window sizes, or one size for all. A pool of 1 is none.
    """

    def __init__(
        self,
        shape: tuple[int, int, int],
        outputs: int,
        channels: list[int],
        kernels: int | list[int] = 5,
        pools: int | list[int] = 2,
        pooling: str = "max",
        batch_norm: bool = True,
        hidden: list[int] | None = None,
        dropout: float = 0.0,
    ) -> None:
        super().__init__()
        self.features, (depth, height, width) = convolution_blocks(
            shape, channels, kernels, pools, pooling, batch_norm
        )
        self.needs_batches = batch_norm and height * width == 1  # one value has no variance
        self.head = MLP(depth * height * width, outputs, hidden or [], "relu", dropout, dropout)

    def encode(self, x: Tensor) -> Tensor:
        return self.head.encode(self.features(x).permute(0, 2, 3, 1))  # as they lie in memory

    def forward(self, x: Tensor) -> Tensor:
        return self.head.output(self.encode(x))


def convolution_blocks(
    shape: tuple[int, int, int],
    channels: list[int],
    kernels: int | list[int],
    pools: int | list[int] = 2,
    pooling: str = "max",
    batch_norm: bool = True,
) -> tuple[nn.Sequential, tuple[int, int, int]]:
    """The blocks, and the shape of their output.

    Pooling comes before batch norm and ReLU so that those see a quarter of the values.
    Convolutions are padded to keep the size and pooling rounds up, so any image fits.
    """
    if pooling not in POOLS:
        raise unknown("pooling", pooling, POOLS)
    depth, height, width = shape
    sizes = zip(
        pairwise([depth, *channels]),
        for_each_block("kernels", kernels, len(channels)),
        for_each_block("pools", pools, len(channels)),
        strict=True,
    )
    blocks = nn.Sequential()
    for (inputs, depth), kernel, pool in sizes:
        blocks.append(nn.Conv2d(inputs, depth, kernel, padding="same", bias=not batch_norm))
        if pool > 1:
            blocks.append(POOLS[pooling](pool, ceil_mode=True))
            height, width = -(-height // pool), -(-width // pool)
        if batch_norm:
            blocks.append(nn.BatchNorm2d(depth))
        blocks.append(nn.ReLU(inplace=True))
    blocks.to(memory_format=torch.channels_last)  # type: ignore[call-overload]
    return blocks, (depth, height, width)


def for_each_block(name: str, sizes: int | list[int], blocks: int) -> list[int]:
    sizes = [sizes] if isinstance(sizes, int) else sizes
    if len(sizes) not in (1, blocks):
        raise DlzooError(
            f"model.{name}={sizes} does not fit the {blocks} blocks of model.channels. "
            f"Give one size, or {blocks}."
        )
    return sizes * blocks if len(sizes) == 1 else sizes
