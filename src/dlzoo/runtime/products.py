"""Matrix products outside autograd, by the quickest kernel."""

from collections.abc import Callable

import torch
from torch import Tensor

from dlzoo.runtime.device import has_bfloat16

_HAS_ONEDNN = torch.backends.mkldnn.is_available()
_ONEDNN_PAYS = 4_000_000  # multiply-adds


def affine(x: Tensor, weight: Tensor, bias: Tensor | None = None) -> Tensor:
    """x @ weight + bias, for x (batch, inputs) and a weight (inputs, outputs), perhaps `packed`."""
    if weight.is_mkldnn:
        return torch.ops.mkldnn._linear_pointwise.default(x, weight, bias, "none", [], "")
    if x.dtype is torch.float32 and _suits_onednn(weight, x.shape[0]):
        # torch's own float32 product runs at half this speed on AMD processors.
        return torch.ops.mkldnn._linear_pointwise(x, weight.t(), bias, "none", [], "")
    return x @ weight if bias is None else torch.addmm(bias, x, weight)


def packed(weight: Tensor, batch: int) -> Tensor:
    """A weight that many products will read, rearranged once and for all where that pays."""
    quick_bfloat16 = weight.dtype is torch.bfloat16 and has_bfloat16(weight.device)
    if (weight.dtype is torch.float32 or quick_bfloat16) and _suits_onednn(weight, batch):
        return torch.ops.mkldnn._reorder_linear_weight(weight.t().contiguous(), batch)
    return weight


def accumulator(weight: Tensor, batch: int) -> Callable[[Tensor, Tensor], Tensor]:
    """(total, x) -> total += x @ weight, for the many products of a recurrence with one weight."""
    if (ready := packed(weight, batch)) is weight:
        return lambda total, x: total.addmm_(x, weight)
    return lambda total, x: total.add_(affine(x, ready))


def _suits_onednn(weight: Tensor, batch: int) -> bool:
    large = batch * weight.numel() >= _ONEDNN_PAYS
    return large and _HAS_ONEDNN and weight.is_cpu and not torch.is_grad_enabled()
