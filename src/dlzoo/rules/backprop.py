"""Backpropagation (Rumelhart, Hinton & Williams 1986), by autograd."""

from collections.abc import Callable
from typing import Any

import torch
from torch import Tensor, nn

from dlzoo.rules.rule import Rule


class Backprop(Rule):
    """Follows the gradient of the task's loss."""

    replayable = True

    def __init__(self, model: nn.Module, task: Any, settings: Any, dtype: torch.dtype) -> None:
        self.model, self.task, self.settings, self.dtype = model, task, settings, dtype

    def __call__(self, x: Tensor, y: Tensor | None) -> Tensor:
        return self.backpropagate(x, y, self.loss)

    def backpropagate(self, x: Tensor, y: Any, cost: Callable[[Tensor, Any], Tensor]) -> Tensor:
        with torch.enable_grad():
            with torch.autocast(x.device.type, torch.bfloat16, self.dtype is torch.bfloat16):
                loss = cost(x, y)
            loss.backward()
        return loss.detach()

    def loss(self, x: Tensor, y: Tensor | None) -> Tensor:
        return self.task.loss(x, y, getattr(self.settings, "label_smoothing", 0))
