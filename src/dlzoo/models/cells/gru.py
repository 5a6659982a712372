"""The gated recurrent unit (Cho et al. 2014, Eqs. 5-8)."""

import torch
from torch import Tensor, nn

from dlzoo.errors import unknown
from dlzoo.kernels.gru import gru
from dlzoo.models.cells.cell import Cell, in_one_call

RESETS = ("before", "after")


class GRU(Cell):
    """A reset gate r, an update gate z and a candidate state n.

    Args:
        reset: whether r acts "before" the product with U, as in Cho's paper, or "after" it, as in
            torch.
        forget_bias: z's first bias.
    """

    gates = 3  # r, z, n

    def __init__(
        self,
        inputs: int,
        size: int,
        recurrent_dropout: float = 0.0,
        forget_bias: float = 1.0,
        reset: str = "after",
    ) -> None:
        if reset not in RESETS:
            raise unknown("reset placement", reset, RESETS)
        super().__init__(inputs, size, recurrent_dropout)
        self.bias.detach()[size : 2 * size] = forget_bias
        self.reset_bias = nn.Parameter(torch.zeros(size)) if reset == "after" else None

    @in_one_call(gru)
    def step(self, Wx: Tensor, state: Tensor, U: Tensor) -> Tensor:
        [h], (Wx_r, Wx_z, Wx_n), (U_r, U_z, U_n) = state, Wx.chunk(3, dim=1), U.chunk(3)
        r = torch.sigmoid(Wx_r + h @ U_r.T)
        z = torch.sigmoid(Wx_z + h @ U_z.T)
        if self.reset_bias is None:
            n = torch.tanh(Wx_n + (r * h) @ U_n.T)
        else:
            n = torch.tanh(Wx_n + r * (h @ U_n.T + self.reset_bias))
        return (z * h + (1 - z) * n)[None]
