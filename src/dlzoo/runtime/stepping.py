"""An optimizer's step, without its bookkeeping where that would cost more than the update."""

import torch

_SGD_SETTINGS = ("lr", "momentum", "weight_decay", "dampening", "nesterov", "maximize")


def step(optimizer: torch.optim.Optimizer) -> None:
    """`optimizer.step()`, bit for bit.

    An RBM's update is so short that torch's Python around fused SGD takes twice as long as the
    kernel, so once any momentum buffers exist the kernel is called directly.
    """
    if not (type(optimizer) is torch.optim.SGD and optimizer.defaults["fused"]):
        optimizer.step()
        return
    calls = []
    for group in optimizer.param_groups:
        parameters = [p for p in group["params"] if p.grad is not None]
        moving = parameters if group["momentum"] else []
        velocities = [optimizer.state[p].get("momentum_buffer") for p in moving]
        if not parameters or any(v is None for v in velocities):
            optimizer.step()
            return
        settings = {key: group[key] for key in _SGD_SETTINGS}
        calls.append((parameters, [p.grad for p in parameters], velocities, settings))
    with torch.no_grad():
        for parameters, gradients, velocities, settings in calls:
            torch._fused_sgd_(parameters, gradients, velocities, is_first_step=False, **settings)
