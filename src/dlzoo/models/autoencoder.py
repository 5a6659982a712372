"""The deep autoencoder of Hinton & Salakhutdinov 2006."""

from collections.abc import Sequence
from functools import partial
from typing import Any

import torch
from torch import Tensor, nn

from dlzoo.models.dropout import Dropout
from dlzoo.models.layer import Layer
from dlzoo.models.rbm import RBM
from dlzoo.models.stack import Stack, stacked
from dlzoo.runtime.products import affine


class Unrolled(Stack):
    """A stack whose downward pass has weights of its own (Fig. 1 of the paper).

    The encoder is the layers' weights and hidden biases; the decoder is `decoder` and the layers'
    visible biases.
    """

    def __init__(self, layers: Sequence[Layer], input_dropout: float) -> None:
        super().__init__(layers)
        self.input_dropout = Dropout(input_dropout)
        self.decoder = nn.ParameterList(torch.empty(layer.weight.shape[::-1]) for layer in layers)
        self.unroll()
        self.register_load_state_dict_post_hook(_unroll_if_no_decoder_came)

    @torch.no_grad()
    def unroll(self) -> None:
        """Start the decoder from the layers' own downward weights."""
        for weight, layer in zip(self.decoder, self, strict=True):
            weight.copy_(layer.downward_weight)

    def encode(self, x: Tensor) -> Tensor:
        return super().encode(self.input_dropout(x))

    def visible_drive(self, code: Tensor) -> Tensor:
        (bottom_weight, bottom), *upper = zip(self.decoder, self, strict=True)
        for weight, layer in reversed(upper):
            code = layer.visible.mean(affine(code, weight, layer.visible_bias))
        return affine(code, bottom_weight, bottom.visible_bias)


def _unroll_if_no_decoder_came(model: Unrolled, keys: Any) -> None:
    if "decoder.0" in keys.missing_keys:  # the weights were those of an RBM or a classifier
        model.unroll()


class Autoencoder(Unrolled):
    """A stack of RBMs, unrolled. The top one has linear hidden units, which are the code."""

    def __init__(
        self,
        inputs: int,
        hidden: list[int],
        visible_units: str = "binary",
        init_std: float = 0.01,
        input_dropout: float = 0.0,
    ) -> None:
        rbms = stacked(partial(RBM, init_std=init_std), inputs, hidden, visible_units, "gaussian")
        super().__init__(rbms, input_dropout)
