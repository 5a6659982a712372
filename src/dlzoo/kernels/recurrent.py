"""Recurrent layers over a whole sequence: by torch's own kernels, and what dlzoo's have in common.

A kernel takes (cell, x, state, W, U, b) in one precision, and returns what `Cell.forward` does.
"""

from collections.abc import Callable, Iterator
from typing import Any

import torch
from torch import Tensor

from dlzoo.kernels.products import affine

# (gradient, y) -> the gradient of the function's input, given its output y.
through_sigmoid = torch.ops.aten.sigmoid_backward
through_tanh = torch.ops.aten.tanh_backward
MOST_CUDNN_STEPS = 65_535
Outputs = tuple[Tensor, Tensor]


def rnn(cell: Any, x: Tensor, state: Tensor, W: Tensor, U: Tensor, b: Tensor) -> Outputs:
    return by_torch(torch.rnn_tanh, x, state, W, U, b, torch.zeros_like(b))


def lstm(cell: Any, x: Tensor, state: Tensor, W: Tensor, U: Tensor, b: Tensor) -> Outputs:
    if len(x) == 1:  # the fused kernel would spend longer rearranging its weights
        h, c = torch.lstm_cell(x[0], state.unbind(), W, U, b, torch.zeros_like(b))
        return h[None], torch.stack([h, c])
    return by_torch(torch.lstm, x, state, W, U, b, torch.zeros_like(b))


def by_torch(fused: Callable[..., Any], x: Tensor, state: Tensor, *weights: Tensor) -> Outputs:
    """One layer of torch's own kernel, which takes W, U and two biases."""
    dtype, training = x.dtype, torch.is_grad_enabled()  # cuDNN keeps what backward needs
    if not x.is_cpu:  # cuDNN takes float32, to multiply in TF32, and its weights in one block
        precise = torch.promote_types(dtype, torch.float32)
        block = torch.cat([weight.flatten() for weight in weights]).to(precise)
        parts = block.split([weight.numel() for weight in weights])
        weights = tuple(map(Tensor.view_as, parts, weights))
        x, state = x.to(precise), state.to(precise)
    outputs = []
    with torch.autocast(x.device.type, enabled=False):
        for piece in x.split(MOST_CUDNN_STEPS) if len(x) > MOST_CUDNN_STEPS else [x]:
            first = state if len(state) == 1 else state.split(1)
            h, *last = fused(piece, first, weights, True, 1, 0.0, training, False, False)
            outputs.append(h)
            state = torch.cat(last)
    return (torch.cat(outputs) if len(outputs) > 1 else h).to(dtype), state.to(dtype)


def history(first: Tensor, steps: int) -> Tensor:
    """Room for a state at times 0 to `steps`, with the first filled in."""
    states = first.new_empty(steps + 1, *first.shape)
    states[0] = first
    return states


def backwards(*sequences: Tensor) -> Iterator[tuple[Tensor, ...]]:
    """Views of the sequences' steps, side by side, from the last to the first."""
    return zip(*(reversed(sequence.unbind()) for sequence in sequences), strict=True)


def outer_sum(d_drive: Tensor, inputs: Tensor) -> Tensor:
    """A weight's gradient over all steps, as one product."""
    return affine(d_drive.flatten(0, 1).t(), inputs.flatten(0, 1))
