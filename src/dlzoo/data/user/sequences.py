"""The user's sequences with a label or a value each, for a model that reads step by step."""

import hashlib
import logging
from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal

import numpy as np

from dlzoo.data.ragged import Ragged
from dlzoo.data.readers.reading import Reading
from dlzoo.data.specs.columns import TableSpec
from dlzoo.data.specs.kinds import spec_as_dict
from dlzoo.data.specs.novelty import few, likeness
from dlzoo.data.specs.own_sequences import SequenceSpec
from dlzoo.data.specs.spec import Spec
from dlzoo.data.splits import Data
from dlzoo.data.stored_rows import StoredRows
from dlzoo.data.user.families import with_groups_digest
from dlzoo.data.user.ranges import Ranges
from dlzoo.data.user.splitting import Splitting
from dlzoo.data.user.tables import Names, Wishes, from_table, listed, numeric_targets, targets_of
from dlzoo.data.user.targets import Task, have_labels, in_one_case, split_with_targets
from dlzoo.errors import DlzooError

if TYPE_CHECKING:
    from dlzoo.data.readers.table import Table

FEWEST_SEQUENCES, SMALLEST_IMAGE = 10, 8
log = logging.getLogger(__name__)


def are_sequences(x: Any, needs: Sequence[str], stored: Spec | None) -> bool:
    """To a model that `needs` them. It reads images row by row, with their pixels' own scale."""
    if stored or "sequences" not in needs:
        return isinstance(stored, SequenceSpec)
    if not isinstance(x, np.ndarray):
        return isinstance(x, list)
    if x.ndim != 3 or x.dtype.kind not in "buif" or not x.size:
        return x.ndim == 2 or (x.ndim == 1 and x.dtype == object)
    short, long = sorted(x.shape[1:])
    shaped = short >= SMALLEST_IMAGE and (x.dtype == np.uint8 or long <= 2 * short)
    white = Ranges.of(StoredRows(x, np.arange(len(x)))).white if shaped else None
    return not (white and (white <= 255 or x.dtype == np.uint16))


def from_sequences(
    x: Any,
    y: np.ndarray | None,
    task: Task,
    splitting: Splitting,
    missing: Sequence[str] = (),
    last: int = 0,
    stored: Any = None,
    groups: np.ndarray | None = None,
) -> Data:
    """Of (n, time, features) or (n, time) arrays, or of a list of sequences in any lengths."""
    marks: list[Any] = [likeness(mark) for mark in missing]
    if not all(isinstance(mark, float) for mark in marks):
        raise DlzooError("For arrays, dataset.missing takes numbers.")
    if y is None:
        raise DlzooError(
            "Each sequence needs a label or a value. Save them as y beside x, or set "
            "dataset.target=FILE. In Python, give data=(x, y)."
        )
    sequences = Ragged.of(x, marks)
    y = np.where(np.isin(y, marks), np.nan, y) if marks and y.dtype.kind in "if" else y
    known = None if stored and -1 in (stored.classes or ()) else have_labels(y, task)

    def fitted(training: np.ndarray) -> tuple[SequenceSpec, Ragged]:
        ranges = Ranges.of(StoredRows(sequences.steps, sequences.steps_of(training)))
        names, scaling = [*map(str, range(len(ranges.low)))], ranges.scaling(categorical=True)
        width = len(names) + len(scaling.get("gappy", []))
        step = TableSpec((width,), **scaling, columns=names, origins=[0.0] * len(names))
        if not stored:
            ranges.describe([f"feature {name}" for name in names])
        return _spec(step, missing=list(missing)), sequences

    prints = sequences.fingerprints()
    return _split(prints, y, known, fitted, task, splitting, stored, last, groups)


def long_table(
    path: str,
    encoding: str,
    header: int | Literal["auto"],
    target: Names,
    task: Task,
    ignore: list[str],
    keep: list[str],
    categorical: list[str],
    decimal: str | None,
    sheet: str | None = None,
    missing: Sequence[str] = (),
    group: str | None = None,
    date: str | None = "auto",
    date_format: str | None = None,
    stored: SequenceSpec | None = None,
    **splitting: Any,
) -> Data:
    """`dataset=table`, for a model that needs sequences."""
    from dlzoo.data.readers.table_files import read_table  # pandas is slow to import

    how = Reading(encoding, decimal=decimal, missing=[*map(str, missing)])
    how = stored.reading(encoding=encoding) if stored else how
    how = replace(how, header=header, names=listed(target), spelt=None, sheet=sheet)
    wishes = Wishes(target, task, ignore, keep, categorical, group)
    cells = read_table(Path(path), how)
    return from_long_table(cells, wishes, Splitting(**splitting), stored, date, date_format)


