"""Sequences of different lengths, held end to end so that none is padded until it is needed."""

import hashlib
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from dlzoo.data.specs.spec import as_numbers
from dlzoo.errors import DlzooError

LENGTH_STEP = 16  # a GPU records a graph for each length


@dataclass(frozen=True)
class Ragged:
    """Indexing gives (sequences, time, 1 + columns), in which a padded step is all NaN.

    The first channel is 0 at every real step, since the others may be NaN for a missing value.
    """

    steps: np.ndarray  # (all steps, columns)
    lengths: np.ndarray

    @classmethod
    def of(cls, sequences: Any, missing: Sequence[float] = ()) -> "Ragged":
        """From (time, features) or (time,) arrays. Steps at an end that are all NaN are padding."""
        each: list[np.ndarray] = []
        for number, sequence in enumerate(sequences):
            try:
                x = as_numbers(sequence, gaps=True)
            except DlzooError as error:
                raise DlzooError(f"Sequence {number}: {error}") from None
            x = (x[:, None] if x.ndim == 1 else x).astype(np.result_type(x, "f4"))
            x[np.isin(x, np.array(missing, x.dtype))] = np.nan
            if x.ndim != 2 or np.isnan(x).all() or (each and x.shape[1] != each[0].shape[1]):
                raise DlzooError(
                    f"Each sequence should be (time, features) numbers, with the same features, "
                    f"but sequence {number} has {np.isfinite(x).sum():,} in the shape {x.shape}."
                )
            each.append(x[: np.flatnonzero(~np.isnan(x).all(axis=1))[-1] + 1])
        if not each:
            raise DlzooError("The input has no sequences.")
        return cls(np.concatenate(each), np.array([*map(len, each)]))

    @cached_property
    def starts(self) -> np.ndarray:
        return self.lengths.cumsum() - self.lengths

    @cached_property
    def shape(self) -> tuple[int, ...]:
        return len(self.lengths), int(self.lengths.max()), 1 + self.steps.shape[1]

    def steps_of(self, rows: np.ndarray) -> np.ndarray:
        """The places in `steps` of these sequences, one after another."""
        lengths = self.lengths[rows]
        return np.repeat(self.starts[rows] - (lengths.cumsum() - lengths), lengths) + np.arange(
            lengths.sum()
        )

    def __getitem__(self, rows: np.ndarray) -> np.ndarray:
        longest = min(
            -(-self.lengths[rows].max(initial=1) // LENGTH_STEP) * LENGTH_STEP, self.shape[1]
        )
        x = np.full((len(rows), longest, self.shape[2]), np.nan, self.steps.dtype)
        is_real = np.arange(longest) < self.lengths[rows, None]
        x[is_real] = np.pad(self.steps[self.steps_of(rows)], ((0, 0), (1, 0)))
        return x

    def fingerprints(self) -> np.ndarray:
        """(sequences, 16) bytes, which are equal only for copies."""
        each = np.split(np.ascontiguousarray(self.steps), self.starts[1:])
        return np.array(
            [np.frombuffer(hashlib.blake2b(x.data, digest_size=16).digest(), "u1") for x in each]
        )
