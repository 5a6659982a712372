"""Layers that are pretrained one by one, then fine-tuned as one network."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import pairwise
from typing import Any

from torch import Tensor, nn

from dlzoo.errors import DlzooError
from dlzoo.models.dropout import Dropout
from dlzoo.models.layer import Layer, Reconstructor
from dlzoo.models.linear import Linear


@dataclass(frozen=True)
class Pretrained:
    """One layer of a model, as greedy pretraining sees it.

    Attributes:
        inputs: from a batch's inputs and targets to the layer's inputs, if they differ.
        scored: the network, from the data's inputs on, that shows how far the layer has come.
        needs_targets: whether `inputs` reads them, so that unlabelled examples are of no use.
    """

    layer: nn.Module
    inputs: Callable[[Tensor, Tensor | None], Tensor] | None
    scored: nn.Module
    needs_targets: bool = False


def one_by_one(layers: Iterable[Any], kind: "type[Stack] | None" = None) -> list[Pretrained]:
    """Each layer learns from the mean states of those below it, as a stack of this kind."""
    layers, kind = list(layers), kind or Stack

    def inputs_above(below: list[Layer]) -> Callable[[Tensor, Tensor | None], Tensor] | None:
        stack = kind(below) if below else None
        return None if stack is None else lambda x, y: stack.encode(x)

    return [
        Pretrained(layer, inputs_above(layers[:depth]), kind(layers[: depth + 1]))
        for depth, layer in enumerate(layers)
    ]


class Stack(Reconstructor):
    """Each layer's hidden units are the next one's visible units. Both passes use mean states."""

    own_task = "autoencode"

    def __init__(self, layers: Sequence[Layer]) -> None:
        super().__init__()
        self.layers = nn.ModuleList(layers)
        self.visible, self.code_size = layers[0].visible, layers[-1].code_size

    def __iter__(self) -> Iterator[Layer]:
        return iter(self.layers)  # type: ignore[arg-type]

    def pretrained_layers(self) -> list[Pretrained]:
        return one_by_one(self.layers)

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

    def pretrained_layers(self) -> list[Pretrained]:
        return one_by_one(self.layers)

    def encode(self, x: Tensor) -> Tensor:
        x = self.input_dropout(x)
        for layer in self.layers:
            x = self.dropout(layer.encode(x))  # type: ignore[operator]
        return x

    def forward(self, x: Tensor) -> Tensor:
        return self.output(self.encode(x))


def stacked(
    make: Callable[[int, int, Any, Any], Layer],
    inputs: int,
    hidden: list[int],
    bottom: Any,
    hidden_units: Any = "binary",
    top: str | None = None,
) -> list[Layer]:
    """Layers from `make(inputs, outputs, visible units, hidden units)`.

    Args:
        hidden_units: one type for all hidden layers, or a list with one for each.
        top: the type of the last hidden layer, if that differs.
    """
    if not hidden:
        raise DlzooError("model.hidden is empty. Give at least one layer size, such as [100].")
    units = hidden_units if isinstance(hidden_units, list) else [hidden_units] * len(hidden)
    if len(units) != len(hidden):
        raise DlzooError(
            f"model.hidden_units has {len(units)} types, for {len(hidden)} hidden layers. "
            "Give one type, or one for each layer."
        )
    sizes, units = [inputs, *hidden], [bottom, *units[:-1], top or units[-1]]
    return [make(*n, *kinds) for n, kinds in zip(pairwise(sizes), pairwise(units), strict=True)]
