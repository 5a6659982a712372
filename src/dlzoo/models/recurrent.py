"""The one sequence model: recurrent layers between an input and a linear output."""

from collections.abc import Callable
from functools import partial
from itertools import pairwise

import torch
from torch import Tensor, nn

from dlzoo.data.specs.sequences import present
from dlzoo.errors import DlzooError, unknown
from dlzoo.models.cells.convolution import CausalConvolution
from dlzoo.models.cells.gru import GRU
from dlzoo.models.cells.lstm import LSTM
from dlzoo.models.cells.peephole import PeepholeLSTM
from dlzoo.models.cells.rnn import RNN
from dlzoo.models.dropout import Dropout, SequenceDropout
from dlzoo.models.linear import Linear

State = list[Tensor]  # for each layer, (parts, batch, size)
TOKEN_EMBEDDING = 64
MOST_PADDED = 4  # steps read for each real one


class Recurrent(nn.Module):
    """Reads (batch, time, features) frames, (batch, time) tokens, or images row by row.

    No output depends on a later input, so padding at a sequence's end changes nothing.

    Args:
        shape: (time, features), (time,) for tokens, or an image's (channels, height, width).
        hidden: each recurrent layer's size.
        embedding: the size of a linear layer that comes first. Tokens always have one.
        tied: whether tokens share one matrix for their embedding and their scores.
        channels, kernel: of convolutions along time, below the recurrent layers.
        input_dropout: of the first layer's inputs.
        dropout: of each layer's outputs, with one mask for all steps (Gal & Ghahramani 2016).
    """

    filters = None  # its first layer sees one row of an image at a time

    def __init__(
        self,
        shape: tuple[int, ...],
        outputs: int,
        cell: str,
        hidden: list[int],
        embedding: int | None = None,
        tied: bool = False,
        channels: list[int] | None = None,
        kernel: int = 3,
        forget_bias: float = 1.0,
        reset: str = "after",
        input_dropout: float = 0.0,
        dropout: float = 0.0,
        recurrent_dropout: float = 0.0,
    ) -> None:
        super().__init__()
        cells: dict[str, Callable[..., nn.Module]] = {
            "rnn": RNN,
            "lstm": partial(LSTM, forget_bias=forget_bias),
            "peephole_lstm": partial(PeepholeLSTM, forget_bias=forget_bias),
            "gru": partial(GRU, forget_bias=forget_bias, reset=reset),
        }
        if cell not in cells:
            raise unknown("cell", cell, cells)
        if not hidden:
            raise DlzooError("model.hidden is empty. Give at least one layer size, such as [100].")
        self.embedding, width = _embedding(shape, outputs, embedding, hidden[-1] if tied else None)
        below = [width, *(channels or [])]
        self.layers = nn.ModuleList(CausalConvolution(*pair, kernel) for pair in pairwise(below))
        self.layers += [cells[cell](*n, recurrent_dropout) for n in pairwise([below[-1], *hidden])]
        self.input_dropout, self.dropout = Dropout(input_dropout), SequenceDropout(dropout)
        self.output = Linear(hidden[-1], outputs)
        self.steps_read = shape[-2] if len(shape) > 1 else shape[0]
        self.gain = width**0.5 / 2 if tied else 1  # output weights are too small to be inputs
        if tied:  # Press & Wolf 2017
            self.embedding.weight = self.output.weight

    def read(self, x: Tensor, state: State | None = None) -> tuple[Tensor, State]:
        """The top layer's (batch, time, size) outputs, and the state from which to read on."""
        if x.ndim == 4:
            x = x.transpose(1, 2).flatten(2)
        x = x.transpose(0, 1).contiguous()
        h = self.embedding(x.nan_to_num() if x.is_floating_point() else x.clamp_min(0))
        h, later = self.input_dropout(h * self.gain if self.gain != 1 else h), []
        for depth, layer in enumerate(self.layers):
            h, last = layer(h, state[depth] if state else None)
            h = self.dropout(h)
            later.append(last)
        return h.transpose(0, 1), later

    def every_step(self, x: Tensor, state: State | None = None) -> tuple[Tensor, State]:
        """The (batch, time, outputs) scores after each step, and the state."""
        h, state = self.read(x, state)
        return self.output(h.contiguous()), state

    def encode(self, x: Tensor) -> Tensor:
        """The top layer's output at each sequence's own last step."""
        if x.ndim == 4:
            return self.read(x)[0][:, -1]
        lengths = present(x).sum(dim=1)
        if x.is_cpu and len(x):  # a GPU would have to wait for the lengths
            x = x[:, : int(lengths.max())]
            if x.shape[1] * len(x) > MOST_PADDED * lengths.sum():  # a few are far longer
                long = lengths * len(x) > 2 * lengths.sum()
                codes = torch.cat([self.encode(x[~long]), self.encode(x[long])])
                return codes[long.argsort(stable=True).argsort()]
        return self.read(x)[0][torch.arange(len(x), device=x.device), lengths - 1]

    def forward(self, x: Tensor) -> Tensor:
        return self.output(self.encode(x))


def _embedding(
    shape: tuple[int, ...], tokens: int, size: int | None, tied_size: int | None
) -> tuple[nn.Module, int]:
    """The first layer, and the number of its outputs."""
    if tied_size and (len(shape) > 1 or size not in (None, tied_size)):
        raise DlzooError(
            "model.tied needs tokens, embedded at the last layer's size. "
            "Set model.tied=false, or for text model.embedding=null."
        )
    if len(shape) == 1:
        size = size or tied_size or TOKEN_EMBEDDING
        return nn.Embedding(tokens, size), size
    features = shape[-1] * (shape[0] if len(shape) == 3 else 1)
    return (Linear(features, size, bias=False), size) if size else (nn.Identity(), features)
