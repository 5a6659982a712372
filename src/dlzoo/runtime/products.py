"""Matrix products outside autograd, by the quickest kernel."""

from collections.abc import Callable

import torch
from torch import Tensor

_HAS_ONEDNN = torch.backends.mkldnn.is_available()
_ONEDNN_PAYS = 4_000_000  # multiply-adds


def affine(x: Tensor, weight: Tensor, bias: Tensor | None = None) -> Tensor:
    """x @ weight + bias, for x (batch, inputs) and weight (inputs, outputs)."""
    if x.dtype is torch.float32 and _suits_onednn(weight, x.shape[0]):
        return torch.ops.mkldnn._linear_pointwise(x, weight.t(), bias, "none", [], "")
    return x @ weight if bias is None else torch.addmm(bias, x, weight)


def accumulator(weight: Tensor, batch: int) -> Callable[[Tensor, Tensor], Tensor]:
    """(total, x) -> total += x @ weight, for the many products of a recurrence with one weight."""
    if not _suits_onednn(weight, batch):
        return lambda total, x: total.addmm_(x, weight)
    packed = torch.ops.mkldnn._reorder_linear_weight(weight.t().contiguous(), batch)
    linear = torch.ops.mkldnn._linear_pointwise.default
    return lambda total, x: total.add_(linear(x, packed, None, "none", [], ""))


def _suits_onednn(weight: Tensor, batch: int) -> bool:
    """Torch's own float32 product runs at half of oneDNN's speed on AMD processors."""
    return (
        weight.dtype is torch.float32
        and batch * weight.numel() >= _ONEDNN_PAYS
        and _HAS_ONEDNN
        and weight.is_cpu
        and not torch.is_grad_enabled()
    )
