"""Examples that stay where they are until a batch needs them."""

import math
from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import torch
from torch import Tensor

from dlzoo.runtime.random import CPU

VALUES_AT_ONCE = 2_000_000


@dataclass(frozen=True)
class StoredRows:
    """Some `rows` of an array, perhaps memory-mapped or sparse. Indexing them gives a tensor."""

    source: Any
    rows: np.ndarray
    device: torch.device = CPU

    def __len__(self) -> int:
        return len(self.rows)

    def __getitem__(self, which: slice | Tensor) -> Tensor:
        chosen = self.source[self.rows[which if isinstance(which, slice) else which.cpu().numpy()]]
        return sent(
            as_tensor(chosen.toarray() if hasattr(chosen, "toarray") else chosen), self.device
        )

    @property
    def width(self) -> int:
        return math.prod(self.source.shape[1:])

    def blocks(self) -> Iterator[np.ndarray]:
        """All of the rows, flat, a few at a time."""
        step = max(1, VALUES_AT_ONCE // max(self.width, 1))
        return (self[at : at + step].flatten(1).numpy() for at in range(0, len(self), step))

    def to(self, device: torch.device) -> "StoredRows":
        return replace(self, device=device)


def take(x: Tensor | StoredRows, rows: Tensor) -> Tensor:
    """x[rows], for row numbers that are on the host."""
    return x.index_select(0, sent(rows, x.device)) if isinstance(x, Tensor) else x[rows]


def sent(x: Tensor, device: torch.device) -> Tensor:
    """Through pinned memory, from which a GPU copies while the host goes on."""
    return x.pin_memory().to(device, non_blocking=True) if device.type == "cuda" else x.to(device)


def as_tensor(array: np.ndarray) -> Tensor:
    """Bytes stay bytes, and only 64-bit numbers take 64 bits."""
    wide = np.float64 if array.dtype.itemsize > 4 else np.float32
    return torch.from_numpy(
        np.require(array, "u1" if array.dtype == "u1" else wide, ["C", "W", "E"])
    )
