"""Further examples with their targets, read by a run's own spec so that they can be scored."""

import hashlib
import logging
from collections.abc import Collection, Iterator
from dataclasses import replace
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np
import torch
from torch import Tensor

from dlzoo.data.builtin.corpora import whole_text
from dlzoo.data.readers.rows import holds_arrays, read_arrays
from dlzoo.data.specs.novelty import OTHER, few, matched
from dlzoo.data.specs.spec import Spec
from dlzoo.data.splits import Data, Split
from dlzoo.data.user import arrays, memory, pictures, series, tables
from dlzoo.data.user.families import row_hashes
from dlzoo.data.user.targets import has_target
from dlzoo.errors import DlzooError

if TYPE_CHECKING:
    from dlzoo.data.readers.table import Table

WINDOWED = {"forecast": series.every_window, "next_token": whole_text}  # by task
log = logging.getLogger(__name__)


def labelled(source: Any, spec: Spec, target: tables.Names, **how: Any) -> Split:
    """Of a file, a folder, or whatever `data=` takes. It has no `y` if the source has no targets.

    Args:
        target: the run's setting, which names columns or an array.
        how: changes to the way in which the run reads a table's file.
    """
    if isinstance(source, str | PathLike) and not Path(source).exists():
        raise DlzooError(f"{source} does not exist. Check the path.")
    if spec.task in WINDOWED:
        split = WINDOWED[spec.task](source, spec, **how)
    elif spec.task in ("classify", "regress"):
        split = _examples(source, spec, tables.listed(target), how)
    else:
        raise DlzooError("Only runs on tables, arrays, images, text or series score another input.")
    if not len(split):
        raise DlzooError("The input has no examples to score.")
    return split


def _examples(source: Any, spec: Spec, names: list[str], how: dict[str, Any]) -> Split:
    if not isinstance(source, str | PathLike):
        x, y = memory.examples_and_targets(source)
        if y is None and spec.named and hasattr(x, "columns"):
            from dlzoo.data.readers.table import Table

            y = _table_targets(Table.of_frame(x, spec.reading()), spec, names)
        stored = spec.store(x)
    elif holds_arrays(path := Path(source)):
        found = read_arrays(path)
        inside = next((name for name in names if name.lower() in map(str.lower, found)), None)
        x, y, last = arrays.examples_and_targets(found, str(path), inside)
        if last:  # the rest may well be what the run trained on
            log.info(f"Scoring only the x_test of {path}")
            x, y = x[-last:], None if y is None else y[-last:]
        stored = spec.store(x)
    elif spec.named:
        cells = _table(path, spec, names, **how)
        stored, y = spec.store_table(cells), _table_targets(cells, spec, names)
    elif path.is_dir():
        files, y = pictures.files_and_labels(path)
        stored = spec.store(files)
    else:
        stored, y = torch.cat([spec.store(x) for _, x in spec.blocks(path, **how)]), None
    if y is None or not (spec.outputs and len(stored)):
        return Split(stored)
    return _with_targets(stored, arrays.checked_targets(y, len(stored), bool(spec.classes)), spec)


def with_test_file(data: Data, spec: Spec, path: Path, settings: dict[str, Any]) -> Data:
    """`data` has no test split, and `spec` has been fitted without this one."""
    if len(data.test):
        raise DlzooError("This data has a test split of its own. Leave out dataset.test_path.")
    header = {"header": 0} if settings.get("header") == 0 else {}  # a header is found by its names
    test = labelled(path, spec, settings.get("target"), **header)
    if spec.outputs and test.y is None:
        raise no_targets(path, spec, settings.get("target"))
    if data.groups and spec.named and not holds_arrays(path):
        _refuse_shared(_table(path, spec, [], **header), settings["group"], data.groups)
    known, new = (row_hashes(_blocks(split)) for split in (data.inputs, test))
    if copies := np.isin(new, known).sum():
        log.warning(f"{copies:,} of the {len(test):,} examples in {path} equal a training example")
    of_file = _digest(path)
    digest, content_digest = (
        hashlib.sha256(f"{before}{of_file}".encode()).hexdigest()
        for before in (data.spec.digest, data.spec.content_digest or data.spec.digest)
    )
    spec = replace(data.spec, digest=digest, content_digest=content_digest)
    return replace(data, spec=spec, test=test)


