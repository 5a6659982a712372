"""An optimizer's step, without its bookkeeping where that would cost more than the update."""

from collections.abc import Callable
from functools import partial
from typing import Any

import torch

_SGD_SETTINGS = ("lr", "momentum", "weight_decay", "dampening", "nesterov", "maximize")
_ADAMW_SETTINGS = ("lr", "weight_decay", "eps", "amsgrad", "maximize")
Update = Callable[[], None]


def step(optimizer: torch.optim.Optimizer) -> None:
    """`optimizer.step()`, bit for bit.

    These networks' updates are so short that torch's Python around a fused kernel takes as long as
    the kernel, so once the optimizer's state exists the kernel is called directly.
    """
    direct = _KERNELS.get(type(optimizer)) if optimizer.defaults.get("fused") else None
    updates = []
    for group in optimizer.param_groups:
        parameters = [p for p in group["params"] if p.grad is not None]
        states = [optimizer.state.get(p, {}) for p in parameters]
        if not (direct and parameters and (update := direct(group, parameters, states))):
            optimizer.step()
            return
        updates.append(update)
    with torch.no_grad():
        for update in updates:
            update()


def _sgd(group: dict[str, Any], parameters: list[Any], states: list[Any]) -> Update | None:
    velocities = [state.get("momentum_buffer") for state in states] if group["momentum"] else []
    if any(velocity is None for velocity in velocities):
        return None
    tensors = parameters, [p.grad for p in parameters], velocities
    settings = {key: group[key] for key in _SGD_SETTINGS}
    return partial(torch._fused_sgd_, *tensors, is_first_step=False, **settings)


def _adamw(group: dict[str, Any], parameters: list[Any], states: list[Any]) -> Update | None:
    if group["amsgrad"] or not all(states):
        return None

    def update() -> None:
        means, squares, steps = (
            [s[key] for s in states] for key in ("exp_avg", "exp_avg_sq", "step")
        )
        torch._foreach_add_(steps, 1)
        gradients, (beta1, beta2) = [p.grad for p in parameters], group["betas"]
        settings = {key: group[key] for key in _ADAMW_SETTINGS} | {"beta1": beta1, "beta2": beta2}
        torch._fused_adamw_(parameters, gradients, means, squares, [], steps, **settings)

    return update


_KERNELS: dict[type, Callable[..., Update | None]] = {
    torch.optim.SGD: _sgd,
    torch.optim.AdamW: _adamw,
}
