"""The user's table: one example to a row."""

import hashlib
import logging
from collections import defaultdict
from dataclasses import replace
from itertools import count
from pathlib import Path
from typing import TYPE_CHECKING, Literal

import numpy as np
import torch

from dlzoo.data.specs.columns import OTHER, TableSpec, category_text, fitted_to
from dlzoo.data.splits import Data, Split, evenly
from dlzoo.data.user.targets import Task, split_with_targets
from dlzoo.errors import DlzooError

if TYPE_CHECKING:
    from dlzoo.data.readers.roles import Roles
    from dlzoo.data.readers.table_files import Reading

MOST_CATEGORIES = 100
FEWEST_ROWS = 10
TOTALS = ("total", "totals", "grand total", "sum")
log = logging.getLogger(__name__)


def table(
    path: str,
    encoding: str,
    header: int | Literal["auto"],
    target: str | None,
    task: Task,
    ignore: list[str],
    keep: list[str],
    categorical: list[str],
    decimal: str | None,
    val_size: float,
    test_size: float,
    seed: int,
) -> Data:
    from dlzoo.data.readers.roles import assign_roles  # pandas is slow to import
    from dlzoo.data.readers.table_files import Reading

    how = Reading(encoding, header, [target] if target else [])
    roles = assign_roles(Path(path), how, target, task, decimal, ignore, keep, categorical)
    x, origins, seen, targets = _read(Path(path), how, roles)
    if len(x) < FEWEST_ROWS:
        raise DlzooError(f"{path} has {len(x)} usable rows, and needs {FEWEST_ROWS} or more.")
    digest = hashlib.sha256(x.data)
    rows, y, fields = split_with_targets(len(x), targets, task, val_size, test_size, seed)
    digest.update(
        repr((fields, seen, origins)).encode() + (b"" if y is None else y.numpy().tobytes())
    )

    categories = {
        name: _keep_commonest(x[:, roles.inputs.index(name)], spellings, rows[0])
        for name, spellings in seen.items()
    }
    numeric = [roles.inputs.index(name) for name in roles.numbers]
    fitted = fitted_to(x[evenly(rows[0], len(numeric))][:, numeric], bool(categories))
    width = len(numeric) + len(fitted.get("gappy", [])) + sum(map(len, categories.values()))
    spec = TableSpec((width,), **fitted, **fields, columns=roles.inputs, categories=categories)
    spec = replace(spec, origins=origins, named=True, carried=roles.carried, decimal=roles.decimal)
    _describe(roles, spec)
    splits = [Split(torch.from_numpy(x[r]), None if y is None else y[r]) for r in rows]
    return Data(replace(spec, digest=digest.hexdigest()), splits[0], splits[1], splits[2])


def _read(
    path: Path, how: "Reading", roles: "Roles"
) -> tuple[np.ndarray, list[float], dict[str, list[str]], np.ndarray | None]:
    """The stored values, the numbers' origins, the categories as first seen, and any targets."""
    from dlzoo.data.readers.table_files import read_blocks

    numbering: dict[str, dict[str, int]] = {
        name: defaultdict(count().__next__) for name in roles.inputs if name not in roles.numbers
    }
    numeric = [roles.inputs.index(name) for name in roles.numbers]
    blocks, targets, origins = [], [], None
    for block in read_blocks(path, how, numeric=[] if roles.decimal == "comma" else roles.numbers):
        if len(block) and str(block.cells.iloc[-1, 0]).lower().strip(": ") in TOTALS:
            place = block.place(block.cells.index[-1])
            raise DlzooError(f"{place} holds totals, which are no example. Remove it.")
        numbers = block.numbers(roles.numbers, roles.decimal)
        if origins is None:  # only for numbers that are huge beside their differences
            low, high = (f.reduce(numbers, initial=np.nan) for f in (np.fmin, np.fmax))
            origins = np.where(abs(low) > 1000 * np.maximum(high - low, 1), low, 0)
        values = np.empty((len(block), len(roles.inputs)), np.float32)
        values[:, numeric] = (numbers - origins).clip(-1e30, 1e30)
        for name, number_of in numbering.items():
            codes, distinct = category_text(block, name).factorize()
            values[:, roles.inputs.index(name)] = np.array([number_of[c] for c in distinct])[codes]
        if roles.target is not None:
            given, known = roles.targets(block)
            if not known.all():
                marks = " or ".join(
                    repr(mark) for mark in block.text(roles.target)[~known].unique()
                )
                log.info(f"Leaving out {(~known).sum():,} rows whose {roles.target} is {marks}")
            values = values[known]
            targets.append(given[known])
        blocks.append(values)
    assert origins is not None
    seen = {name: list(number_of) for name, number_of in numbering.items()}
    return (
        np.concatenate(blocks),
        origins.tolist(),
        seen,
        np.concatenate(targets) if targets else None,
    )


def _keep_commonest(codes: np.ndarray, spellings: list[str], training: np.ndarray) -> list[str]:
    """Renumber in place, by the order of the training split's commonest categories' names."""
    counts = np.bincount(codes[training].astype(int), minlength=len(spellings))
    commonest = sorted(np.flatnonzero(counts), key=lambda n: (-counts[n], spellings[n]))
    kept = sorted(commonest[:MOST_CATEGORIES], key=spellings.__getitem__)
    renumbered = np.full(len(spellings), OTHER)
    renumbered[kept] = np.arange(len(kept))
    codes[:] = renumbered[codes.astype(int)]
    return [spellings[n] for n in kept]


def _describe(roles: "Roles", spec: TableSpec) -> None:
    """How each column was read. Those read alike share a line."""
    readings = dict(roles.unused)
    for number, name in enumerate(roles.numbers):
        readings[name] = "numbers, some missing" if number in spec.gappy else "numbers"
    for name, known in spec.categories.items():
        readings[name] = f"{len(known)} categories ({_few([c or 'missing' for c in known], 5)})"
    if roles.target is not None and spec.classes:
        readings[roles.target] = (
            f"the target, {len(spec.classes)} classes ({_few(spec.classes, 10)})"
        )
    elif roles.target is not None:
        readings[roles.target] = "the target, a value to predict"
    if all(name.startswith("column_") for name in readings):
        log.info("  The file has no header. If it does, give its line as dataset.header=1.")
    for reading in dict.fromkeys(readings.values()):
        log.info(
            f"  {_few([name for name in readings if readings[name] == reading], 40)}: {reading}"
        )


def _few(names: list, most: int) -> str:
    return ", ".join(map(str, names[:most])) + f" and {len(names) - most:,} more" * (
        len(names) > most
    )
