"""Sequences of different lengths, padded at their ends: tokens with -1, and frames with NaN."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import torch
from torch import Tensor
from torch.nn.utils.rnn import pad_sequence

from dlzoo.data.specs.spec import Spec, as_numbers
from dlzoo.data.splits import Split
from dlzoo.errors import DlzooError

PADDING = -1


def present(x: Tensor) -> Tensor:
    """(batch, time): true at each step that is not padding."""
    return ~x[..., 0].isnan() if x.is_floating_point() else x != PADDING


def padded(sequences: Sequence[Tensor]) -> Tensor:
    filler = math.nan if sequences[0].is_floating_point() else PADDING
    return pad_sequence(list(sequences), batch_first=True, padding_value=filler)


def alike_in_length(lengths: Sequence[int]) -> list[np.ndarray]:
    """The places of groups in which padding at most doubles a sequence."""
    sizes = np.array([length.bit_length() for length in lengths])
    return [np.flatnonzero(sizes == size) for size in np.unique(sizes)]


def by_length(sequences: Sequence[Tensor]) -> Iterator[tuple[np.ndarray, Tensor]]:
    """Groups and their places."""
    for rows in alike_in_length([*map(len, sequences)]):
        yield rows, padded([sequences[row] for row in rows.tolist()])


def next_steps(sequences: Sequence[Tensor]) -> Split:
    """Each step as the target of the one before."""
    return Split(padded([s[:-1] for s in sequences]), padded([s[1:] for s in sequences]))


@dataclass(frozen=True)
class FrameSpec(Spec, kind="frames"):
    """Sequences of vectors. `shape` is the longest one's (time, features), but any length is read.

    Attributes:
        next_frame: whether each step's target is the next frame, whose values are 0 or 1.
        tolerance: a predicted value that misses by this much or more counts as an error.
    """

    next_frame: bool = False
    tolerance: float | None = None

    @property
    def stepwise(self) -> bool:
        return self.next_frame

    @property
    def task(self) -> str:
        return "next_frame" if self.next_frame else super().task

    def prepare(self, stored: Tensor, dtype: torch.dtype = torch.float32) -> Tensor:
        return stored.to(dtype)

    def store(self, raw: Any) -> Tensor:
        return padded(self._sequences(raw))

    def pieces(self, raw: Any) -> Iterator[tuple[np.ndarray, Tensor]]:
        return by_length(self._sequences(raw))

    def _sequences(self, raw: Any) -> list[Tensor]:
        """One (time, features) sequence, or several, which may differ in length."""
        listed = (
            isinstance(raw, Sequence | np.ndarray | Tensor) and len(raw) and np.ndim(raw[0]) == 2
        )
        sequences = [as_numbers(s) for s in raw] if listed else [as_numbers(raw)]
        for number, frames in enumerate(sequences):
            if frames.shape[1:] != self.shape[1:] or not len(frames):
                raise DlzooError(
                    f"This run takes sequences of shape (time, {self.shape[1]}), "
                    f"but sequence {number} has shape {frames.shape}."
                )
        return [torch.tensor(frames, dtype=torch.float32) for frames in sequences]

    def probabilities(self, outputs: Tensor) -> Tensor:
        return outputs.sigmoid()

    def answers(self, outputs: Tensor, stored: Tensor) -> np.ndarray:
        return (outputs > 0).byte().numpy() if self.next_frame else super().answers(outputs, stored)
