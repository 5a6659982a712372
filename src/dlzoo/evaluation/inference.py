"""Running a model over many examples, a few at a time."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any

import torch
from torch import Tensor

ROWS_AT_ONCE = 500


@contextmanager
def inferring() -> Iterator[None]:
    """Without gradients, and in true float32: left alone, cuDNN would multiply in TF32."""
    cudnn: Any = torch.backends.cudnn
    before = cudnn.conv.fp32_precision, cudnn.rnn.fp32_precision
    cudnn.conv.fp32_precision = cudnn.rnn.fp32_precision = "ieee"
    try:
        with torch.no_grad():
            yield
    finally:
        cudnn.conv.fp32_precision, cudnn.rnn.fp32_precision = before


@inferring()
def over_rows(function: Callable[[Tensor], Tensor], x: Tensor) -> Tensor:
    """function(x), for one that treats each row by itself, without holding all its temporaries."""
    first = function(x[:ROWS_AT_ONCE])
    if len(x) <= ROWS_AT_ONCE:
        return first
    result = first.new_empty(len(x), *first.shape[1:])
    result[:ROWS_AT_ONCE] = first
    for start in range(ROWS_AT_ONCE, len(x), ROWS_AT_ONCE):
        result[start : start + ROWS_AT_ONCE] = function(x[start : start + ROWS_AT_ONCE])
    return result
