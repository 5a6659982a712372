"""A convolution along time, as a layer below recurrent ones."""

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from dlzoo.models.linear import Linear


class CausalConvolution(nn.Module):
    """ReLU units that see a step and the `kernel` - 1 before it. Its state is those steps."""

    def __init__(self, inputs: int, size: int, kernel: int) -> None:
        super().__init__()
        self.kernel, self.taps = kernel, Linear(inputs * kernel, size)

    def forward(self, x: Tensor, state: Tensor | None = None) -> tuple[Tensor, Tensor]:
        earlier = x.new_zeros(self.kernel - 1, *x.shape[1:]) if state is None else state
        seen = torch.cat([earlier.to(x.dtype), x])
        return F.relu(self.taps(seen.unfold(0, self.kernel, 1).flatten(2))), seen[len(x) :]
