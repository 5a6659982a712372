"""Two sets of units and the weights between them: what RBMs and shallow autoencoders share."""

from abc import ABC, abstractmethod

import torch
from torch import Tensor, nn

from dlzoo.kernels.products import affine
from dlzoo.models.units import Units


class Reconstructor(nn.Module, ABC):
    """A model that maps inputs to a code and back. Its forward pass gives the inputs' drive."""

    visible: Units
    code_size: int
    own_task = "reconstruct"

    @abstractmethod
    def encode(self, x: Tensor) -> Tensor:
        """(batch, code) mean states of the innermost units."""

    @abstractmethod
    def visible_drive(self, code: Tensor) -> Tensor:
        """(batch, inputs) total input to the visible units, given a code."""

    def decode(self, code: Tensor, size: Tensor | None = None) -> Tensor:
        """(batch, inputs) mean visible states. Word counts add up to `size`, or to 1."""
        return self.visible.mean(self.visible_drive(code), size)

    def reconstruct(self, x: Tensor) -> Tensor:
        return self.decode(self.encode(x), self.visible.size(x))

    def forward(self, x: Tensor) -> Tensor:
        return self.visible_drive(self.encode(x))


class Layer(Reconstructor):
    def __init__(
        self, inputs: int, outputs: int, visible: Units, hidden: Units, init_std: float
    ) -> None:
        super().__init__()
        self.visible, self.hidden = visible, hidden
        self.code_size = outputs
        self.weight = nn.Parameter(torch.randn(inputs, outputs) * init_std)
        self.visible_bias = nn.Parameter(torch.zeros(inputs))
        self.hidden_bias = nn.Parameter(torch.zeros(outputs))

    @property
    def downward_weight(self) -> Tensor:
        return self.weight.t()

    @property
    def filters(self) -> Tensor:
        """One row of weights for each hidden unit."""
        return self.weight.t()

    def hidden_drive(self, v: Tensor) -> Tensor:
        if (size := self.visible.size(v)) is not None:  # each word brings its own copy of the bias
            return affine(v, self.weight) + size * self.hidden_bias.to(size.dtype)
        return affine(v, self.weight, self.hidden_bias)

    def visible_drive(self, code: Tensor) -> Tensor:
        return affine(code, self.downward_weight, self.visible_bias)

    def encode(self, x: Tensor) -> Tensor:
        return self.hidden.mean(self.hidden_drive(x.flatten(1)))
