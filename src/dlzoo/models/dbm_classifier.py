"""The network that a deep Boltzmann machine starts (Salakhutdinov & Hinton 2009, section 3.3)."""

import torch
from torch import Tensor

from dlzoo.models.mlp import MLP


class DBMClassifier(MLP):
    """h¹ = σ(v·W⁰ + q(h²)·W¹ᵀ + b¹), and then the upper layers. Its input is v beside q(h²)."""

    def __init__(
        self, sizes: list[int], outputs: int, input_dropout: float, dropout: float
    ) -> None:
        super().__init__(sizes[0] + sizes[2], outputs, sizes[1:], "sigmoid", input_dropout, dropout)

    @torch.no_grad()
    def start_from(self, weights: list[Tensor], biases: list[Tensor]) -> None:
        """A layer that loses its input from above gets the one that half-on units would give."""
        first = torch.cat([weights[0], weights[1].t()])
        for n, (layer, weight) in enumerate(
            zip(self.layers, [first, *weights[1:]], strict=True), 1
        ):
            from_above = weights[n].sum(dim=1) / 2 if 1 < n < len(weights) else 0
            layer.load_state_dict({"weight": weight.t(), "bias": biases[n] + from_above})
