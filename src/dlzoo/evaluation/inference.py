"""Running a model over many examples, a few at a time."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager

import torch
from torch import Tensor

ROWS_AT_ONCE = 500


@contextmanager
def _true_float32() -> Iterator[None]:
    """Left alone, cuDNN would convolve in TF32."""
    convolutions = torch.backends.cudnn.conv  # type: ignore[attr-defined]
    before, convolutions.fp32_precision = convolutions.fp32_precision, "ieee"
    try:
        yield
    finally:
        convolutions.fp32_precision = before


@torch.no_grad()
@_true_float32()
def over_rows(function: Callable[[Tensor], Tensor], x: Tensor) -> Tensor:
    """function(x), for one that treats each row by itself, without holding all its temporaries."""
    first = function(x[:ROWS_AT_ONCE])
    result = first.new_empty(len(x), *first.shape[1:])
    result[:ROWS_AT_ONCE] = first
    for start in range(ROWS_AT_ONCE, len(x), ROWS_AT_ONCE):
        result[start : start + ROWS_AT_ONCE] = function(x[start : start + ROWS_AT_ONCE])
    return result
