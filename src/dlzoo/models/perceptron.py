"""The perceptron (Rosenblatt 1958): McCulloch-Pitts threshold units whose weights learn."""

import torch.nn.functional as F
from torch import Tensor, nn


class Perceptron(nn.Linear):
    """For two classes, one unit fires when w·x + b > 0. For more, the most excited unit wins."""

    probabilistic = False

    def __init__(self, inputs: int, outputs: int) -> None:
        super().__init__(inputs, 1 if outputs == 2 else outputs)
        nn.init.zeros_(self.weight)
        nn.init.zeros_(self.bias)

    def forward(self, input: Tensor) -> Tensor:
        """(batch, classes) scores. A lone unit competes with its threshold, 0."""
        excitation = super().forward(input.flatten(1))
        return F.pad(excitation, (1, 0)) if self.out_features == 1 else excitation
