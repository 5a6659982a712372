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
        if self.settings.clean:
            loss = self.backpropagate(probe := x.detach().requires_grad_(), y, self.loss)
        else:
            with self.probing(x) as probe:
                loss = self.backpropagate(probe, y, self.loss)
        self.backpropagate(self.moved(probe, self.settings.adversarial), y, self.loss)
        return loss

    @contextmanager
    def probing(self, x: Tensor) -> Iterator[Tensor]:
        """A copy of x that alone gets a gradient, while dropout is off."""
        with _only_observed(self.model):
            yield x.detach().requires_grad_()

    def moved(self, probe: Tensor, length: Tensor | float) -> Tensor:
        """Each example, after a step of this length along its gradient."""
        assert probe.grad is not None
        return (probe.detach() + length * _unit_rows(probe.grad).view_as(probe)).to(probe.dtype)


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
