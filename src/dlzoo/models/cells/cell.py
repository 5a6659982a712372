"""What the recurrent layers share."""

from abc import ABC, abstractmethod
from collections.abc import Callable
from typing import Any

import torch
from torch import Tensor, nn

from dlzoo.kernels import choice
from dlzoo.models.dropout import Dropout


def in_one_call(kernel: Callable[..., Any]) -> Callable[[choice.Plain], choice.Plain]:
    """Names a kernel that does this `step` over a whole sequence. Another step has none."""

    def decorate(step: choice.Plain) -> choice.Plain:
        vars(step)["kernel"] = kernel
        return step

    return decorate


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
        state, W, U, b = (tensor.to(x.dtype) for tensor in (state, *weights))
        if (kernel := getattr(self.step, "kernel", None)) and choice.wanted.get():
            return kernel(self, x, state, W, U, b)
        outputs = []
        for x_t in x:
            state = self.step(x_t @ W.T + b, state, U)
            outputs.append(state[0])
        return torch.stack(outputs), state

    @abstractmethod
    def step(self, Wx: Tensor, state: Tensor, U: Tensor) -> Tensor:
        """The next (parts, batch, size) state, whose first part is h. `Wx` is W·x + b."""
