"""A deep Boltzmann machine, or a part of one, seen as an RBM."""

from collections.abc import Iterator
from itertools import accumulate

import torch
from torch import Tensor, nn

from dlzoo.kernels.products import affine
from dlzoo.models.covariance import Covariance
from dlzoo.models.rbm import RBM
from dlzoo.models.units import Binary, Mixed, Units


class Pair(RBM):
    """Two neighbouring layers. `upward` and `downward` multiply what each sends to the other."""

    upward = downward = 1

    def __init__(self, weight: Tensor, below: Tensor, above: Tensor, visible: Units) -> None:
        nn.Module.__init__(self)
        self.covariance = Covariance()
        self.weight, self.visible_bias, self.hidden_bias = weight, below, above  # type: ignore[assignment]
        self.visible, self.hidden, self.code_size = visible, Binary(), len(above)

    def hidden_drive(self, v: Tensor) -> Tensor:
        return affine(self.upward * v, self.weight, self.hidden_bias)

    def visible_drive(self, code: Tensor) -> Tensor:
        return affine(self.downward * code, self.downward_weight, self.visible_bias)


class Alternating(RBM):
    """Even layers touch only odd ones, so each set is one side of an RBM.

    So Gibbs sampling, scouts and annealing need nothing new. Its weights are copies, in blocks.
    """

    def __init__(
        self, weights: list[Tensor], biases: list[Tensor], units: list[Units], first: int
    ) -> None:
        nn.Module.__init__(self)
        self.covariance = Covariance()
        self.weights, self.biases, self.first = weights, biases, first
        sizes = list(map(len, biases))
        self.visible, self.hidden = map(_side_by_side, self.sides(units), self.sides(sizes))
        self.places = {  # of each layer, on its side
            n: slice(end - sizes[n], end)
            for side in self.sides(list(range(len(sizes))))
            for n, end in zip(side, accumulate(sizes[n] for n in side), strict=True)
        }
        shape = [sum(side) for side in self.sides(sizes)]
        self.weight, self.code_size = biases[0].new_zeros(shape), shape[1]  # type: ignore[assignment]
        self.update()

    def sides(self, of_layers: list) -> tuple[list, list]:
        """Those of the visible side, and those of the hidden side."""
        return of_layers[self.first :: 2], of_layers[1 - self.first :: 2]

    def joined(self, of_layers: list[Tensor]) -> tuple[Tensor, Tensor]:
        """The layers' states or biases, as one tensor for each side."""
        visible, hidden = self.sides(of_layers)
        return torch.cat(visible, dim=-1), torch.cat(hidden, dim=-1)

    def layers(self, v: Tensor, h: Tensor) -> list[Tensor]:
        """The reverse of `joined`."""
        return [(v, h)[(n + self.first) % 2][..., self.places[n]] for n in range(len(self.biases))]

    def blocks(self, matrix: Tensor) -> Iterator[Tensor]:
        """Where each of the machine's (lower, upper) weights lies in a (visible, hidden) matrix."""
        for n in range(len(self.weights)):
            lower_first = matrix.t() if (n + self.first) % 2 else matrix
            yield lower_first[self.places[n], self.places[n + 1]]

    @torch.no_grad()
    def update(self) -> None:
        """Take up the machine's present parameters."""
        self.visible_bias, self.hidden_bias = self.joined(self.biases)  # type: ignore[assignment]
        for block, weight in zip(self.blocks(self.weight), self.weights, strict=True):
            block.copy_(weight)


def _side_by_side(kinds: list[Units], widths: list[int]) -> Units:
    return Binary() if all(kind.binary for kind in kinds) else Mixed(kinds, widths)
