"""`torch.optim.Muon`'s step, which by itself takes bfloat16 even where that must be emulated."""

from typing import Any

import torch
from torch import Tensor

from dlzoo.kernels import choice
from dlzoo.kernels.products import affine
from dlzoo.runtime.device import has_bfloat16

rate_for_shape = choice.private("torch.optim._muon:_adjust_lr")


def muon(group: dict[str, Any], parameters: Any, state: Any, lr: Any) -> None:
    for weight in parameters:
        if not state[weight]:
            state[weight]["momentum_buffer"] = torch.zeros_like(weight)
        velocity = state[weight]["momentum_buffer"].lerp_(weight.grad, 1 - group["momentum"])
        direction = weight.grad.lerp(velocity, group["momentum"]) if group["nesterov"] else velocity
        direction = orthogonalised(direction, group)
        rate = rate_for_shape(lr, group["adjust_lr_fn"], weight.shape)
        weight.mul_(1 - lr * group["weight_decay"])
        if isinstance(rate, Tensor):
            weight.sub_(direction.float() * rate)
        else:
            weight.add_(direction, alpha=-rate)


def orthogonalised(matrix: Tensor, group: dict[str, Any]) -> Tensor:
    """Newton-Schulz steps X ← aX + (bG + cG²)X, with G = XXᵀ, bring singular values near to 1."""
    if len(matrix) > matrix.shape[1]:
        return orthogonalised(matrix.T, group).T
    a, b, c = group["ns_coefficients"]
    x = matrix.bfloat16() if has_bfloat16(matrix.device) else matrix
    x = x / x.norm().clamp(min=group["eps"])
    for _ in range(group["ns_steps"]):
        gram = affine(x, x.T)
        x = torch.addmm(x, torch.addmm(gram, gram, gram, beta=b, alpha=c), x, beta=a)
    return x
