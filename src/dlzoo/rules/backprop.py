"""Backpropagation (Rumelhart, Hinton & Williams 1986), by autograd."""

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from dlzoo.data.specs.sequences import PADDING, present
from dlzoo.models.layer import Reconstructor
from dlzoo.rules.rule import Rule


class Backprop(Rule):
    def __init__(self, model: nn.Module, dtype: torch.dtype, label_smoothing: float = 0) -> None:
        self.model, self.dtype, self.label_smoothing = model, dtype, label_smoothing
        self.parameters = list(model.parameters())

    def __call__(self, x: Tensor, y: Tensor | None) -> Tensor:
        for parameter in self.parameters:
            parameter.grad = None
        return self.add_gradient(x, y)

    def add_gradient(self, x: Tensor, y: Tensor | None) -> Tensor:
        with torch.enable_grad():
            with torch.autocast(x.device.type, torch.bfloat16, self.dtype is torch.bfloat16):
                loss = self.loss(x, y)
            loss.backward()
        return loss.detach()

    def terms(self, x: Tensor, y: Tensor | None) -> Tensor | int:
        return len(x) if y is None or y.is_floating_point() else present(y).sum()

    def loss(self, x: Tensor, y: Tensor | None) -> Tensor:
        """The mean over the batch of the cost that suits the model and its targets."""
        outputs = self.model(x)
        if isinstance(self.model, Reconstructor):
            return self.model.visible.loss(outputs, x.flatten(1))
        assert y is not None
        if callable(own_loss := getattr(self.model, "loss", None)):
            return own_loss(outputs, y)
        if y.is_floating_point():
            return F.mse_loss(outputs, y)
        scores, labels = outputs.flatten(0, -2), y.flatten()  # a string has a label at each step
        return F.cross_entropy(
            scores, labels, ignore_index=PADDING, label_smoothing=self.label_smoothing
        )


class LeastAbsoluteError(Backprop):
    """For forecasts, which are judged by it. Unlike squared error, it isn't ruled by rare jumps."""

    def loss(self, x: Tensor, y: Tensor | None) -> Tensor:
        assert y is not None
        return F.l1_loss(self.model(x), y)
