"""Block Gibbs sampling of an RBM."""

from collections.abc import Callable

from torch import Tensor

from dlzoo.models.rbm import RBM
from dlzoo.samplers.sampler import Sampler


class Gibbs(Sampler):
    """Chains that draw all of h given v, then all of v given h.

    A chain keeps the hidden units' drive, which both learning and its next step need.

    Args:
        sample_visible: if False, v is its mean given h, as in Hinton's CD-1. Such chains are less
            noisy, but do not converge to the model's distribution.
    """

    def __init__(self, rbm: RBM, sample_visible: bool = True) -> None:
        super().__init__()
        self.rbm = rbm
        self.draw_visible = rbm.visible.sample if sample_visible else rbm.visible.mean

    def init(self, v: Tensor, hidden_drive: Tensor | None = None) -> None:
        drive = self.rbm.hidden_drive(v) if hidden_drive is None else hidden_drive
        self.chains = {"visible": v, "hidden_drive": drive}

    def move(self, chain: int, v: Tensor) -> None:
        super().move(chain, v)
        self.init(self.visible)

    def step(self, hold: Callable[[Tensor], Tensor] | None = None) -> None:
        """With `hold`, which puts given values back, the other units follow their conditional."""
        h = self.rbm.hidden.sample(self.chains["hidden_drive"])
        size = self.rbm.visible.size(self.chains["visible"])
        v = self.draw_visible(self.rbm.visible_drive(h), size)
        self.init(v if hold is None else hold(v))
