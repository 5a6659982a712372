"""Matrix products by the quickest kernel. Torch's own float32 one runs at half speed on AMD."""

from collections.abc import Callable
from typing import Any

import torch
import torch.nn.functional as F
from torch import Tensor

from dlzoo.runtime.device import has_bfloat16

_HAS_ONEDNN = torch.backends.mkldnn.is_available()
_ONEDNN_PAYS = 4_000_000  # multiply-adds


def affine(x: Tensor, weight: Tensor, bias: Tensor | None = None) -> Tensor:
    """x @ weight + bias, for x (batch, inputs) and a weight (inputs, outputs), perhaps `packed`."""
    if weight.is_mkldnn:
        return torch.ops.mkldnn._linear_pointwise.default(x, weight, bias, "none", [], "")
    if _takes_onednn(x, weight, x.shape[0]):
        return _by_onednn(x, weight.t(), bias)
    return x @ weight if bias is None else torch.addmm(bias, x, weight)


def linear(x: Tensor, weight: Tensor, bias: Tensor | None = None) -> Tensor:
    """As `F.linear`: x has any leading axes, and the weight is (outputs, inputs)."""
    if _takes_onednn(x, weight, x.numel() // x.shape[-1]):
        return _by_onednn(x.reshape(-1, x.shape[-1]), weight, bias).view(*x.shape[:-1], -1)
    return F.linear(x, weight, bias)


def packed(weight: Tensor, batch: int) -> Tensor:
    """A weight that many products will read, rearranged once and for all where that pays."""
    quick_bfloat16 = weight.dtype is torch.bfloat16 and has_bfloat16(weight.device)
    quick = weight.dtype is torch.float32 or quick_bfloat16
    if quick and not torch.is_grad_enabled() and _suits_onednn(weight, batch):
        return torch.ops.mkldnn._reorder_linear_weight(weight.t().contiguous(), batch)
    return weight


def accumulator(weight: Tensor, batch: int) -> Callable[[Tensor, Tensor], Tensor]:
    """(total, x) -> total += x @ weight, for the many products of a recurrence with one weight."""
    if (ready := packed(weight, batch)) is weight:
        return lambda total, x: total.addmm_(x, weight)
    return lambda total, x: total.add_(affine(x, ready))


def _takes_onednn(x: Tensor, weight: Tensor, batch: int) -> bool:
    return (
        x.dtype is weight.dtype is torch.float32
        and not torch.compiler.is_compiling()  # as for ONNX
        and _suits_onednn(weight, batch)
        and not (torch.is_autocast_enabled("cpu") or torch._C._are_functorch_transforms_active())
    )


def _suits_onednn(weight: Tensor, batch: int) -> bool:
    return batch * weight.numel() >= _ONEDNN_PAYS and _HAS_ONEDNN and weight.is_cpu


def _by_onednn(x: Tensor, weight: Tensor, bias: Tensor | None) -> Tensor:
    if torch.is_grad_enabled():
        return _WithGradient.apply(x, weight, bias)
    return torch.ops.mkldnn._linear_pointwise.default(x, weight, bias, "none", [], "")


class _WithGradient(torch.autograd.Function):
    @staticmethod
    def forward(ctx: Any, x: Tensor, weight: Tensor, bias: Tensor | None) -> Tensor:
        ctx.save_for_backward(x, weight)
        return _by_onednn(x, weight, bias)

    @staticmethod
    def backward(ctx: Any, d_output: Tensor) -> tuple[Tensor | None, ...]:
        (x, weight), (for_x, for_weight, for_bias) = ctx.saved_tensors, ctx.needs_input_grad
        d_weight = None
        if for_weight:  # laid out as the weight is, or autograd would copy it
            by_rows = weight.is_contiguous()
            d_weight = affine(d_output.t(), x) if by_rows else affine(x.t(), d_output).t()
        d_x = affine(d_output, weight) if for_x else None
        return d_x, d_weight, d_output.sum(dim=0) if for_bias else None
