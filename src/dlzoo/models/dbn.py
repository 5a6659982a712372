"""The deep belief net as a classifier (Hinton & Salakhutdinov 2006, p. 507)."""

from functools import partial

from dlzoo.models.rbm import RBM
from dlzoo.models.stack import Stack, StackClassifier, stacked
from dlzoo.models.units import Units


class DBN(StackClassifier):
    """A stack of RBMs, whose weights and hidden biases are the layers of a logistic network."""

    def __init__(
        self,
        inputs: int,
        outputs: int,
        hidden: list[int],
        visible_units: str = "binary",
        init_std: float = 0.01,
        input_dropout: float = 0.0,
        dropout: float = 0.0,
        hidden_units: str | Units | list[str | Units] = "binary",
    ) -> None:
        rbms = stacked(partial(RBM, init_std=init_std), inputs, hidden, visible_units, hidden_units)
        super().__init__(rbms, outputs, input_dropout, dropout)

    def as_generative(self) -> Stack:
        """The RBMs alone. They model the data only until backpropagation has changed them."""
        return Stack(list(self.layers))  # type: ignore[arg-type]
