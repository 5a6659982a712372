"""The labels or values that a user's examples come with, and the split that they guide."""

from collections import Counter
from typing import Any, Literal

import numpy as np
import torch
from torch import Tensor

from dlzoo.data.specs.novelty import respellings
from dlzoo.data.specs.spec import Spec
from dlzoo.data.user.few_labels import Rows
from dlzoo.data.user.splitting import Splitting
from dlzoo.errors import DlzooError

Task = Literal["auto", "classification", "regression"]
MOST_GUESSED_CLASSES, MOST_CLASSES = 20, 5000


def is_classification(targets: np.ndarray, task: Task) -> bool:
    """Under `auto`, text is labels, and so are a few whole numbers that each come often."""
    if task != "auto" or targets.dtype.kind not in "iuf":
        return task != "regression"
    if targets.ndim > 1 or (targets % 1).any():
        return False
    return len(np.unique(targets)) <= max(2, min(MOST_GUESSED_CLASSES, len(targets) / 10))


def in_one_case(labels: np.ndarray, name: str, stored: Spec | None) -> np.ndarray:
    """With Yes and yes as one label, spelt the commoner way, unless a stored run has both."""
    if labels.dtype.kind not in "OU":
        return labels
    counts = Counter(labels.tolist())
    if stored and set(counts) <= set(stored.classes or ()):
        return labels
    usual = respellings(counts, name)
    return np.array([usual.get(label, label) for label in labels.tolist()], object)


def split_with_targets(
    x: Any,
    targets: np.ndarray | None,
    task: Task,
    splitting: Splitting,
    stored: Spec | None = None,
    last: int = 0,
    known: np.ndarray | None = None,
    groups: np.ndarray | None = None,
) -> tuple[Rows, Tensor | None, dict[str, Any]]:
    """The splits' rows, the targets as a network learns them, and their fields of the spec.

    Args:
        last, groups: as for `Splitting.rows`.
        known: which rows have a target, if not all.
    """
    if targets is None:
        if splitting.labels or splitting.unlabelled:
            raise DlzooError("dataset.labels and dataset.unlabelled are for data that has targets.")
        return splitting.with_pool(x, np.ones(x.shape[0], bool), None, last, groups), None, {}
    known = np.ones(x.shape[0], bool) if known is None else known
    labelled = bool(stored.classes) if stored else is_classification(targets[known], task)
    if targets.ndim > 1 if labelled else targets.dtype.kind not in "biuf":
        raise DlzooError(
            "Classification takes one label for each example, and regression takes numbers, but "
            f"the targets are {targets.dtype} of shape {targets.shape}. Change dataset.task."
        )
    if labelled:
        y = np.zeros(len(known), np.int64)
        y[known], fields = _numbered(targets[known])
        rows = splitting.with_pool(x, known, y, last, groups)
    else:
        rows = splitting.with_pool(x, known, None, last, groups)
        y, fields = _standardised(targets.astype(float).reshape(len(known), -1), rows.train, stored)
    return rows, torch.from_numpy(y), fields


def _numbered(labels: np.ndarray) -> tuple[np.ndarray, dict[str, Any]]:
    whole = labels.dtype.kind == "f" and not (labels % 1).any()
    classes, y = np.unique(labels.astype(int) if whole else labels, return_inverse=True)
    _check_classes(classes, len(labels))
    return y.astype(np.int64), {"classes": classes.tolist()}


def _standardised(
    values: np.ndarray, training: np.ndarray, stored: Spec | None
) -> tuple[np.ndarray, dict[str, Any]]:
    mean, scale = values[training].mean(axis=0), values[training].std(axis=0)
    scale = np.where(scale > 0, scale, 1)
    if stored and stored.value_means:
        mean, scale = np.array(stored.value_means), np.array(stored.value_scales)
    fields = {"values": len(mean), "value_means": mean.tolist(), "value_scales": scale.tolist()}
    return ((values - mean) / scale).astype(np.float32), fields


def has_target(targets: np.ndarray) -> np.ndarray:
    """Which rows have no NaN."""
    if targets.dtype.kind != "f":
        return np.ones(len(targets), bool)
    return ~np.isnan(targets).any(axis=tuple(range(1, targets.ndim)))


def have_labels(targets: np.ndarray, task: Task) -> np.ndarray:
    """Which rows of an array have a target. Among classes -1 is none, unless the other is 1."""
    known = has_target(targets)
    numbered = targets.ndim == 1 and targets.dtype.kind in "if"
    if numbered and is_classification(targets[known], task) and {*targets[known]} != {-1, 1}:
        known &= targets != -1
    return known


def _check_classes(classes: np.ndarray, count: int) -> None:
    if len(classes) < 2:
        raise DlzooError(f"The target has one class, {classes[0]}. There is nothing to learn.")
    if len(classes) > min(MOST_CLASSES, max(count / 2, MOST_GUESSED_CLASSES)):
        raise DlzooError(
            f"The target has {len(classes):,} different labels among {count:,} examples, which is "
            "too many to learn. Choose another dataset.target, or set dataset.task=regression."
        )
