"""Activation functions, where torch's own are slow."""

import torch
from torch import Tensor


def scaled_tanh(a: Tensor, slope: float = 1.0, height: float = 1.0) -> Tensor:
    """height · tanh(slope · a), in float32 or better.

    By tanh(a) = 2σ(2a) - 1, since on AMD processors torch's tanh takes ten times as long as σ.
    """
    precise = a.float() if a.dtype is torch.bfloat16 else a
    return torch.rsub(torch.sigmoid(precise * (2 * slope)), -height, alpha=-2 * height)
