"""The labels or values that a user's examples come with, and the split that they guide."""

from typing import Any, Literal

import numpy as np
import torch
from torch import Tensor

from dlzoo.data.splits import training_count
from dlzoo.errors import DlzooError
from dlzoo.runtime.random import derive_seed

Task = Literal["auto", "classification", "regression"]
MOST_GUESSED_CLASSES, MOST_CLASSES = 20, 5000


def is_classification(targets: np.ndarray, task: Task) -> bool:
    """Under `auto`, text is labels, and so are a few whole numbers that each come often."""
    if task != "auto" or targets.dtype.kind not in "iuf":
        return task != "regression"
    if targets.ndim > 1 or (targets % 1).any():
        return False
    return len(np.unique(targets)) <= max(2, min(MOST_GUESSED_CLASSES, len(targets) / 10))


def split_rows(
    count: int, labels: np.ndarray | None, val_size: float, test_size: float, seed: int, last: int
) -> list[np.ndarray]:
    """The rows of the training, validation and test splits. Each has its share of every class.

    Args:
        last: if not 0, this many rows at the end are the test split, as the data came divided.
    """
    if last:
        known = None if labels is None else labels[:-last]
        train, val, _ = split_rows(count - last, known, val_size, 0, seed, last=0)
        return [train, val, np.arange(count - last, count)]
    rng = np.random.default_rng(derive_seed("split", seed))
    order = rng.permutation(count)
    if labels is not None:
        order = order[np.argsort(labels[order], kind="stable")]
        sizes = np.bincount(labels)
        rank = np.arange(count) - np.repeat(np.cumsum(sizes) - sizes, sizes)
        # A class's first example is at 0, so even the rarest is trained on.
        spread = (rank + rng.random(count) * (rank > 0)) / np.repeat(sizes, sizes)
        order = order[np.argsort(spread, kind="stable")]
    test_start = training_count(count, test_size, "test_size")
    parts = np.split(order, [training_count(test_start, val_size), test_start])
    return [rng.permutation(part) for part in parts]


def split_with_targets(
    count: int,
    targets: np.ndarray | None,
    task: Task,
    val_size: float,
    test_size: float,
    seed: int,
    last: int = 0,
) -> tuple[list[np.ndarray], Tensor | None, dict[str, Any]]:
    """The splits' rows, the targets as a network learns them, and their fields of the spec."""
    if targets is None:
        return split_rows(count, None, val_size, test_size, seed, last), None, {}
    labelled = is_classification(targets, task)
    if targets.ndim > 1 if labelled else targets.dtype.kind not in "biuf":
        raise DlzooError(
            "Classification takes one label for each example, and regression takes numbers, but "
            f"the targets are {targets.dtype} of shape {targets.shape}. Change dataset.task."
        )
    if labelled:
        whole = targets.dtype.kind == "f" and not (targets % 1).any()
        classes, labels = np.unique(targets.astype(int) if whole else targets, return_inverse=True)
        _check_classes(classes, count)
        rows = split_rows(count, labels, val_size, test_size, seed, last)
        return rows, torch.from_numpy(labels).long(), {"classes": classes.tolist()}
    rows = split_rows(count, None, val_size, test_size, seed, last)
    values = targets.astype(float).reshape(count, -1)
    mean, scale = values[rows[0]].mean(axis=0), values[rows[0]].std(axis=0)
    scale = np.where(scale > 0, scale, 1)
    fields = {"values": len(mean), "value_means": mean.tolist(), "value_scales": scale.tolist()}
    return rows, torch.from_numpy((values - mean) / scale).float(), fields


def _check_classes(classes: np.ndarray, count: int) -> None:
    if len(classes) < 2:
        raise DlzooError(f"The target has one class, {classes[0]}. There is nothing to learn.")
    if len(classes) > min(MOST_CLASSES, max(count / 2, MOST_GUESSED_CLASSES)):
        raise DlzooError(
            f"The target has {len(classes):,} different labels among {count:,} examples, which is "
            "too many to learn. Choose another dataset.target, or set dataset.task=regression."
        )
