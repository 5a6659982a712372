"""The convolutional RBM (Lee, Grosse, Ranganath & Ng 2009)."""

import math

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from dlzoo.errors import DlzooError
from dlzoo.kernels.choice import accelerated_by
from dlzoo.kernels.convolutions import by_blocks_of_pixels
from dlzoo.models.layer import Reconstructor
from dlzoo.models.max_pooled import MaxPooled
from dlzoo.models.units import Units, units_named


@accelerated_by(by_blocks_of_pixels)
def downward(maps: Tensor, weight: Tensor) -> Tensor:
    """Each unit adds its filter, times its state, to the pixels that it sees."""
    return F.conv_transpose2d(maps, weight)


class ConvRBM(Reconstructor):
    """E(v, h) = -Σ_k hᵏ·(Wᵏ ⋆ v + b_k) - Σ_c a_c·Σ vᶜ, for filters Wᵏ and colour channels c.

    States are flat rows, as for any RBM. The code is the pooled maps. Where the blocks would not
    fill a map, the image gets a margin of zeros at its right and bottom.
    """

    own_task = "convolutional"

    def __init__(
        self,
        shape: tuple[int, ...],
        channels: int | list[int],
        kernels: int | list[int],
        pools: int | list[int] = 2,
        visible_units: str | Units = "binary",
        init_std: float = 0.01,
    ) -> None:
        super().__init__()
        maps, side, pool = (
            _one("channels", channels),
            _one("kernels", kernels),
            _one("pools", pools),
        )
        colours, *sides = self.shape = shape
        if side > min(sides):
            raise DlzooError(
                f"A filter of {side}x{side} does not fit a layer's input of {sides[0]}x{sides[1]}. "
                "Lower model.kernels or model.pools, or use fewer layers."
            )
        height, width = (math.ceil((size - side + 1) / pool) for size in sides)
        self.code_shape, self.code_size = (maps, height, width), maps * height * width
        self.margin = 0, width * pool + side - 1 - sides[1], 0, height * pool + side - 1 - sides[0]
        self.visible = units_named(visible_units, math.prod(shape))
        self.hidden = MaxPooled((maps, height * pool, width * pool), pool)
        weight = torch.randn(maps, colours, side, side) * init_std
        self.weight = nn.Parameter(weight.to(memory_format=torch.channels_last))
        self.visible_bias = nn.Parameter(torch.zeros(colours))
        self.hidden_bias = nn.Parameter(torch.zeros(maps))

    @property
    def filters(self) -> Tensor:
        return self.weight

    def as_images(self, v: Tensor) -> Tensor:
        """With their margin."""
        images = F.pad(v.reshape(-1, *self.shape), self.margin)
        return images.to(memory_format=torch.channels_last)

    def hidden_drive(self, v: Tensor) -> Tensor:
        W, b = self.weight.to(v.dtype), self.hidden_bias.to(v.dtype)
        return self.hidden.as_rows(F.conv2d(self.as_images(v), W, b))

    def visible_drive(self, code: Tensor) -> Tensor:
        """Given the hidden units, before pooling."""
        _, height, width = self.shape
        images = downward(self.hidden.as_maps(code), self.weight.to(code.dtype))
        a = self.visible_bias.to(images.dtype)[:, None, None]
        return (images[..., :height, :width] + a).flatten(1)

    def free_energy(self, v: Tensor) -> Tensor:
        from_biases = v.reshape(-1, *self.shape).sum(dim=(2, 3)) @ self.visible_bias
        summed_out = self.hidden.log_partition(self.hidden_drive(v))
        return self.visible.own_energy(v.flatten(1)) - from_biases - summed_out

    def encode(self, x: Tensor) -> Tensor:
        return self.hidden.pooled(self.hidden_drive(x)).flatten(1)

    def unpooled(self, code: Tensor) -> Tensor:
        """The hidden units' means, if those of a block are all alike."""
        pool = self.hidden.pool
        maps = F.interpolate(code.reshape(-1, *self.code_shape), scale_factor=pool) / pool**2
        return self.hidden.as_rows(maps)

    def decode(self, code: Tensor, size: Tensor | None = None) -> Tensor:
        return self.visible.mean(self.visible_drive(self.unpooled(code)))

    def reconstruct(self, x: Tensor) -> Tensor:
        return self.visible.mean(self(x))

    def forward(self, x: Tensor) -> Tensor:
        return self.visible_drive(self.hidden.mean(self.hidden_drive(x)))


def _one(name: str, sizes: int | list[int]) -> int:
    if isinstance(sizes, int):
        return sizes
    if len(sizes) != 1:
        raise DlzooError(
            f"A convolutional RBM has one layer, but model.{name}={sizes}. Give one number, or use "
            "model=conv_dbn for a stack."
        )
    return sizes[0]
