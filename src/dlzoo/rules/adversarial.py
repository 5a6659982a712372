"""Adversarial training (Goodfellow, Shlens & Szegedy 2015), with a step of Euclidean length."""

import torch.nn.functional as F
from torch import Tensor

from dlzoo.rules.backprop import Backprop


class Adversarial(Backprop):
    """Adds the gradient at x + ε·g/‖g‖, where g is that of the example's loss with respect to x."""

    replayable = True

    def __call__(self, x: Tensor, y: Tensor | None) -> Tensor:
        loss = super().__call__(x := x.detach().requires_grad_(), y)
        assert x.grad is not None
        uphill = F.normalize(x.grad.flatten(1).float(), eps=1e-30).view_as(x)
        super().__call__((x.detach() + self.settings.adversarial * uphill).to(x.dtype), y)
        return loss
