"""Block Gibbs sampling of an RBM."""

from collections.abc import Callable
from typing import NamedTuple

from torch import Tensor

from dlzoo.kernels.binary_chains import in_integers
from dlzoo.models.rbm import RBM
from dlzoo.samplers.sampler import Sampler

Change = Callable[[Tensor], Tensor]


class Step(NamedTuple):
    h: Tensor
    visible_drive: Tensor
    v: Tensor


def gibbs_step(
    rbm: RBM, hidden_drive: Tensor, size: Tensor | None = None, tempered: Change = lambda x: x
) -> Step:
    """Draw h from p(h | v), and then a new v from p(v | h).

    Args:
        hidden_drive: b + v·W, which the caller usually has already.
        size: for word counts, each row's number of words.
        tempered: changes the visible units' drive, for a chain at another temperature.
    """
    h = rbm.hidden.sample(hidden_drive)
    visible_drive = rbm.visible_drive(h)
    v = rbm.visible.sample(tempered(visible_drive), size)
    return Step(h, visible_drive, v)


class Gibbs(Sampler):
    """Chains of Gibbs steps. Each keeps its hidden drive, which learning and its next step need."""

    def __init__(self, rbm: RBM) -> None:
        super().__init__()
        self.rbm = rbm

    def init(self, v: Tensor, hidden_drive: Tensor | None = None) -> None:
        drive = self.rbm.hidden_drive(v) if hidden_drive is None else hidden_drive
        self.chains = {"visible": v, "hidden_drive": drive}

    def move(self, chain: int, v: Tensor) -> None:
        super().move(chain, v)
        self.init(self.visible)

    def step(self, hold: Change | None = None) -> None:
        """With `hold`, which puts given values back, the other units follow their conditional."""
        size = self.rbm.visible.size(self.visible)
        v = gibbs_step(self.rbm, self.chains["hidden_drive"], size).v
        self.init(v if hold is None else hold(v))


class RoundedGibbs(Gibbs):
    """For learning: a long run of binary units may use weights that are rounded to 8 bits."""

    def run(self, steps: int) -> None:
        kind, v = type(self.rbm), NotImplemented
        if (kind.hidden_drive, kind.visible_drive) == (RBM.hidden_drive, RBM.visible_drive):
            v = in_integers(self.rbm, self.chains["hidden_drive"], steps)
        if v is NotImplemented:
            super().run(steps)
        else:
            self.init(v)


class Reconstruction(Gibbs):
    """Hinton's CD-1, in which v is its mean given h. That is less noisy, but is no true sample."""

    def step(self, hold: Change | None = None) -> None:
        h = self.rbm.hidden.sample(self.chains["hidden_drive"])
        self.init(self.rbm.decode(h, self.rbm.visible.size(self.visible)))
