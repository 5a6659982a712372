"""The deep belief net as a classifier (Hinton & Salakhutdinov 2006, p. 507)."""

from functools import partial

from dlzoo.models.rbm import RBM
from dlzoo.models.stack import StackClassifier, stacked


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
    ) -> None:
        rbms = stacked(partial(RBM, init_std=init_std), inputs, hidden, visible_units)
        super().__init__(rbms, outputs, input_dropout, dropout)
