"""The multilayer perceptron (Rumelhart, Hinton & Williams 1986)."""

from itertools import pairwise

from torch import Tensor, nn

from dlzoo.errors import unknown
from dlzoo.models.dropout import Dropout
from dlzoo.models.linear import Linear

ACTIVATIONS = {"sigmoid": nn.Sigmoid, "tanh": nn.Tanh, "relu": nn.ReLU}


class MLP(nn.Module):
    """h ← f(W·h + b) for each hidden layer, then a linear layer of class scores or values."""

    def __init__(
        self,
        inputs: int,
        outputs: int,
        hidden: list[int],
        activation: str = "relu",
        input_dropout: float = 0.0,
        dropout: float = 0.0,
    ) -> None:
        super().__init__()
        if activation not in ACTIVATIONS:
            raise unknown("activation", activation, ACTIVATIONS)
        sizes = [inputs, *hidden]
        self.layers = nn.ModuleList(Linear(*pair) for pair in pairwise(sizes))
        self.activation = ACTIVATIONS[activation]()
        self.input_dropout, self.dropout = Dropout(input_dropout), Dropout(dropout)
        self.output = Linear(sizes[-1], outputs)

    def encode(self, x: Tensor) -> Tensor:
        h = self.input_dropout(x.flatten(1))
        for layer in self.layers:
            h = self.dropout(self.activation(layer(h)))
        return h

    def forward(self, x: Tensor) -> Tensor:
        return self.output(self.encode(x))
