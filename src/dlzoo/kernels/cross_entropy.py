"""Cross-entropy over a large vocabulary."""

from typing import Any

import torch
from torch import Tensor
from torch.autograd.function import Function, once_differentiable


def in_place(logits: Tensor, tokens: Tensor) -> Tensor:
    return _CrossEntropy.apply(logits, tokens[..., None])


class _CrossEntropy(Function):
    """In the logits' own precision and in place: with 10,000 words, the passes are what costs."""

    @staticmethod
    def forward(ctx: Any, logits: Tensor, tokens: Tensor) -> Tensor:
        with torch.autocast(logits.device.type, enabled=False):
            p = logits.softmax(dim=2)
        # From the likeliest token's probability, which can't underflow.
        log_z = logits.amax(dim=2).float() - p.amax(dim=2).float().log()
        gradient = p.scatter_add_(2, tokens, p.new_full(tokens.shape, -1))
        ctx.save_for_backward(gradient)
        return log_z - logits.gather(2, tokens)[..., 0]

    @staticmethod
    @once_differentiable
    def backward(ctx: Any, d_nll: Tensor) -> tuple[Tensor, None]:
        [gradient] = ctx.saved_tensors
        return gradient.mul_(d_nll[..., None].to(gradient.dtype)), None
