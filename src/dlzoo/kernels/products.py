"""Matrix products by the kernel that is quickest on this processor.

A product is taken in the precision of its inputs. Weights stay in float32, and are rounded here.
"""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass, field
from typing import Any

import torch
import torch.nn.functional as F
from torch import Tensor

from dlzoo.kernels import choice
from dlzoo.runtime import processor

_onednn_linear = choice.private("ops.mkldnn._linear_pointwise.default")
_onednn_pack = choice.private("ops.mkldnn._reorder_linear_weight")
_under_functorch = choice.private("_C._are_functorch_transforms_active")
_HAS_ONEDNN = torch.backends.mkldnn.is_available() and None not in (
    _onednn_linear,
    _onednn_pack,
    _under_functorch,
)
_ONEDNN_PAYS = 4_000_000  # multiply-adds
_PACKING_PAYS = 6  # products with one weight


@dataclass
class _Prepared:
    """Weights as products read them. Each entry also holds its original, so that no id recurs."""

    rounded: dict[object, tuple[Tensor, Tensor]] = field(default_factory=dict)
    packed: dict[object, tuple[Tensor, Tensor]] | None = None


_prepared: ContextVar[_Prepared | None] = ContextVar("prepared weights", default=None)


@contextmanager
def reusing_weights(uses: int = 1) -> Iterator[None]:
    """Within this, a weight is rounded once, and rearranged once if it has so many `uses`."""
    outer = _prepared.get() or _Prepared()
    token = _prepared.set(_Prepared(outer.rounded, {} if uses >= _PACKING_PAYS else None))
    try:
        yield
    finally:
        _prepared.reset(token)


def affine(x: Tensor, weight: Tensor, bias: Tensor | None = None) -> Tensor:
    """x @ weight + bias, for x (batch, inputs) and a weight (inputs, outputs)."""
    prepared = None if torch.compiler.is_compiling() else _prepared.get()
    if prepared is not None and not torch.is_grad_enabled():
        weight, bias = _ready(weight, x, prepared), None if bias is None else bias.to(x.dtype)
    elif x.dtype is torch.bfloat16 and not torch.is_autocast_enabled(x.device.type):
        weight, bias = weight.to(x.dtype), None if bias is None else bias.to(x.dtype)
    return _product(x, weight, bias)


def linear(x: Tensor, weight: Tensor, bias: Tensor | None = None) -> Tensor:
    """As `F.linear`: x has any leading axes, and the weight is (outputs, inputs)."""
    if _takes_onednn(x, weight, x.numel() // x.shape[-1]):
        return _by_onednn(x.reshape(-1, x.shape[-1]), weight, bias).view(*x.shape[:-1], -1)
    return F.linear(x, weight, bias)


def accumulator(weight: Tensor, batch: int) -> Callable[[Tensor, Tensor], Tensor]:
    """(total, x) -> total += x @ weight, for the many products of a recurrence with one weight."""
    if (ready := _packed(weight, batch)) is weight:
        return lambda total, x: total.addmm_(x, weight)
    return lambda total, x: total.add_(_product(x, ready, None))


def _ready(weight: Tensor, x: Tensor, prepared: _Prepared) -> Tensor:
    if weight.dtype is x.dtype and prepared.packed is None:
        return weight
    whole = weight if weight._base is None else weight._base  # it may be a slice, or transposed
    which, view = (id(whole), whole._version), (weight.shape, weight.stride())
    if weight.dtype is not x.dtype:
        if which not in prepared.rounded:
            prepared.rounded[which] = whole, whole.to(x.dtype)
        offset = weight.storage_offset() - whole.storage_offset()
        weight = prepared.rounded[which][1].as_strided(*view, offset)
    if prepared.packed is None:
        return weight
    if (key := (which, view, weight.storage_offset(), x.dtype)) not in prepared.packed:
        prepared.packed[key] = whole, _packed(weight, len(x))
    return prepared.packed[key][1]


def _packed(weight: Tensor, batch: int) -> Tensor:
    """A weight that many products will read, rearranged once and for all where that pays."""
    kernels = processor.kernels()
    quick = {torch.float32: kernels.onednn, torch.bfloat16: kernels.bfloat16}.get(weight.dtype)
    if quick and not torch.is_grad_enabled() and _suits_onednn(weight, batch):
        return _onednn_pack(weight.t().contiguous(), batch)
    return weight


def _product(x: Tensor, weight: Tensor, bias: Tensor | None) -> Tensor:
    if weight.is_mkldnn:
        return _onednn_linear(x, weight, bias, "none", [], "")
    if _takes_onednn(x, weight, x.shape[0]):
        return _by_onednn(x, weight.t(), bias)
    return x @ weight if bias is None else torch.addmm(bias, x, weight)


def _takes_onednn(x: Tensor, weight: Tensor, batch: int) -> bool:
    return (
        x.dtype is weight.dtype is torch.float32
        and not torch.compiler.is_compiling()  # as for ONNX
        and _suits_onednn(weight, batch)
        and processor.kernels().onednn
        and not (torch.is_autocast_enabled("cpu") or _under_functorch())
    )


def _suits_onednn(weight: Tensor, batch: int) -> bool:
    pays = batch * weight.numel() >= _ONEDNN_PAYS
    return pays and _HAS_ONEDNN and weight.is_cpu and choice.wanted.get()


def _by_onednn(x: Tensor, weight: Tensor, bias: Tensor | None) -> Tensor:
    if torch.is_grad_enabled():
        return _WithGradient.apply(x, weight, bias)
    return _onednn_linear(x, weight, bias, "none", [], "")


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
            d_weight = (
                _product(d_output.t(), x, None) if by_rows else _product(x.t(), d_output, None).t()
            )
        d_x = _product(d_output, weight, None) if for_x else None
        return d_x, d_weight, d_output.sum(dim=0) if for_bias else None
