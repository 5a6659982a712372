"""What the recurrent layers share."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator
from typing import Any

import torch
from torch import Tensor, nn

from dlzoo.models.dropout import Dropout
from dlzoo.runtime.products import affine

# (gradient, y) -> the gradient of the function's input, given its output y.
through_sigmoid = torch.ops.aten.sigmoid_backward
through_tanh = torch.ops.aten.tanh_backward


class Cell(nn.Module, ABC):
    """Each gate's drive is W·x + U·h₋ + b, with the gates stacked in torch's order.

    W, U and b are `input_weight`, `recurrent_weight` and `bias`.

    Args:
        recurrent_dropout: share of U set to 0 for a batch, in training (Merity et al. 2018).
    """

    gates = 1
    state_parts = 1

    def __init__(self, inputs: int, size: int, recurrent_dropout: float = 0.0) -> None:
        super().__init__()
        self.size, self.recurrent_dropout = size, Dropout(recurrent_dropout)
        self.input_weight = nn.Parameter(torch.empty(self.gates * size, inputs))
        self.recurrent_weight = nn.Parameter(torch.empty(self.gates * size, size))
        self.bias = nn.Parameter(torch.zeros(self.gates * size))
        for weight in (self.input_weight, self.recurrent_weight):
            nn.init.uniform_(weight, -(weight.shape[1] ** -0.5), weight.shape[1] ** -0.5)

    def forward(self, x: Tensor, state: Tensor | None = None) -> tuple[Tensor, Tensor]:
        """The (time, batch, size) outputs, and the (parts, batch, size) state after the last."""
        device = x.device.type
        if torch.is_autocast_enabled(device):
            x = x.to(torch.get_autocast_dtype(device))
        if state is None:
            state = x.new_zeros(self.state_parts, x.shape[1], self.size)
        weights = self.input_weight, self.recurrent_dropout(self.recurrent_weight), self.bias
        return self.read(x, state.to(x.dtype), *(weight.to(x.dtype) for weight in weights))

    @abstractmethod
    def read(
        self, x: Tensor, state: Tensor, W: Tensor, U: Tensor, b: Tensor
    ) -> tuple[Tensor, Tensor]:
        """`forward`, with everything in one precision."""

    def by_torch(
        self, fused: Callable[..., Any], x: Tensor, state: Tensor, *weights: Tensor
    ) -> tuple[Tensor, Tensor]:
        """`read`, by one layer of torch's own kernel, which takes W, U and two biases."""
        dtype, training = x.dtype, torch.is_grad_enabled()  # cuDNN keeps what backward needs
        if not x.is_cpu:  # cuDNN takes float32, to multiply in TF32, and its weights in one block
            precise = torch.promote_types(dtype, torch.float32)
            block = torch.cat([weight.flatten() for weight in weights]).to(precise)
            parts = block.split([weight.numel() for weight in weights])
            weights = tuple(map(Tensor.view_as, parts, weights))
            x, state = x.to(precise), state.to(precise)
        first = state if self.state_parts == 1 else state.split(1)
        with torch.autocast(x.device.type, enabled=False):
            h, *last = fused(x, first, weights, True, 1, 0.0, training, False, False)
        return h.to(dtype), torch.cat(last).to(dtype)


def history(first: Tensor, steps: int) -> Tensor:
    """Room for a state at times 0 to `steps`, with the first filled in."""
    states = first.new_empty(steps + 1, *first.shape)
    states[0] = first
    return states


def backwards(*sequences: Tensor) -> Iterator[tuple[Tensor, ...]]:
    """Views of the sequences' steps, side by side, from the last to the first."""
    return zip(*(reversed(sequence.unbind()) for sequence in sequences), strict=True)


def outer_sum(d_drive: Tensor, inputs: Tensor) -> Tensor:
    """A weight's gradient over all steps, as one product."""
    return affine(d_drive.flatten(0, 1).t(), inputs.flatten(0, 1))
