"""The plain recurrent layer (Elman 1990)."""

import torch
from torch import Tensor

from dlzoo.kernels.recurrent import rnn
from dlzoo.models.cells.cell import Cell, in_one_call


class RNN(Cell):
    @in_one_call(rnn)
    def step(self, Wx: Tensor, state: Tensor, U: Tensor) -> Tensor:
        [h] = state
        return torch.tanh(Wx + h @ U.T)[None]
