"""Optimizers without their bookkeeping, and at a rate that may be on the device."""

import inspect
from collections.abc import Callable
from functools import partial
from typing import Any
from weakref import proxy

import torch
from torch import Tensor
from torch.optim import SGD, Adam, AdamW, Muon, Optimizer

from dlzoo.kernels import choice
from dlzoo.kernels.muon import muon, rate_for_shape

_PRIVATE = ("_fused_sgd_", "_fused_adam_", "_fused_adamw_", "_foreach_add_")
_HAS_KERNELS = all(map(choice.private, _PRIVATE)) and rate_for_shape is not None
_SGD_SETTINGS = ("momentum", "weight_decay", "dampening", "nesterov", "maximize")
_ADAM_SETTINGS = ("weight_decay", "eps", "amsgrad", "maximize")
_HIDDEN_FROM_COMPILER = ("add_param_group", "state_dict", "load_state_dict")


def quickly_made(kind: Any) -> Callable[..., Optimizer]:
    """The class's constructor, sparing its methods a second's import of torch's compiler."""

    def make(*arguments: Any, **options: Any) -> Optimizer:
        optimizer = kind.__new__(kind)
        for name in _HIDDEN_FROM_COMPILER:
            setattr(optimizer, name, partial(inspect.unwrap(getattr(kind, name)), proxy(optimizer)))
        optimizer.__init__(*arguments, **options)
        return optimizer

    make.__signature__ = inspect.signature(kind)  # type: ignore[attr-defined]
    return make if kind in KERNELS else kind


def takes_device_rate(optimizer: Optimizer) -> bool:
    settings = optimizer.defaults
    if not (_HAS_KERNELS and choice.wanted.get() and type(optimizer) in KERNELS):
        return False
    return bool(settings.get("fused", True)) and not settings.get("amsgrad")


@torch.no_grad()
def step(optimizer: Optimizer, rate: Tensor | None = None) -> None:
    """`optimizer.step()`; or if it `takes_device_rate`, the same at this `rate`.

    These networks' updates are so short that torch's Python around a fused kernel takes as long as
    the kernel, so the kernel is called directly.
    """
    if not takes_device_rate(optimizer):
        optimizer.step()
        return
    optimizer._opt_called = True  # type: ignore[attr-defined]  # schedulers look for it
    for group in optimizer.param_groups:
        if parameters := [p for p in group["params"] if p.grad is not None]:
            lr = group["lr"] if rate is None else rate
            KERNELS[type(optimizer)](group, parameters, optimizer.state, lr)


def _sgd(group: dict[str, Any], parameters: Any, state: Any, lr: Any) -> None:
    moving = parameters if group["momentum"] else []
    fresh = [p for p in moving if state[p].get("momentum_buffer") is None]
    for p in fresh:
        state[p]["momentum_buffer"] = torch.zeros_like(p)
    settings = {key: group[key] for key in _SGD_SETTINGS}
    tensors = (
        parameters,
        [p.grad for p in parameters],
        [state[p]["momentum_buffer"] for p in moving],
    )
    torch._fused_sgd_(*tensors, lr=lr, is_first_step=0 < len(fresh) == len(moving), **settings)


def _adam(group: dict[str, Any], parameters: Any, state: Any, lr: Any) -> None:
    states = [state[p] for p in parameters]
    for p, own in zip(parameters, states, strict=True):
        if not own:
            own["step"] = p.new_zeros((), dtype=torch.float32)
            own["exp_avg"], own["exp_avg_sq"] = torch.zeros_like(p), torch.zeros_like(p)
    means, squares, steps = ([s[key] for s in states] for key in ("exp_avg", "exp_avg_sq", "step"))
    settings = {key: group[key] for key in _ADAM_SETTINGS}
    settings["beta1"], settings["beta2"] = group["betas"]
    kernel = torch._fused_adamw_ if group["decoupled_weight_decay"] else torch._fused_adam_
    torch._foreach_add_(steps, 1)
    kernel(parameters, [p.grad for p in parameters], means, squares, [], steps, lr=lr, **settings)


KERNELS: dict[type, Callable[..., None]] = {SGD: _sgd, Adam: _adam, AdamW: _adam, Muon: muon}
