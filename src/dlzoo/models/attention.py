"""A decoder that learns where to look (Bahdanau et al. 2015), over a convolutional encoder."""

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from dlzoo.errors import DlzooError
from dlzoo.kernels.activations import scaled_tanh
from dlzoo.models.cnn import convolution_blocks
from dlzoo.models.dropout import Dropout


class Attention(nn.Module):
    """Reads the symbols in an image from left to right, and then says "end".

    The encoder gives an annotation hⱼ of each column of its maps. For each output, from state s₋:

        α = softmax over j of v·tanh(W·s₋ + U·hⱼ),    c = Σ αⱼ·hⱼ,    s = LSTM(s₋, [y₋, c])

    and the scores come from s and c. y₋ is the decoder's own last answer.

    Args:
        outputs: the symbols, with "end".
        steps: the most outputs, with "end".
        channels, kernels: of the encoder's blocks, each of which halves the image.
        hidden: the size of the annotations and of the decoder.
    """

    def __init__(
        self,
        shape: tuple[int, int, int],
        outputs: int,
        steps: int,
        channels: list[int],
        kernels: int | list[int],
        hidden: list[int],
        dropout: float = 0.0,
    ) -> None:
        super().__init__()
        if len(hidden) != 1:
            raise DlzooError(
                f"The decoder has one layer, but model.hidden={hidden}. Give one size."
            )
        self.steps, size = steps, hidden[0]
        self.features, (depth, height, width) = convolution_blocks(shape, channels, kernels)
        self.columns = nn.Linear(depth * height * 3, size)  # a column and its two neighbours
        # Convolutions can't tell where they are, so each column learns a mark: at first, a ramp.
        self.places = nn.Parameter(torch.linspace(-1, 1, width)[:, None] * torch.randn(size))
        self.W, self.U = nn.Linear(size, size, bias=False), nn.Linear(size, size)
        self.v = nn.Linear(size, 1, bias=False)
        self.embedding, self.decoder = nn.Embedding(outputs, size), nn.LSTMCell(2 * size, size)
        self.dropout, self.output = Dropout(dropout), nn.Linear(2 * size, outputs)

    def annotate(self, x: Tensor) -> Tensor:
        """(batch, columns, size)"""
        columns = self.features(x).permute(0, 3, 2, 1).flatten(2)
        neighbourhoods = F.pad(columns, (0, 0, 1, 1)).unfold(1, 3, 1).flatten(2)
        return F.relu(self.columns(neighbourhoods)) + self.places

    def attend(self, x: Tensor) -> tuple[Tensor, Tensor]:
        """(batch, steps, outputs) scores, and the (batch, steps, columns) weights α."""
        h = self.annotate(x)
        keys, y = self.U(h), h.new_zeros(len(x), h.shape[2])
        state, scores, weights = (y, y), [], []
        for _ in range(self.steps):
            alpha = self.v(scaled_tanh(self.W(state[0])[:, None] + keys)).softmax(dim=1)
            c = (alpha * h).sum(dim=1)
            state = self.decoder(torch.cat([y, c], dim=1), state)
            scores.append(self.output(self.dropout(torch.cat([state[0], c], dim=1))))
            weights.append(alpha[..., 0])
            y = self.embedding(scores[-1].argmax(dim=1))
        return torch.stack(scores, dim=1), torch.stack(weights, dim=1)

    def forward(self, x: Tensor) -> Tensor:
        return self.attend(x)[0]
