"""Backpropagation through time, truncated at each window (Williams & Peng 1990)."""

from typing import Any

import torch
from torch import Tensor, nn

from dlzoo.models.recurrent import State
from dlzoo.rules.backprop import Backprop


class ThroughTime(Backprop):
    """Each row goes on from the state that it ended the last batch in, or by chance from zero."""

    replayable = True

    def __init__(self, model: nn.Module, task: Any, settings: Any, dtype: torch.dtype) -> None:
        super().__init__(model, task, settings, dtype)
        self.restart = task.restart_chance(settings.restart)
        self.state: State = []

    def start_epoch(self, x: Tensor, y: Tensor | None) -> None:
        self.state = []

    def loss(self, x: Tensor, y: Tensor | None) -> Tensor:
        carried = torch.rand(len(x), 1, device=x.device) >= self.restart
        loss, state = self.task.loss_from([s[:, : len(x)] * carried for s in self.state], x, y)
        if self.restart < 1:
            self.state = [s.detach() for s in state]
        return loss

    def state_dict(self) -> dict[str, Tensor]:
        return {str(depth): s.clone() for depth, s in enumerate(self.state)}

    def load_state_dict(self, state: dict[str, Tensor]) -> None:
        self.state = [state[str(depth)] for depth in range(len(state))]
