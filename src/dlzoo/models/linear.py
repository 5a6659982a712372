"""Torch's fully connected layer, on the quickest kernel."""

from torch import Tensor, nn

from dlzoo.kernels.products import linear


class Linear(nn.Linear):
    def forward(self, input: Tensor) -> Tensor:
        return linear(input, self.weight, self.bias)
