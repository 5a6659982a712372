"""Adversarial training (Goodfellow, Shlens & Szegedy 2015), with a step of Euclidean length."""

from collections.abc import Iterator
from contextlib import contextmanager

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from dlzoo.rules.backprop import Backprop


class Adversarial(Backprop):
    """Learns from x + ε·g/‖g‖, where g is the gradient of the example's loss with respect to x.

    With the setting `clean`, it learns from x itself as well.
    """

    replayable = True

    def __call__(self, x: Tensor, y: Tensor | None) -> Tensor:
        x = x.detach().requires_grad_()
        if self.settings.clean:
            loss = super().__call__(x, y)
        else:
            with _only_observed(self.model):
                loss = super().__call__(x, y)
        assert x.grad is not None
        moved = x.detach() + self.settings.adversarial * _unit_rows(x.grad).view_as(x)
        super().__call__(moved.to(x.dtype), y)
        return loss


def _unit_rows(g: Tensor) -> Tensor:
    """A sure example's gradient is so small that its squares would vanish, unless scaled first."""
    g = g.flatten(1).float()
    return F.normalize(F.normalize(g, p=torch.inf, eps=1e-37))


@contextmanager
def _only_observed(model: nn.Module) -> Iterator[None]:
    """Without dropout, and with no gradient for the weights."""
    learning = [p for p in model.parameters() if p.requires_grad]
    noisy = [m for m in model.modules() if isinstance(m, nn.Dropout) and m.training]

    def switch(on: bool) -> None:
        for parameter in learning:
            parameter.requires_grad_(on)
        for dropout in noisy:
            dropout.train(on)

    switch(False)
    try:
        yield
    finally:
        switch(True)
