"""Backpropagation through time, truncated at each window (Williams & Peng 1990)."""

from typing import Any

import torch
import torch.nn.functional as F
from torch import Tensor
from torch.autograd.function import Function, once_differentiable

from dlzoo.data.specs.sequences import present
from dlzoo.models.recurrent import Recurrent, State
from dlzoo.rules.backprop import Backprop


class NextStep(Backprop):
    """Learns to predict each step from those before it.

    Args:
        restart: the chance that a row starts from a zero state. Otherwise it goes on from the
            state that the same row of the last batch ended in.
    """

    model: Recurrent

    def __init__(self, model: Recurrent, dtype: torch.dtype, restart: float) -> None:
        super().__init__(model, dtype)
        self.restart = restart
        self.state: State = []

    def start_epoch(self, x: Tensor, y: Tensor | None) -> None:
        self.state = []

    def loss(self, x: Tensor, y: Tensor | None) -> Tensor:
        assert y is not None
        carried = torch.rand(len(x), 1, device=x.device) >= self.restart
        scores, state = self.model.every_step(x, [s[:, : len(x)] * carried for s in self.state])
        if self.restart < 1:
            self.state = [s.detach() for s in state]
        return step_nll(scores, y).sum() / present(y).sum()

    def terms(self, x: Tensor, y: Tensor | None) -> Tensor:
        assert y is not None
        return present(y).sum()

    def state_dict(self) -> dict[str, Tensor]:
        return {str(depth): s.clone() for depth, s in enumerate(self.state)}

    def load_state_dict(self, state: dict[str, Tensor]) -> None:
        self.state = [state[str(n)].to(self.parameters[0].device) for n in range(len(state))]


def step_nll(scores: Tensor, y: Tensor) -> Tensor:
    """(batch, time) nats for each token, or summed over each binary frame; 0 at padding."""
    if y.is_floating_point():
        each = F.binary_cross_entropy_with_logits(scores.float(), y.nan_to_num(), reduction="none")
        return each.sum(dim=2) * present(y)
    return _CrossEntropy.apply(scores, y.long().clamp_min(0)[..., None]) * present(y)


class _CrossEntropy(Function):
    """In the scores' own precision and in place: with 10,000 words, the passes are what costs."""

    @staticmethod
    def forward(ctx: Any, scores: Tensor, tokens: Tensor) -> Tensor:
        with torch.autocast(scores.device.type, enabled=False):
            p = scores.softmax(dim=2)
        # From the likeliest token's probability, which can't underflow.
        log_z = scores.amax(dim=2).float() - p.amax(dim=2).float().log()
        gradient = p.scatter_add_(2, tokens, p.new_full(tokens.shape, -1))
        ctx.save_for_backward(gradient)
        return log_z - scores.gather(2, tokens)[..., 0]

    @staticmethod
    @once_differentiable
    def backward(ctx: Any, d_nll: Tensor) -> tuple[Tensor, None]:
        [gradient] = ctx.saved_tensors
        return gradient.mul_(d_nll[..., None].to(gradient.dtype)), None
