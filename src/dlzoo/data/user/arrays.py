"""The user's arrays of images or vectors, from a file or from memory."""

import hashlib
import logging
import math
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import torch

from dlzoo.data.readers.rows import EXAMPLES, read_arrays
from dlzoo.data.specs.columns import TableSpec
from dlzoo.data.specs.novelty import likeness
from dlzoo.data.specs.spec import Spec
from dlzoo.data.splits import Data
from dlzoo.data.stored_rows import VALUES_AT_ONCE, StoredRows, as_tensor
from dlzoo.data.user.families import with_groups_digest
from dlzoo.data.user.few_labels import put_first
from dlzoo.data.user.ranges import Ranges
from dlzoo.data.user.sequences import are_sequences, from_sequences
from dlzoo.data.user.splitting import Splitting
from dlzoo.data.user.targets import Task, has_target, have_labels, in_one_case, split_with_targets
from dlzoo.errors import DlzooError, unknown

MOST_COPIED = 200_000_000  # bytes; a larger array is read where it lies
SPLITS = ("train", "val", "valid", "test")
TARGETS = ("y", "target", "targets", "label", "labels", "arr_1")
log = logging.getLogger(__name__)


def arrays(
    path: str,
    target: str | None,
    task: Task,
    missing: Sequence[str] = (),
    group: str | None = None,
    stored: Spec | None = None,
    needs: Sequence[str] = (),
    **splitting: Any,
) -> Data:
    """`target` is a file, or the name of an array beside the examples, as `group` is."""
    found = read_arrays(Path(path))
    if group and group not in found:
        raise unknown(f"array in {path}", group, found)
    groups = np.ravel(found.pop(group)) if group else None
    x, y, last = examples_and_targets(found, path, target)
    if groups is not None and not (len(groups) == x.shape[0] and has_target(groups).all()):
        raise DlzooError(f"dataset.group={group} should have one value for each example.")
    marks = [*map(str, missing)]
    reader = from_arrays
    if x.ndim > 1 and are_sequences(x, needs, stored):
        reader, y = from_sequences, None if y is None else checked_targets(y, len(x))
    return reader(x, y, task, Splitting(**splitting), marks, last, stored, groups)


def from_arrays(
    x: Any,
    y: np.ndarray | None,
    task: Task,
    splitting: Splitting,
    missing: Sequence[str] = (),
    last: int = 0,
    stored: Spec | None = None,
    groups: np.ndarray | None = None,
) -> Data:
    """Checked, described and with a digest. With `last`, so many last rows are the test split."""
    if x.ndim < 2 or x.shape[0] < 10 or 0 in x.shape or x.dtype.kind not in "buif":
        raise DlzooError(
            "The data should be ten or more examples of numbers, one to a row, but it has "
            f"{x.dtype} in the shape {x.shape}."
        )
    y = None if y is None else checked_targets(y, x.shape[0])
    digest, known = _digest(x, y), None
    if missing:
        x, y = (
            _with_gaps(x, missing),
            y if y is None or y.dtype.kind not in "if" else _with_gaps(y, missing),
        )
    if y is not None and not (stored and -1 in (stored.classes or ())):
        known = have_labels(y, task)
        if y.dtype.kind in "OU" and max(map(len, y.tolist())) > 1:  # a and A may be letters to read
            y = in_one_case(y, "labels", stored)
    if splitting.unlabelled:
        more, _, _ = examples_and_targets(
            read_arrays(Path(splitting.unlabelled)), splitting.unlabelled, None
        )
        digest = _digest(more, np.array(digest))
        x, y, known = put_first(_with_gaps(more, missing) if missing else more, x, y, known)
        if groups is not None:
            groups = np.append(np.full(len(more), -1), np.unique(groups, return_inverse=True)[1])
    data, ranges = _fitted(x, y, task, splitting, last, known, stored, groups)
    spec = replace(data.spec, digest=with_groups_digest(digest, groups), content_digest=digest)
    spec = replace(spec, missing=list(missing))
    if not stored:
        classes = f", in {len(spec.classes)} classes" if spec.classes else ""
        kind = f"images from 0 to {spec.white}" if spec.is_image else "vectors"
        log.info(f"Read {x.shape[0]:,} {kind} of shape {spec.shape}{classes}")
        if spec.is_flat:
            ranges.describe([f"column {n}" for n in range(len(ranges.low))])
        if spec.values and y is not None and known is not None:
            rows = np.flatnonzero(known)
            names = [f"target {n}" for n in range(spec.values)]
            Ranges.of(StoredRows(y.reshape(len(y), -1), rows)).describe(names)
    return replace(data, spec=spec)


def as_data(
    x: Any,
    y: np.ndarray | None,
    task: Task,
    splitting: Splitting,
    known: np.ndarray | None = None,
    weights: np.ndarray | None = None,
) -> Data:
    """Of an array or a sparse matrix that has been checked already."""
    data, _ = _fitted(x, y, task, splitting, known=known)
    if weights is None:
        return data
    rows, _, _ = split_with_targets(x, y, task, splitting, known=known)
    train, val, test = (
        replace(split, weights=torch.from_numpy(weights[places]))
        for split, places in zip((data.train, data.val, data.test), rows[:3], strict=True)
    )
    return replace(data, train=train, val=val, test=test)


