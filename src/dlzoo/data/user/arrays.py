"""The user's arrays of images or vectors, from a file or from memory."""

import hashlib
import logging
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import torch

from dlzoo.data.readers.rows import EXAMPLES, read_arrays
from dlzoo.data.specs.columns import TableSpec, fitted_to
from dlzoo.data.specs.spec import Spec
from dlzoo.data.splits import Data, Split, evenly
from dlzoo.data.stored_rows import StoredRows, as_tensor
from dlzoo.data.user.targets import Task, split_with_targets
from dlzoo.errors import DlzooError

MOST_COPIED = 200_000_000  # bytes; a larger array is read where it lies
BYTES_AT_ONCE = 20_000_000
SPLITS = ("train", "val", "valid", "test")
TARGETS = ("y", "target", "targets", "label", "labels", "arr_1")
log = logging.getLogger(__name__)


def arrays(
    path: str, target: str | None, task: Task, val_size: float, test_size: float, seed: int
) -> Data:
    """`target` is a file, or the name of an array in the .npz."""
    stored = read_arrays(Path(path))
    x, y, test_count = _examples_and_targets(stored, path, target)
    digest = hashlib.sha256(b"" if y is None else y.tobytes())
    rows = max(1, BYTES_AT_ONCE // max(x[:1].nbytes, 1))
    for start in range(0, len(x), rows):
        digest.update((block := np.ascontiguousarray(x[start : start + rows])).data)
        if block.dtype.kind == "f" and np.isinf(block).any():
            row = start + np.argwhere(np.isinf(block))[0, 0]
            raise DlzooError(f"Row {row} of {path} has an infinite value. Make it NaN, or drop it.")
    data = as_data(x, y, task, val_size, test_size, seed, test_count)
    kind = "images" if data.spec.is_image else "vectors"
    classes = f", in {len(data.spec.classes)} classes" if data.spec.classes else ""
    log.info(f"Read {len(x):,} {kind} of shape {data.spec.shape}{classes}")
    return replace(data, spec=replace(data.spec, digest=digest.hexdigest()))


def as_data(
    x: Any,
    targets: np.ndarray | None,
    task: Task,
    val_size: float,
    test_size: float,
    seed: int,
    test_count: int = 0,
) -> Data:
    """Of an array or a sparse matrix. With a `test_count`, its last rows are the test split."""
    rows, y, fields = split_with_targets(
        x.shape[0], targets, task, val_size, test_size, seed, test_count
    )
    sample = StoredRows(x, evenly(rows[0], np.prod(x.shape[1:], dtype=int)))[:].numpy()
    if white := _white(sample):
        x = x[:, None] if x.ndim == 3 else x if x.shape[1] in (1, 3) else np.moveaxis(x, 3, 1)
        spec = Spec(x.shape[1:], "binary", white, **fields)
    else:
        x, sample = x.reshape(x.shape[0], -1), sample.reshape(len(sample), -1)
        names, origins = [str(n) for n in range(x.shape[1])], [0.0] * x.shape[1]
        fitted = fitted_to(sample, categorical=False)
        width = len(names) + len(fitted.get("gappy", []))
        spec = TableSpec((width,), **fitted, **fields, columns=names, origins=origins)
    copied = isinstance(x, np.ndarray) and x.nbytes <= MOST_COPIED
    xs: list[Any] = [as_tensor(x[r]) if copied else StoredRows(x, r) for r in rows]
    train, val, test = (
        Split(part, None if y is None else y[torch.from_numpy(r)])
        for part, r in zip(xs, rows, strict=True)
    )
    return Data(spec, train, val, test)


def _white(sample: np.ndarray) -> int | None:
    """The value that means 1, if these are grey or colour images."""
    grey = sample.ndim == 3
    coloured = sample.ndim == 4 and {sample.shape[1], sample.shape[3]} & {1, 3}
    if not (grey or coloured) or not (sample.min() >= 0 and (high := sample.max()) <= 255):
        return None
    return 1 if high <= 1 else None if (sample % 1).any() else int(high) if high <= 16 else 255


def _examples_and_targets(
    stored: dict[str, np.ndarray], path: str, target: str | None
) -> tuple[np.ndarray, np.ndarray | None, int]:
    """And how many are test examples, where the file has both x_train and x_test."""
    named = {name.lower(): array for name, array in stored.items()}
    test_count = len(named["x_test"]) if {"x_train", "x_test"} <= set(named) else 0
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
    if x.ndim < 2 or len(x) < 10 or not x.size or x.dtype.kind not in "buif":
        raise DlzooError(
            f"{path} should hold ten or more examples of numbers, one to a row, but it has "
            f"{x.dtype} in the shape {x.shape}."
        )
    return x, None if y is None else _checked(y, len(x)), test_count


def _checked(y: np.ndarray, count: int) -> np.ndarray:
    if y.shape[:1] != (count,):
        raise DlzooError(f"There are {count:,} examples, but the targets have shape {y.shape}.")
    if y.dtype.kind == "f" and not np.isfinite(y).all():
        row = np.argwhere(~np.isfinite(y))[0, 0]
        raise DlzooError(f"Row {row} has a missing or infinite target. Drop it.")
    y = y.astype(str) if y.dtype.kind == "S" else y
    if y.ndim == 2 and y.shape[1] > 1 and np.isin(y, (0, 1)).all() and (y.sum(axis=1) == 1).all():
        return y.argmax(axis=1)  # one-hot labels
    return y.reshape(count) if y.size == count else y
