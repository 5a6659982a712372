"""Running a model over many examples, a few at a time."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any

import torch
from torch import Tensor

from dlzoo.runtime.subnormals import flushing_subnormals

ROWS_AT_ONCE = 500
SHARED_FROM = 2**15  # values; waking torch's other threads for fewer would cost more than it saves


@contextmanager
def inferring(all_threads: bool = True) -> Iterator[None]:
    """Without gradients or subnormal numbers, and in true float32."""
    with torch.no_grad(), flushing_subnormals(all_threads), _without_tf32():
        yield


@contextmanager
def _without_tf32() -> Iterator[None]:
    """By the older of torch's two switches, which the newer one follows. The reverse fails."""
    cudnn: Any = torch.backends.cudnn
    if not torch.cuda.is_initialized():
        yield
        return
    before = cudnn.conv.fp32_precision, cudnn.rnn.fp32_precision
    cudnn.allow_tf32 = False
    try:
        yield
    finally:
        cudnn.allow_tf32 = before[0] == "tf32"
        cudnn.conv.fp32_precision, cudnn.rnn.fp32_precision = before


def over_rows(function: Callable[[Tensor], Tensor], x: Tensor) -> Tensor:
    """function(x), for one that treats each row by itself, without holding all its temporaries."""
    block = x[:ROWS_AT_ONCE]
    with inferring(all_threads=len(x) > ROWS_AT_ONCE or block.numel() >= SHARED_FROM):
        first = function(block)
        if len(x) <= ROWS_AT_ONCE:
            return first
        result = first.new_empty(len(x), *first.shape[1:])
        result[:ROWS_AT_ONCE] = first
        for start in range(ROWS_AT_ONCE, len(x), ROWS_AT_ONCE):
            result[start : start + ROWS_AT_ONCE] = function(x[start : start + ROWS_AT_ONCE])
        return result
