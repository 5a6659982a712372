"""The plain recurrent layer (Elman 1990)."""

import torch
from torch import Tensor

from dlzoo.models.cells.cell import Cell


class RNN(Cell):
    """h = tanh(W·x + U·h₋ + b)"""

    def read(
        self, x: Tensor, state: Tensor, W: Tensor, U: Tensor, b: Tensor
    ) -> tuple[Tensor, Tensor]:
        return self.by_torch(torch.rnn_tanh, x, state, W, U, b, torch.zeros_like(b))
