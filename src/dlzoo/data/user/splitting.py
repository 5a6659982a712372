"""Which examples train, validate and test."""

import logging
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import torch

from dlzoo.data.splits import Data, Split, training_count
from dlzoo.data.stored_rows import StoredRows
from dlzoo.data.user.families import first_copies, with_groups
from dlzoo.data.user.few_labels import Rows, kept_labels, related
from dlzoo.errors import DlzooError
from dlzoo.runtime.random import derive_seed

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Splitting:
    """The settings of the same names. The defaults serve stored runs that are older than one."""

    val_size: float = 0.15
    test_size: float = 0.2
    seed: int = 0
    copies: str = "apart"
    folds: int | None = None
    fold: int = 0
    labels: int | None = None
    unlabelled: str | None = None
    use_unlabelled: bool = False

    def rows(
        self,
        x: StoredRows,
        labels: np.ndarray | None,
        last: int = 0,
        groups: np.ndarray | None = None,
    ) -> list[np.ndarray]:
        """The places in `x` of the three splits. Each has its share of every class.

        Args:
            last: if not 0, this many rows at the end are the test split, as the data came divided.
                Folds divide all of the rows anew.
            groups: rows that have the same value here stay in one split.
        """
        count = len(x) if self.folds else len(x) - last
        leaders = self._leaders(StoredRows(x.source, x.rows[:count]), groups)
        rest, test = np.arange(count), np.arange(count, len(x))
        if groups is not None and np.isin(groups[test], groups[rest]).any():
            raise DlzooError("A group is in both the training and the test examples. Remove it.")
        if self.folds:
            in_fold = self._in_fold(self.folds, leaders, labels)
            rest, test = np.flatnonzero(~in_fold), np.flatnonzero(in_fold)
        train, val, drawn = self._held_out(
            rest, leaders, labels, 0 if len(test) else self.test_size
        )
        test = test if len(test) else drawn
        if groups is not None and any(
            size and not len(part) for size, part in ((self.val_size, val), (self.test_size, test))
        ):
            raise _too_few(leaders, "a training, a validation and a test split")
        return [train, val, test]

    def with_pool(
        self,
        x: Any,
        known: np.ndarray,
        labels: np.ndarray | None,
        last: int = 0,
        groups: np.ndarray | None = None,
    ) -> Rows:
        """`rows` of the examples whose target is `known`. The others join the pool.

        With `self.labels`, only the draw of those sees any label.
        """
        used, end = np.flatnonzero(known), x.shape[0] - last
        strata = None if labels is None or self.labels else labels[used]
        of_used = None if groups is None else groups[used]
        parts = self.rows(StoredRows(x, used), strata, int((used >= end).sum()), of_used)
        train, val, test = (used[part] for part in parts)
        others = np.flatnonzero(~known[: None if self.folds else end])
        if len(others) and not self.use_unlabelled:
            log.info(f"Leaving out {len(others):,} unlabelled examples")
            others = others[:0]
        if self.labels:
            rest = np.union1d(train, val)
            train, val = kept_labels(rest, labels, self.labels, len(val) / len(rest), self.seed)
            near = related(x, val, train, groups, self.copies)
            train, val = np.append(train, val[near]), val[~near]
            others = np.union1d(others, np.setdiff1d(rest, np.append(train, val)))
        if (near := related(x, others, np.append(val, test), groups, self.copies)).any():
            log.info(
                f"Leaving out {near.sum():,} unlabelled examples that are copies of validation or "
                "test examples, or are in their groups"
            )
            others = others[~near]
        return Rows(train, val, test, np.union1d(train, others) if len(others) else train)

    def in_folds(self, data: Data) -> Data:
        """A data set that came divided, with all of its examples divided anew."""
        if data.spec.stepwise or not data.poolable:
            raise DlzooError(
                "The splits of this data set can't be pooled. Leave out dataset.folds."
            )
        parts = data.train, data.val, data.test
        ys = [part.y for part in parts if part.y is not None]
        pooled = Split(torch.cat([part.x for part in parts]), torch.cat(ys) if ys else None)
        stratified = data.spec.classes and not self.labels
        labels = pooled.y.numpy() if stratified and pooled.y is not None else None
        rows = self.rows(StoredRows(pooled.x.numpy(), np.arange(len(pooled))), labels)
        train, val, test = (pooled[torch.from_numpy(part)] for part in rows)
        return replace(data, train=train, val=val, test=test)

    def _leaders(self, x: StoredRows, groups: np.ndarray | None) -> np.ndarray:
        leaders = first_copies(x) if self.copies == "together" else np.arange(len(x))
        if copies := (leaders != np.arange(len(x))).sum():
            log.info(
                f"{copies:,} examples are copies of others, and stay in the same split as those. "
                "dataset.copies=apart splits them like any other."
            )
        if groups is not None:
            leaders = with_groups(leaders, groups[: len(x)])
            log.info(f"Each of {len(np.unique(leaders)):,} groups stays in one split")
        return leaders

    def _in_fold(self, folds: int, leaders: np.ndarray, labels: np.ndarray | None) -> np.ndarray:
        """Which rows are in the test fold. Whole families are dealt out."""
        from sklearn.model_selection import StratifiedKFold

        families, family_of = np.unique(leaders, return_inverse=True)
        if len(families) < folds:
            raise _too_few(leaders, f"dataset.folds={folds}")
        strata = np.zeros(len(families), int)
        if labels is not None:  # a family counts for the rarest class that it has
            rarity = np.argsort(np.argsort(-np.bincount(labels), kind="stable"))
            np.maximum.at(strata, family_of, rarity[labels])
        sizes = np.bincount(strata)
        strata[sizes[strata] < folds] = sizes.argmax()  # too few to be in every fold
        seed = derive_seed("folds", self.seed) % 2**32
        dealt = StratifiedKFold(folds, shuffle=True, random_state=seed).split(families, strata)
        return np.isin(family_of, [test for _, test in dealt][self.fold])

    def _held_out(
        self, rows: np.ndarray, leaders: np.ndarray, labels: np.ndarray | None, test_size: float
    ) -> list[np.ndarray]:
        """`rows` in three parts, cut between families. Stored runs rely on these very draws."""
        rng, drawn = (
            np.random.default_rng(derive_seed("split", self.seed)),
            np.unique(leaders[rows]),
        )
        order = drawn[_shuffled(len(drawn), None if labels is None else labels[drawn], rng)]
        ranks = np.empty(len(leaders), int)
        ranks[order] = np.arange(len(order))
        order = rows[np.argsort(ranks[leaders[rows]], kind="stable")]  # each follows its leader
        starts = np.append(np.flatnonzero(leaders[order] == order), len(rows))

        def between_families(cut: int) -> int:
            return int(starts[max(int(starts.searchsorted(cut, "right")) - 1, 1)])

        test_start = between_families(training_count(len(rows), test_size, "test_size"))
        cuts = [between_families(training_count(test_start, self.val_size)), test_start]
        return [rng.permutation(part) for part in np.split(order, cuts)]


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


def _too_few(leaders: np.ndarray, purpose: str) -> DlzooError:
    return DlzooError(
        f"The data has {len(np.unique(leaders)):,} separate examples or groups, which are too few "
        f"or too uneven for {purpose}. Use more data, fewer folds, or another dataset.group. "
        "Copies of a row join their groups, unless you set dataset.copies=apart."
    )
