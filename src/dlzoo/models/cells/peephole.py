"""The LSTM whose gates see the cell (Gers & Schmidhuber 2000; Graves 2013, Eqs. 7-11)."""

import torch
from torch import Tensor, nn

from dlzoo.kernels.peephole import peephole_lstm
from dlzoo.models.cells.cell import in_one_call
from dlzoo.models.cells.lstm import LSTM


class PeepholeLSTM(LSTM):
    """An LSTM whose i and f also get p·c₋, and whose o gets p·c, of the new state."""

    def __init__(
        self, inputs: int, size: int, recurrent_dropout: float = 0.0, forget_bias: float = 1.0
    ) -> None:
        super().__init__(inputs, size, recurrent_dropout, forget_bias)
        self.peepholes = nn.Parameter(torch.zeros(3 * size))  # of i, f and o

    @in_one_call(peephole_lstm)
    def step(self, Wx: Tensor, state: Tensor, U: Tensor) -> Tensor:
        (h, c), (p_i, p_f, p_o) = state, self.peepholes.chunk(3)
        i, f, g, o = (Wx + h @ U.T).chunk(4, dim=1)
        c = (f + p_f * c).sigmoid() * c + (i + p_i * c).sigmoid() * g.tanh()
        h = (o + p_o * c).sigmoid() * c.tanh()
        return torch.stack([h, c])
