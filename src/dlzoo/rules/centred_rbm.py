"""The centred gradient of an RBM (Montavon & Müller 2012; Melchior, Fischer & Wiskott 2016)."""

import torch
from torch import Tensor

from dlzoo.errors import DlzooError
from dlzoo.models.rbm import RBM
from dlzoo.rules.rule import BatchMean

SHIFT = 0.02  # how far each batch moves the offsets


class Centring:
    """Learns as if the energy were -(v - μ)·W·(h - λ) - v·a' - h·b', for the data's means μ and λ.

    The model keeps its usual form, in which a = a' - W·λ and b = b' - μ·W. So the optimizer, of
    whatever kind, gets the gradients of W, a' and b', and the biases then make up for W's move.
    """

    NAMES = frozenset({"visible_offset", "hidden_offset"})

    def __init__(self, rbm: RBM, batch_mean: BatchMean) -> None:
        if rbm.visible.counts_words:
            raise DlzooError("Word counts scale the hidden biases, so they can't be centred.")
        self.rbm, self.batch_mean = rbm, batch_mean
        self.offsets: dict[str, Tensor] = {}

    def centre_gradient(self, v: Tensor, h: Tensor) -> None:
        W, a, b = self.rbm.weight, self.rbm.visible_bias, self.rbm.hidden_bias
        assert W.grad is not None and a.grad is not None and b.grad is not None
        if W.requires_grad and not (a.requires_grad and b.requires_grad):
            raise DlzooError("Centring moves the biases with the weights. Don't freeze only them.")
        self.batch_means = self.batch_mean(v, W.dtype), self.batch_mean(h, W.dtype)
        if not self.offsets:
            self.offsets = dict(
                zip(("visible_offset", "hidden_offset"), self.batch_means, strict=True)
            )
        mu, lam = self.offsets["visible_offset"], self.offsets["hidden_offset"]
        W.grad.addmm_(torch.stack([mu, a.grad], dim=1), torch.stack([b.grad, lam]), alpha=-1)
        self.before = W @ lam, mu @ W

    @torch.no_grad()
    def shift_biases(self) -> None:
        W, mu, lam = self.rbm.weight, self.offsets["visible_offset"], self.offsets["hidden_offset"]
        self.rbm.visible_bias.sub_(W @ lam - self.before[0])
        self.rbm.hidden_bias.sub_(mu @ W - self.before[1])
        # Only now, since offsets that depend on a batch would bias its gradient.
        self.offsets = {
            "visible_offset": mu.lerp(self.batch_means[0], SHIFT),
            "hidden_offset": lam.lerp(self.batch_means[1], SHIFT),
        }
