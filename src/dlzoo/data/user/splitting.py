"""Which of a user's examples train, validate and test."""

import logging
from dataclasses import dataclass
from typing import Any

import numpy as np

from dlzoo.data.splits import evenly, training_count
from dlzoo.data.stored_rows import StoredRows
from dlzoo.errors import DlzooError
from dlzoo.runtime.random import derive_seed

LARGEST_FAMILY = 0.05  # share of the examples; a row that comes more often is simply common
log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Splitting:
    """The settings of the same names."""

    val_size: float
    test_size: float
    seed: int
    copies: str = "apart"

    def __post_init__(self) -> None:
        if self.copies not in ("together", "apart"):
            raise DlzooError(f"dataset.copies should be together or apart, not {self.copies}.")

    def rows(self, x: StoredRows, labels: np.ndarray | None, last: int = 0) -> list[np.ndarray]:
        """The places in `x` of the three splits. Each has its share of every class.

        Args:
            last: if not 0, this many rows at the end are the test split, as the data came divided.
        """
        count, rng = len(x) - last, np.random.default_rng(derive_seed("split", self.seed))
        leaders = np.arange(count)
        if self.copies == "together":
            leaders = _first_copies(StoredRows(x.source, x.rows[:count]))
        drawn = np.unique(leaders)
        order = drawn[_shuffled(len(drawn), None if labels is None else labels[drawn], rng)]
        ranks = np.empty(count, int)
        ranks[order] = np.arange(len(order))
        order = np.argsort(ranks[leaders], kind="stable")  # each copy follows its leader
        starts = np.append(np.flatnonzero(leaders[order] == order), count)

        def between_families(cut: int) -> int:
            return int(starts[max(int(starts.searchsorted(cut, "right")) - 1, 1)])

        test_start = between_families(
            training_count(count, 0 if last else self.test_size, "test_size")
        )
        cuts = [between_families(training_count(test_start, self.val_size)), test_start]
        parts = [rng.permutation(part) for part in np.split(order, cuts)]
        return [*parts[:2], np.arange(count, len(x))] if last else parts


def _shuffled(count: int, labels: np.ndarray | None, rng: np.random.Generator) -> np.ndarray:
    """A random order, along which every class is spread evenly."""
    order = rng.permutation(count)
    if labels is None:
        return order
    order, sizes = order[np.argsort(labels[order], kind="stable")], np.bincount(labels)
    rank = np.arange(count) - np.repeat(np.cumsum(sizes) - sizes, sizes)
    # A class's first example is at 0, so even the rarest is trained on.
    spread = (rank + rng.random(count) * (rank > 0)) / np.repeat(sizes, sizes)
    return order[np.argsort(spread, kind="stable")]


def _first_copies(x: StoredRows) -> np.ndarray:
    """For each row the first that equals it; or itself, if chance explains the equal rows."""
    themselves, (firsts, sizes) = np.arange(len(x)), _families(x.blocks())
    copied = (sizes > 1) & (sizes <= max(LARGEST_FAMILY * len(x), 3))
    if not copied.any():
        return themselves
    # Shuffling each column by itself undoes copying, but leaves as many rows equal by chance.
    sample = StoredRows(x.source, evenly(x.rows, x.width))[:].flatten(1).numpy()
    _, by_chance = _families([np.random.default_rng(0).permuted(sample, axis=0)])
    if (1 - (1 / sizes).mean()) <= 2 * (1 - (1 / by_chance).mean()):
        return themselves
    leaders = np.where(copied, firsts, themselves)
    log.info(
        f"{(leaders != themselves).sum():,} examples are copies of others, and stay in the same "
        "split as those. dataset.copies=apart splits them like any other."
    )
    return leaders


def _families(blocks: Any) -> tuple[np.ndarray, np.ndarray]:
    """For each row, the first that equals it, and how many do."""
    hashes = np.fromiter((hash(row.tobytes()) for block in blocks for row in block), np.int64)
    _, firsts, family, sizes = np.unique(
        hashes, return_index=True, return_inverse=True, return_counts=True
    )
    return firsts[family], sizes[family]
