"""The matrix product that the layers of RBMs and autoencoders share."""

import torch
from torch import Tensor

_HAS_ONEDNN = torch.backends.mkldnn.is_available()
_ONEDNN_PAYS = 4_000_000  # multiply-adds


def affine(x: Tensor, weight: Tensor, bias: Tensor | None = None) -> Tensor:
    """x @ weight + bias, for x (batch, inputs) and weight (inputs, outputs)."""
    if (
        x.dtype is torch.float32
        and x.shape[0] * weight.numel() >= _ONEDNN_PAYS
        and _HAS_ONEDNN
        and x.is_cpu
        and not torch.is_grad_enabled()
    ):
        # torch's own float32 product runs at half this speed on AMD processors.
        return torch.ops.mkldnn._linear_pointwise(x, weight.t(), bias, "none", [], "")
    return x @ weight if bias is None else torch.addmm(bias, x, weight)
