"""The convolutional deep belief net (Lee, Grosse, Ranganath & Ng 2009), as a classifier."""

from collections.abc import Sequence
from typing import Any

from torch import Tensor, nn

from dlzoo.models.cnn import for_each_block
from dlzoo.models.conv_rbm import ConvRBM
from dlzoo.models.dropout import Dropout
from dlzoo.models.mlp import MLP
from dlzoo.models.stack import Pretrained, Stack, one_by_one


class ConvStack(Stack):
    """Each layer's pooled maps are the next one's image."""

    own_task = "convolutional_stack"

    def decode(self, code: Tensor, size: Tensor | None = None) -> Tensor:
        for layer in reversed(list(self)):
            code = layer.decode(code)
        return code

    def reconstruct(self, x: Tensor) -> Tensor:
        *lower, top = self
        if not lower:
            return top.reconstruct(x)
        below = ConvStack(lower)
        return below.decode(top.reconstruct(below.encode(x)))


class ConvDBN(nn.Module):
    """Convolutional RBMs, whose last pooled maps go to an MLP.

    Args:
        kernels, pools: each layer's window sizes, or one size for all.
    """

    def __init__(
        self,
        shape: tuple[int, ...],
        outputs: int,
        channels: list[int],
        kernels: int | list[int],
        pools: int | list[int] = 2,
        hidden: Sequence[int] = (),
        visible_units: Any = "binary",
        init_std: float = 0.01,
        input_dropout: float = 0.0,
        dropout: float = 0.0,
    ) -> None:
        super().__init__()
        self.layers, self.input_dropout = nn.ModuleList(), Dropout(input_dropout)
        sides = for_each_block("kernels", kernels, len(channels))
        for sizes in zip(
            channels, sides, for_each_block("pools", pools, len(channels)), strict=True
        ):
            self.layers.append(rbm := ConvRBM(shape, *sizes, visible_units, init_std))
            shape, visible_units = rbm.code_shape, "binary"
        inputs = shape[0] * shape[1] * shape[2]
        self.head = MLP(inputs, outputs, list(hidden), "relu", dropout, dropout)

    def pretrained_layers(self) -> list[Pretrained]:
        return one_by_one(self.layers, ConvStack)

    def encode(self, x: Tensor) -> Tensor:
        x = self.input_dropout(x)
        for layer in self.layers:
            x = layer.encode(x)  # type: ignore[operator]
        return self.head.encode(x)

    def forward(self, x: Tensor) -> Tensor:
        return self.head.output(self.encode(x))
