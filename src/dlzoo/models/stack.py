"""Layers that are pretrained one by one, then fine-tuned as one network."""

from collections.abc import Callable, Iterator, Sequence
from itertools import pairwise

from torch import Tensor, nn

from dlzoo.errors import DlzooError
from dlzoo.models.dropout import Dropout
from dlzoo.models.layer import Layer, Reconstructor
from dlzoo.models.linear import Linear


class Stack(Reconstructor):
    """Each layer's hidden units are the next one's visible units. Both passes use mean states."""

    def __init__(self, layers: Sequence[Layer]) -> None:
        super().__init__()
        self.layers = nn.ModuleList(layers)
        self.visible, self.code_size = layers[0].visible, layers[-1].code_size

    def __iter__(self) -> Iterator[Layer]:
        return iter(self.layers)  # type: ignore[arg-type]

    def encode(self, x: Tensor) -> Tensor:
        for layer in self:
            x = layer.encode(x)
        return x

    def visible_drive(self, code: Tensor) -> Tensor:
        bottom, *upper = self
        for layer in reversed(upper):
            code = layer.decode(code)
        return bottom.visible_drive(code)


class StackClassifier(nn.Module):
    """A stack's upward pass, under one new layer that gives class scores or values."""

    def __init__(
        self, layers: Sequence[Layer], outputs: int, input_dropout: float, dropout: float
    ) -> None:
        super().__init__()
        self.layers = nn.ModuleList(layers)
        self.input_dropout, self.dropout = Dropout(input_dropout), Dropout(dropout)
        self.output = Linear(layers[-1].code_size, outputs)

    def encode(self, x: Tensor) -> Tensor:
        x = self.input_dropout(x)
        for layer in self.layers:
            x = self.dropout(layer.encode(x))  # type: ignore[operator]
        return x

    def forward(self, x: Tensor) -> Tensor:
        return self.output(self.encode(x))


def stacked(
    make: Callable[[int, int, str, str], Layer],
    inputs: int,
    hidden: list[int],
    bottom: str,
    top: str = "binary",
) -> list[Layer]:
    """Layers from `make(inputs, outputs, visible, hidden)`, binary except at the two ends."""
    if not hidden:
        raise DlzooError("model.hidden is empty. Give at least one layer size, such as [100].")
    sizes, units = [inputs, *hidden], [bottom, *["binary"] * (len(hidden) - 1), top]
    return [make(*n, *kinds) for n, kinds in zip(pairwise(sizes), pairwise(units), strict=True)]