def no_targets(name: object, spec: Spec, target: tables.Names) -> DlzooError:
    mend = "Save them as y beside x in an .npz, or give images a folder for each class"
    if spec.named and target:
        mend = f"It needs the column {few(tables.listed(target))}"
    return DlzooError(f"Found no targets in {name}. {mend}. In Python, (x, y) works too.")


def _table(path: Path, spec: Spec, targets: list[str], **how: Any) -> "Table":
    from dlzoo.data.readers.table_files import read_table

    reading = spec.reading(every_row=False, **how)
    return read_table(path, replace(reading, spelt=[*(reading.spelt or ()), *targets]))


def _table_targets(cells: "Table", spec: Spec, names: list[str]) -> np.ndarray | None:
    if not any(map(cells.has, names)):
        return None
    cells = spec.example_rows(cells)
    names = [cells.column_named(name) for name in names]
    targets, known = tables.targets_of(cells, names, tables.numeric_targets(spec))
    return targets if known.all() or targets.dtype.kind == "f" else np.where(known, targets, "")


def _with_targets(stored: Tensor, targets: np.ndarray, spec: Spec) -> Split:
    """The examples that have a target, which becomes what the network learnt to give."""
    known = has_target(targets)
    if spec.classes:
        spellings, places = np.unique(targets.astype(str), return_inverse=True)
        y = np.array(matched(spellings.tolist(), [str(label) for label in spec.classes]))[places]
        known &= (y != OTHER) | ~np.isin(spellings, ["", "-1", "-1.0"])[places]
        if y.ndim > 1 or (y[known] == OTHER).any():
            strange = np.unique(targets[known][(y == OTHER)[known]]).tolist()
            raise DlzooError(
                f"Each example should have one of the labels {few(spec.classes, 10)}, but the "
                f"input has {few(strange) or 'several'}. Spell them as in training, or remove them."
            )
    else:
        y = targets.reshape(len(targets), -1)
        if y.dtype.kind not in "biuf" or y.shape[1] != spec.values:
            raise DlzooError(
                f"This run predicts {spec.values} numbers for each example, but the targets are "
                f"{targets.dtype} of shape {targets.shape}."
            )
        known &= ~np.isin(y, spec.missing_numbers).any(axis=1)
        y = ((y - np.array(spec.value_means or 0.0)) / (spec.value_scales or 1)).astype(np.float32)
    if not known.any():
        raise DlzooError("No example of the input has a target, so there is nothing to score.")
    if not known.all():
        log.warning(f"Scoring the {known.sum():,} of {len(known):,} examples that have a target")
    return Split(stored[known], torch.from_numpy(y[known]))


def _refuse_shared(cells: "Table", group: str, trained_on: Collection[str]) -> None:
    if cells.has(group):
        codes, names = cells.categories(group)
        shared = np.array([name in trained_on for name in names])[codes]
        complaint = "is a group of the training file too. Keep each group in one of the files."
        cells.refuse_any(shared[:, None], [group], complaint)


def _blocks(split: Split) -> Iterator[np.ndarray]:
    return (split.x[n : n + 1000].float().numpy() for n in range(0, len(split), 1000))


def _digest(path: Path) -> str:
    """Of a file's bytes, or of those of a folder's files and their names."""
    digest = hashlib.sha256()
    for file in sorted(path.rglob("[!.]*")) if path.is_dir() else [path]:
        if file.is_file():
            digest.update(file.relative_to(path).as_posix().encode() + file.read_bytes())
    return digest.hexdigest()
