"""Long short-term memory (Hochreiter & Schmidhuber 1997), with the forget gate of Gers 2000."""

import torch
from torch import Tensor

from dlzoo.kernels.recurrent import lstm
from dlzoo.models.cells.cell import Cell, in_one_call


class LSTM(Cell):
    """A memory cell c behind input, forget and output gates i, f and o. The state is (h, c).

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

    @in_one_call(lstm)
    def step(self, Wx: Tensor, state: Tensor, U: Tensor) -> Tensor:
        h, c = state
        i, f, g, o = (Wx + h @ U.T).chunk(4, dim=1)
        c = f.sigmoid() * c + i.sigmoid() * g.tanh()
        h = o.sigmoid() * c.tanh()
        return torch.stack([h, c])
