"""The deep autoencoder of Hinton & Salakhutdinov 2006."""

from collections.abc import Sequence
from functools import partial
from typing import Any

import torch
from torch import Tensor, nn

from dlzoo.kernels.products import affine
from dlzoo.models.dropout import Dropout
from dlzoo.models.layer import Layer
from dlzoo.models.rbm import RBM
from dlzoo.models.stack import Stack, stacked


class Centre(nn.Module):
    """Subtracts a mean, while fine-tuning has set one."""

    mean: Tensor | None = None

    def forward(self, x: Tensor) -> Tensor:
        return x if self.mean is None else x - self.mean


class Unrolled(Stack):
    """A stack whose downward pass has weights of its own (Fig. 1 of the paper).

    The encoder is the layers' weights and hidden biases; the decoder is `decoder`, from the code
    outwards, and the layers' visible biases.
    """

    def __init__(self, layers: Sequence[Layer], input_dropout: float) -> None:
        super().__init__(layers)
        self.input_dropout = Dropout(input_dropout)
        self.decoder = nn.ParameterList(
            torch.empty(layer.weight.shape[::-1]) for layer in layers[::-1]
        )
        self.encoder_centres = [Centre() for _ in layers]
        self.decoder_centres = [Centre() for _ in layers]
        self.unroll()
        self.register_load_state_dict_post_hook(_unroll_if_no_decoder_came)

    @torch.no_grad()
    def unroll(self) -> None:
        """Start the decoder from the layers' own downward weights."""
        for weight, layer in zip(self.decoder, list(self)[::-1], strict=True):
            weight.copy_(layer.downward_weight)

    def encode(self, x: Tensor) -> Tensor:
        x = self.input_dropout(x).flatten(1)
        for centre, layer in zip(self.encoder_centres, self, strict=True):
            x = layer.encode(centre(x))
        return x

    def visible_drive(self, code: Tensor) -> Tensor:
        *upper, bottom = zip(self.decoder_centres, self.decoder, list(self)[::-1], strict=True)
        for centre, weight, layer in upper:
            code = layer.visible.mean(affine(centre(code), weight, layer.visible_bias))
        centre, weight, layer = bottom
        return affine(centre(code), weight, layer.visible_bias)

    def affine_maps(self) -> list[tuple[Centre, Tensor, Tensor]]:
        """Each x·W + b as (where x is centred, W, b). Word counts, which scale b, are not."""
        up = zip(self.encoder_centres, self, strict=True)
        down = zip(self.decoder_centres, self.decoder, list(self)[::-1], strict=True)
        return [
            *(
                (c, layer.weight, layer.hidden_bias)
                for c, layer in up
                if not layer.visible.counts_words
            ),
            *((c, weight, layer.visible_bias) for c, weight, layer in down),
        ]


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
        rbms = stacked(
            partial(RBM, init_std=init_std), inputs, hidden, visible_units, top="gaussian"
        )
        super().__init__(rbms, input_dropout)
