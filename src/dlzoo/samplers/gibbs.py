"""Block Gibbs sampling of an RBM."""

from torch import Tensor

from dlzoo.models.rbm import RBM


class Gibbs:
    """Chains that draw all of h given v, then all of v given h.

    A chain keeps E[h | v] and draws h only when it moves on, because learning wants the mean.

    Args:
        sample_visible: if False, v is its mean given h, as in Hinton's CD-1. Such chains are less
            noisy, but do not converge to the model's distribution.
    """

    def __init__(self, sample_visible: bool = True) -> None:
        self.sample_visible = sample_visible
        self.chains: dict[str, Tensor] = {}

    def init(self, v: Tensor, hidden_mean: Tensor) -> None:
        self.chains = {"visible": v, "hidden_mean": hidden_mean}

    def step(self, rbm: RBM) -> None:
        size = rbm.visible.size(self.chains["visible"])
        v = rbm.decode(rbm.hidden.sample(self.chains["hidden_mean"]), size)
        if self.sample_visible:
            v = rbm.visible.sample(v, size)
        self.init(v, rbm.encode(v))
