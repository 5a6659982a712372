"""Long short-term memory (Hochreiter & Schmidhuber 1997), with the forget gate of Gers 2000."""

import torch
from torch import Tensor

from dlzoo.models.cells.cell import Cell


class LSTM(Cell):
    """i, f, o = σ(drive),  g = tanh(drive),  c = f·c₋ + i·g,  h = o·tanh(c).  The state is (h, c).

    Args:
        forget_bias: f's first bias. i's is 1 less this, so that a long memory is not flooded.
    """

    gates = 4  # i, f, g, o
    state_parts = 2

    def __init__(
        self, inputs: int, size: int, recurrent_dropout: float = 0.0, forget_bias: float = 1.0
    ) -> None:
        super().__init__(inputs, size, recurrent_dropout)
        i, f, _, _ = self.bias.detach().chunk(4)
        i.fill_(min(1 - forget_bias, 0))
        f.fill_(forget_bias)

    def read(
        self, x: Tensor, state: Tensor, W: Tensor, U: Tensor, b: Tensor
    ) -> tuple[Tensor, Tensor]:
        if len(x) == 1:  # the fused kernel would spend longer rearranging its weights
            h, c = torch.lstm_cell(x[0], state.unbind(), W, U, b, torch.zeros_like(b))
            return h[None], torch.stack([h, c])
        return self.by_torch(torch.lstm, x, state, W, U, b, torch.zeros_like(b))
