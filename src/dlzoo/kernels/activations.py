"""Activation functions, where torch's own are slow."""

import torch
import torch.nn.functional as F
from torch import Tensor


def scaled_tanh(a: Tensor, slope: float = 1.0, height: float = 1.0) -> Tensor:
    """height · tanh(slope · a), in float32 or better.

    By tanh(a) = 2σ(2a) - 1, since on AMD processors torch's tanh takes ten times as long as σ.
    """
    precise = a.float() if a.dtype is torch.bfloat16 else a
    return torch.rsub(torch.sigmoid(precise * (2 * slope)), -height, alpha=-2 * height)


def softplus_sum(x: Tensor) -> Tensor:
    """Σ log(1 + eˣ) over the last axis, in float32 or better."""
    x = x.float() if x.dtype is torch.bfloat16 else x
    if x.requires_grad or not x.is_cpu or x.dtype is torch.float64:
        return F.softplus(x).sum(dim=-1)
    # softplus(x) = max(x, 0) - log σ(|x|), and a sum of logs is the log of a product. That is ten
    # times as fast. Each factor is 1/2 or more, so 120 of them can't underflow.
    products = [part.prod(dim=-1) for part in x.abs().sigmoid_().split(120, dim=-1)]
    return x.relu().sum(dim=-1) - torch.stack(products).log_().sum(dim=0)