def _fitted(
    x: Any,
    targets: np.ndarray | None,
    task: Task,
    splitting: Splitting,
    last: int = 0,
    known: np.ndarray | None = None,
    stored: Spec | None = None,
    groups: np.ndarray | None = None,
) -> tuple[Data, Ranges]:
    rows, y, fields = split_with_targets(x, targets, task, splitting, stored, last, known, groups)
    ranges = Ranges.of(StoredRows(x, rows.pool))
    shaped = x.ndim == 3 or (x.ndim == 4 and {x.shape[1], x.shape[3]} & {1, 3})
    white = ranges.white if shaped else None
    is_image = white and (white <= 255 or x.dtype == np.uint16)
    if not stored.is_flat if stored else is_image:
        x = x[:, None] if x.ndim == 3 else x if x.shape[1] in (1, 3) else np.moveaxis(x, 3, 1)
        spec = Spec(x.shape[1:], "binary", white or 1, faint=ranges.faint, **fields)
    else:
        x = x.reshape(x.shape[0], -1) if x.ndim > 2 else x
        names, origins = [str(n) for n in range(x.shape[1])], [0.0] * x.shape[1]
        scaling = ranges.scaling(categorical=False)
        width = len(names) + len(scaling.get("gappy", []))
        spec = TableSpec((width,), **scaling, **fields, columns=names, origins=origins)
    copied = isinstance(x, np.ndarray) and x.nbytes <= MOST_COPIED
    return rows.as_data(spec, lambda r: as_tensor(x[r]) if copied else StoredRows(x, r), y), ranges


def _digest(x: Any, y: np.ndarray | None) -> str:
    digest = hashlib.sha256(b"" if y is None else y.tobytes())
    rows = max(1, VALUES_AT_ONCE // math.prod(x.shape[1:]))
    for start in range(0, x.shape[0], rows):
        block = x[start : start + rows]
        block = np.ascontiguousarray(block if isinstance(block, np.ndarray) else block.toarray())
        digest.update(block.data)
        if block.dtype.kind == "f" and np.isinf(block).any():
            row = start + np.argwhere(np.isinf(block))[0, 0]
            raise DlzooError(
                f"Row {row} of the data has an infinite value. Make it NaN, or drop it."
            )
    return digest.hexdigest()


def _with_gaps(x: Any, missing: Sequence[str]) -> np.ndarray:
    marks = [likeness(mark) for mark in missing]
    if not isinstance(x, np.ndarray) or not all(isinstance(mark, float) for mark in marks):
        raise DlzooError("For arrays, dataset.missing takes numbers, and the array must be dense.")
    return np.where(np.isin(x, np.array(marks, np.result_type(x, "f4"))), np.nan, x)


def examples_and_targets(
    stored: dict[str, np.ndarray], path: str, target: str | None
) -> tuple[np.ndarray, np.ndarray | None, int]:
    """And how many are test examples, where the file has both x_train and x_test."""
    named = {name.lower(): array for name, array in stored.items()}
    test_count = named["x_test"].shape[0] if {"x_train", "x_test"} <= set(named) else 0
    for name in "xy":
        if parts := [named[key] for key in (f"{name}_{s}" for s in SPLITS) if key in named]:
            if len({part.shape[1:] for part in parts}) > 1:
                raise DlzooError(f"In {path}, {name}_train and {name}_test differ in shape.")
            named[name] = np.concatenate(parts)
    y = next((named[name] for name in TARGETS if name in named), None)
    if target is not None and target.lower() in named:
        y = named.pop(target.lower())
    elif target is not None:
        if not Path(target).is_file():
            raise DlzooError(f"dataset.target={target} is neither a file nor an array in {path}.")
        first, *more = read_arrays(Path(target)).values()
        if more:
            raise DlzooError(f"{target} holds several arrays. Save the targets alone, as an .npy.")
        y = np.array(first)
    rest = [array for array in named.values() if array is not y]
    x = next(
        (named[name] for name in EXAMPLES if name in named), rest[0] if len(rest) == 1 else None
    )
    if x is None:
        raise DlzooError(
            f"{path} holds {', '.join(stored)}. Name the examples x, and any labels y."
        )
    return x, y, test_count


def checked_targets(y: np.ndarray, count: int, may_be_classes: bool = True) -> np.ndarray:
    y = y.reshape(count) if y.size == count else y
    if y.shape[:1] != (count,):
        raise DlzooError(f"There are {count:,} examples, but the targets have shape {y.shape}.")
    if y.dtype.kind == "f" and np.isinf(y).any():
        raise DlzooError(f"Row {np.argwhere(np.isinf(y))[0, 0]} has an infinite target. Drop it.")
    y = np.array(y.tolist()) if y.dtype == object else y
    if y.dtype == object:
        raise DlzooError("The targets should be numbers or text. Drop the rows that have neither.")
    y = np.char.decode(y) if y.dtype.kind == "S" else y
    several = may_be_classes and y.ndim == 2 and y.shape[1] > 1
    if several and np.isin(y, (0, 1)).all() and (y.sum(axis=1) == 1).all():
        return y.argmax(axis=1)  # one-hot labels
    return y