def from_long_table(
    cells: "Table",
    wishes: Wishes,
    splitting: Splitting,
    stored: Any = None,
    date: str | None = "auto",
    date_format: str | None = None,
) -> Data:
    from dlzoo.data.readers.long_tables import find_order, target_rows
    from dlzoo.data.readers.roles import holds_numbers, kinds_of, with_notation
    from dlzoo.data.readers.timeline import in_order, parts_of

    if not (wishes.group and wishes.target):
        raise DlzooError(
            "A recurrent model reads a table's groups as sequences. Set dataset.group=COLUMN and "
            "dataset.target=COLUMN. To forecast, use dataset=series; for plain rows, model=mlp."
        )
    cells, group = cells.without_empty_rows(), wishes.group
    names = [cells.column_named(name) for name in listed(wishes.target)]
    if not cells.filled[:, [*map(cells.column, names)]].any():
        raise DlzooError(f"Column {few(names)} of {cells.source} has no values. Choose another.")
    taken = [*names, *parts_of(cells, group), *map(cells.column_named, wishes.ignore)]
    if stored:
        date, date_format = stored.date, stored.date_format
    elif date == "auto":
        date = find_order(cells, taken, group)
    orders, date_format = in_order(cells, date, date_format, group)
    taken += parts_of(cells, date) if date else []
    worded = (name for name in names if not holds_numbers(cells, name, wishes.task))
    numeric = numeric_targets(stored) if stored else not any(worded)
    if len(names) > 1 and not numeric:
        raise DlzooError("Several targets must all be numbers. Train a run for each.")
    if not stored:  # which all rows decide, as for any table
        kinds = kinds_of(cells, [n for n in cells.names if n not in (*taken, *wishes.categorical)])
        numbers = [name for name, kind in kinds.items() if kind == "numbers"]
        cells = with_notation(cells, numbers + names * numeric).without_empty_rows()
        log.info(
            f"Each {group} is a sequence, {f'in order of {date}' if date else 'as its rows stand'}"
        )
    y, known = targets_of(cells[target_rows(cells, orders, names)], names, numeric)
    about = {"named": True, "step_targets": names, "group": group, "date": date}
    about |= {"date_format": date_format, "value_names": names if len(names) > 1 else None}

    def fitted(training: np.ndarray) -> tuple[SequenceSpec, Ragged]:
        spec = stored
        if not spec:
            rows = cells[np.sort(np.concatenate([orders[n].rows for n in training]))]
            of_steps = Wishes(None, "auto", taken, wishes.keep, wishes.categorical)
            spec = _spec(from_table(rows, of_steps, Splitting(0, 0)).spec, **about)
        return spec, replace(spec, step=spec_as_dict(spec.of_step.for_anomalies())).of_table(cells)[
            1
        ]

    inputs = [name for name in cells.names if name not in taken]
    prints = _as_written(cells, inputs, [order.rows for order in orders]).fingerprints()
    data = _split(prints, y, known, fitted, wishes.task, splitting, stored)
    return replace(data, groups=frozenset(order.name for order in orders))


def _as_written(cells: "Table", columns: list[str], rows: list[np.ndarray]) -> Ragged:
    """Each cell as a number that stands for its text."""
    import pandas as pd

    texts = (cells.distinct(name) for name in columns)
    hashes = [pd.util.hash_array(np.array(seen, object))[codes] for codes, seen in texts]
    steps = np.column_stack([np.zeros(len(cells), np.uint64), *hashes])
    return Ragged(steps[np.concatenate(rows)], np.array([*map(len, rows)]))


def _spec(step: Spec, **about: Any) -> SequenceSpec:
    return SequenceSpec((0, step.inputs), "gaussian", step=spec_as_dict(step), **about)


def _split(
    fingerprints: np.ndarray,
    targets: np.ndarray,
    known: np.ndarray | None,
    fitted: Callable[[np.ndarray], tuple[SequenceSpec, Ragged]],
    task: Task,
    splitting: Splitting,
    stored: Spec | None,
    last: int = 0,
    groups: np.ndarray | None = None,
) -> Data:
    """`fitted` takes the training sequences, and gives the spec and all of the stored ones."""
    if len(fingerprints) < FEWEST_SEQUENCES:
        raise DlzooError(
            f"The data has {len(fingerprints)} sequences, and needs {FEWEST_SEQUENCES} or more. "
            "To forecast a few long ones, use dataset=series."
        )
    if splitting.unlabelled:
        raise DlzooError(
            "For sequences, dataset.unlabelled takes no file. Put the unlabelled ones among the "
            "others, with an empty target or -1."
        )
    digest = hashlib.sha256(fingerprints.tobytes() + repr(targets.tolist()).encode()).hexdigest()
    if targets.dtype.kind in "OU" and max(map(len, targets.tolist())) > 1:
        targets = in_one_case(targets, "labels", stored)
    rows, y, fields = split_with_targets(
        fingerprints, targets, task, splitting, stored, last, known, groups
    )
    spec, sequences = fitted(rows.pool)
    spec = replace(spec, shape=(sequences.shape[1], spec.shape[1]), **fields)
    spec = replace(spec, digest=with_groups_digest(digest, groups), content_digest=digest)
    if not stored:
        classes = f", in {len(spec.classes)} classes ({few(spec.classes)})" if spec.classes else ""
        shortest, longest = sequences.lengths.min(), sequences.lengths.max()
        steps = f"{shortest:,} to {longest:,}" if shortest < longest else f"{longest:,}"
        log.info(f"Read {len(fingerprints):,} sequences of {steps} steps{classes}")
    return rows.as_data(spec, partial(StoredRows, sequences), y)
