"""Examples without a target: those that came so, and those whose targets are hidden on purpose."""

from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np
import torch

from dlzoo.data.splits import Data, Split
from dlzoo.data.stored_rows import StoredRows
from dlzoo.data.user.families import row_hashes
from dlzoo.errors import DlzooError
from dlzoo.runtime.random import derive_seed

FEWEST_TO_VALIDATE, FEWEST_OF_EACH_CLASS = 20, 3  # fewer would choose an epoch by chance


class Rows(NamedTuple):
    """The places of each split's examples. `pool` has those of `train`, and the unlabelled ones."""

    train: np.ndarray
    val: np.ndarray
    test: np.ndarray
    pool: np.ndarray

    def as_data(self, spec: Any, examples_at: Any, y: torch.Tensor | None) -> Data:
        """`examples_at` gives the stored examples at some places."""
        train, val, test = (Split(examples_at(r), None if y is None else y[r]) for r in self[:3])
        pool = Split(examples_at(self.pool)) if len(self.pool) > len(self.train) else None
        return Data(spec, train, val, test, pool=pool)


def kept_labels(
    rows: np.ndarray, labels: np.ndarray | None, count: int, val_share: float, seed: int
) -> tuple[np.ndarray, np.ndarray]:
    """`count` of the rows, as a training and a validation split, with equal shares of the classes.

    The rows are met in a random order, and the classes take turns. If one runs out, the others go
    on. A smaller draw is part of a larger one.
    """
    if count > len(rows):
        raise DlzooError(
            f"dataset.labels={count}, but only {len(rows):,} examples outside the test split have "
            "a target. Lower it, or leave it out."
        )
    met = np.random.default_rng(derive_seed("labels", seed)).permutation(rows)
    classes = np.zeros(len(met), int) if labels is None else labels[met]
    names, turns = np.unique(classes), np.empty(len(met), int)
    if count < len(names):
        raise DlzooError(f"dataset.labels={count} is too few for {len(names)} classes. Raise it.")
    for name in names:
        turns[classes == name] = np.arange((classes == name).sum())
    drawn, held = met[turns.argsort(kind="stable")[:count]], round(val_share * count)
    if held < max(FEWEST_TO_VALIDATE, FEWEST_OF_EACH_CLASS * len(names)):
        held = 0
    return np.split(drawn, [max(count - held, len(names))])  # type: ignore[return-value]


def with_hidden_labels(data: Data, count: int, seed: int) -> Data:
    """A data set that came divided, with only `count` labels outside its test split."""
    if data.train.y is None or data.val.y is None or data.spec.stepwise:
        raise DlzooError("dataset.labels needs one target for each example. Leave it out.")
    both = Split(torch.cat([data.train.x, data.val.x]), y := torch.cat([data.train.y, data.val.y]))
    rows, labels = np.arange(len(both)), y.numpy() if data.spec.classes else None
    train, val = kept_labels(rows, labels, count, len(data.val) / len(both), seed)
    pool = Split(both.x[np.setdiff1d(rows, val)])
    return replace(data, train=both[torch.tensor(train)], val=both[torch.tensor(val)], pool=pool)


def related(
    x: Any, rows: np.ndarray, others: np.ndarray, groups: np.ndarray | None, copies: str
) -> np.ndarray:
    """Which of the `rows` share a group with one of the `others`, or are a copy of one."""
    found = np.zeros(len(rows), bool) if groups is None else np.isin(groups[rows], groups[others])
    if copies == "together" and len(rows):
        ours, theirs = (row_hashes(StoredRows(x, r).blocks()) for r in (rows, others))
        found |= np.isin(ours, theirs)
    return found


def put_first(
    more: np.ndarray, x: Any, targets: np.ndarray | None, known: np.ndarray | None
) -> tuple[np.ndarray, np.ndarray | None, np.ndarray]:
    """x, its targets and which of those are known, with `more` unlabelled examples before them."""
    if not isinstance(x, np.ndarray) or more.shape[1:] != x.shape[1:]:
        raise DlzooError(
            f"dataset.unlabelled has examples of shape {more.shape[1:]}, and the data of shape "
            f"{x.shape[1:]}. Both should be dense arrays, with examples of one shape."
        )
    known = np.append(np.zeros(len(more), bool), np.ones(len(x), bool) if known is None else known)
    if targets is not None:  # the first ones only fill the places
        targets = np.concatenate([targets[:1].repeat(len(more), axis=0), targets])
    return np.concatenate([more, x]), targets, known
