"""Stacked autoencoders, plain (Bengio et al. 2007) or denoising (Vincent et al. 2010)."""

from functools import partial

import torch
from torch import Tensor, nn

from dlzoo.errors import DlzooError
from dlzoo.kernels.draws import keep_mask
from dlzoo.models.autoencoder import Unrolled
from dlzoo.models.layer import Layer
from dlzoo.models.stack import StackClassifier, stacked
from dlzoo.models.units import units_named


class DenoisingLayer(Layer):
    """A shallow autoencoder that learns to give back x from a corrupted copy.

    Only its own forward pass corrupts, so the layers above it learn from clean codes.

    Args:
        masking: the share of inputs set to 0.
        noise: the standard deviation of Gaussian noise added to the inputs.
        tied: decode with the transpose of the encoder's weights.
    """

    def __init__(
        self,
        inputs: int,
        outputs: int,
        visible: str,
        hidden: str,
        masking: float,
        noise: float,
        tied: bool,
    ) -> None:
        units = units_named(visible, inputs), units_named(hidden, outputs)
        super().__init__(inputs, outputs, *units, init_std=inputs**-0.5)
        self.masking, self.noise = masking, noise
        self.untied_weight = (
            None if tied else nn.Parameter(self.weight.t().detach().contiguous().clone())
        )

    @property
    def downward_weight(self) -> Tensor:
        return self.weight.t() if self.untied_weight is None else self.untied_weight

    def corrupt(self, x: Tensor) -> Tensor:
        if self.noise:
            x = x + self.noise * torch.randn_like(x)
        return x * keep_mask(x, self.masking) if self.masking else x

    def forward(self, x: Tensor) -> Tensor:
        return super().forward(self.corrupt(x) if self.training else x)


def stacked_autoencoder(
    inputs: int,
    outputs: int | None,
    hidden: list[int],
    visible_units: str = "binary",
    masking: float = 0.25,
    noise: float = 0.0,
    tied: bool = True,
    unroll: bool | None = None,
    input_dropout: float = 0.0,
    dropout: float = 0.0,
) -> Unrolled | StackClassifier:
    """A classifier; or, if `unroll` or there is nothing to predict, a deep autoencoder."""
    layer = partial(DenoisingLayer, masking=masking, noise=noise, tied=tied)
    if unroll or (unroll is None and outputs is None):
        if dropout:
            raise DlzooError("An unrolled stack has no hidden dropout. Set model.dropout=0.")
        return Unrolled(
            stacked(layer, inputs, hidden, visible_units, top="gaussian"), input_dropout
        )
    if outputs is None:
        raise DlzooError("This data set has no targets for a classifier. Set model.unroll=true.")
    return StackClassifier(
        stacked(layer, inputs, hidden, visible_units), outputs, input_dropout, dropout
    )
