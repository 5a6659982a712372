"""Rows that must stay in one split: copies of one another, or members of one group.

A family is known by its leader, which is its first row.
"""

import hashlib
from collections.abc import Iterable

import numpy as np

from dlzoo.data.splits import evenly
from dlzoo.data.stored_rows import StoredRows

LARGEST_FAMILY = 0.05  # share of the examples; a row that comes more often is simply common
FEWEST_FAMILIES = 10


def first_copies(x: StoredRows) -> np.ndarray:
    """For each row the first that equals it; or itself, if chance explains the equal rows."""
    themselves, (firsts, sizes) = np.arange(len(x)), _alike(row_hashes(x.blocks()))
    each = sizes[firsts == themselves]
    usual_size = np.median(each) if len(each) >= FEWEST_FAMILIES else 0  # all may be copied often
    copied = (sizes > 1) & (sizes <= max(LARGEST_FAMILY * len(x), 3, 2 * usual_size))
    if not copied.any():
        return themselves
    # Shuffling each column by itself undoes copying, but leaves as many rows equal by chance.
    sample = StoredRows(x.source, evenly(x.rows, x.width))[:].flatten(1).numpy()
    _, by_chance = _alike(row_hashes([np.random.default_rng(0).permuted(sample, axis=0)]))
    if (1 - (1 / sizes).mean()) <= 2 * (1 - (1 / by_chance).mean()):
        return themselves
    return np.where(copied, firsts, themselves)


def with_groups(leaders: np.ndarray, groups: np.ndarray) -> np.ndarray:
    """The leaders, once all families that share a group have become one."""
    from scipy.sparse import coo_array
    from scipy.sparse.csgraph import connected_components

    count = len(leaders)
    links = coo_array((np.ones(count), (leaders, _alike(groups)[0])), shape=(count, count))
    return _alike(connected_components(links, directed=False)[1][leaders])[0]


def with_groups_digest(digest: str, groups: np.ndarray | None) -> str:
    """Other groups would give another split, in which a run is tested on what it trained on."""
    if groups is None:
        return digest
    return hashlib.sha256(digest.encode() + _alike(groups)[0].astype("<i8").tobytes()).hexdigest()


def row_hashes(blocks: Iterable[np.ndarray]) -> np.ndarray:
    return np.fromiter((hash(row.tobytes()) for block in blocks for row in block), np.int64)


def _alike(keys: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """For each key, the place of the first that equals it, and how many do."""
    _, firsts, family, sizes = np.unique(
        keys, return_index=True, return_inverse=True, return_counts=True
    )
    return firsts[family], sizes[family]
