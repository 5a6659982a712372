"""The user's table: one example to a row."""

import hashlib
import logging
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal

import numpy as np
import torch

from dlzoo.data.readers.reading import Reading
from dlzoo.data.specs.columns import TableSpec
from dlzoo.data.specs.novelty import MOST_CATEGORIES, few, matched, respellings
from dlzoo.data.splits import Data, Split
from dlzoo.data.stored_rows import StoredRows
from dlzoo.data.user.ranges import Ranges
from dlzoo.data.user.splitting import Splitting
from dlzoo.data.user.targets import Task, in_one_case, split_with_targets
from dlzoo.errors import DlzooError

if TYPE_CHECKING:
    from dlzoo.data.readers.table import Table

FEWEST_ROWS = 10
Spellings = dict[str, list[str]]
log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Wishes:
    """What the settings of the same names say of the columns."""

    target: str | None = None
    task: Task = "auto"
    ignore: Sequence[str] = ()
    keep: Sequence[str] = ()
    categorical: Sequence[str] = ()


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
    sheet: str | None = None,
    missing: Sequence[str] = (),
    copies: str = "apart",
    stored: TableSpec | None = None,
) -> Data:
    from dlzoo.data.readers.table_files import read_table  # pandas is slow to import

    named = [target] if target else []
    how = Reading(encoding, decimal=decimal, missing=[*map(str, missing)])
    how = stored.reading(encoding=encoding) if stored else how
    spelt = [*named, *categorical, *(stored.categories if stored else ())]
    how = replace(how, header=header, names=named, spelt=spelt, sheet=sheet, every_row=False)
    wishes = Wishes(target, task, ignore, keep, categorical)
    splitting = Splitting(val_size, test_size, seed, copies)
    return from_table(read_table(Path(path), how), wishes, splitting, stored)


def from_table(
    cells: "Table", wishes: Wishes, splitting: Splitting, stored: TableSpec | None = None
) -> Data:
    """A run's `stored` spec is applied as it is. Without one, all is decided here."""
    from dlzoo.data.readers.roles import with_notation, with_spellings

    if cells.separator is None and cells.how.as_shown:  # a text file's reader has done so
        cells = cells.without_empty_rows()
    target = wishes.target and cells.column_named(wishes.target)
    forced = {cells.column_named(name) for name in wishes.categorical}
    if stored:
        kinds = {c: "categories" if c in stored.categories else "numbers" for c in stored.columns}
    else:
        kinds = _kinds(cells, wishes, target, forced)
    inputs = [name for name, kind in kinds.items() if kind in ("numbers", "categories")]
    numbers = [name for name in inputs if kinds[name] == "numbers"]
    numeric_target = bool(target) and _has_numbers(cells, str(target), wishes.task, stored)
    if not stored:
        cells = with_spellings(cells, [name for name in inputs if kinds[name] == "categories"])
        cells = with_notation(cells, [*numbers, str(target)] if numeric_target else numbers)

    x, origins, seen = _values(cells, inputs, numbers, stored)
    targets = None
    if target:
        targets, known = _targets(cells, target, numeric_target)
        x, targets = x[known], targets[known]
        targets = targets if target in forced else in_one_case(targets, target, stored)
    if len(x) < FEWEST_ROWS:
        raise DlzooError(
            f"{cells.source} has {len(x)} usable rows, and needs {FEWEST_ROWS} or more."
        )
    how = cells.how
    del cells  # which take twice the room of x
    rows, y, fields = split_with_targets(x, targets, wishes.task, splitting, stored)
    digest = hashlib.sha256(x.data)
    digest.update(repr((fields, seen, origins)).encode())
    digest.update(b"" if y is None else y.numpy().tobytes())

    categories, places = {}, {name: place for place, name in enumerate(inputs)}
    for name, spellings in seen.items():
        codes = x[:, places[name]].astype(int)
        categories[name] = (
            stored.categories[name]
            if stored
            else _commonest(name, codes[rows[0]], spellings, keep_case=name in forced)
        )
        x[:, places[name]] = np.array(matched(spellings, categories[name]))[codes]
    spec = stored
    if spec is None:
        ranges = Ranges.of(StoredRows(x, rows[0]), [places[name] for name in numbers])
        scaling = ranges.scaling(bool(categories))
        width = len(numbers) + len(scaling.get("gappy", [])) + sum(map(len, categories.values()))
        carried = [name for name, kind in kinds.items() if "carried" in kind]
        spec = TableSpec((width,), **scaling, **fields, columns=inputs, categories=categories)
        spec = replace(spec, origins=origins, named=True, carried=carried).read_as(how)
        ranges.describe(numbers, np.array(origins))
        _describe(kinds, spec, target, targets)
    splits = [Split(torch.from_numpy(x[r]), None if y is None else y[r]) for r in rows]
    return Data(replace(spec, digest=digest.hexdigest()), splits[0], splits[1], splits[2])


def _kinds(cells: "Table", wishes: Wishes, target: str | None, forced: set[str]) -> dict[str, str]:
    """For each column but the target: "numbers", "categories", or why it is no input."""
    from dlzoo.data.readers.roles import kinds_of

    given = dict.fromkeys(forced, "categories")
    given |= dict.fromkeys(map(cells.column_named, wishes.ignore), "ignored")
    given |= dict.fromkeys(map(cells.column_named, wishes.keep), "carried through")
    names = [name for name in cells.names if name != target]
    # Totals would spoil the judgement, unless they are a category that earlier rows have too.
    cells.refuse_totals({name: cells[:-1].distinct(name)[1] for name in cells.names[:1]})
    kinds = given | kinds_of(cells, [name for name in names if name not in given])
    if not {"numbers", "categories"} & {kinds[name] for name in names}:
        reasons = "; ".join(f"{name}: {why}" for name, why in kinds.items())
        raise DlzooError(f"{cells.source} has no column to learn from. {reasons}".strip())
    return {name: kinds[name] for name in names}


def _values(
    cells: "Table", inputs: list[str], numbers: list[str], stored: TableSpec | None
) -> tuple[np.ndarray, list[float], Spellings]:
    """The stored values, the numbers' origins, and the categories as first seen."""
    from dlzoo.data.readers.roles import few_at_a_time

    x, places = (
        np.empty((len(cells), len(inputs)), np.float32),
        {c: n for n, c in enumerate(inputs)},
    )
    origins = dict(zip(numbers, stored.origins, strict=True)) if stored else {}
    for some in few_at_a_time(cells, numbers):
        values = cells.numbers(some)
        if not stored:  # only for numbers that are huge beside their differences
            low, high = (f.reduce(values, initial=np.nan) for f in (np.fmin, np.fmax))
            huge = abs(low) > 1000 * np.maximum(high - low, 1)
            origins.update(zip(some, np.where(huge, low, 0).tolist(), strict=True))
        x[:, [places[c] for c in some]] = (values - [origins[c] for c in some]).clip(-1e30, 1e30)
    seen: Spellings = {}
    for name in inputs:
        if name not in origins:
            x[:, places[name]], seen[name] = cells.categories(name)
    return x, list(origins.values()), seen


def _has_numbers(cells: "Table", target: str, task: Task, stored: TableSpec | None) -> bool:
    from dlzoo.data.readers.roles import holds_numbers

    if stored:
        return not (stored.classes and isinstance(stored.classes[0], str))
    return holds_numbers(cells, target, task)


def _targets(cells: "Table", target: str, numeric: bool) -> tuple[np.ndarray, np.ndarray]:
    """The targets, and which of them are there."""
    if numeric:
        targets = cells.numbers([target])[:, 0]
        known = ~np.isnan(targets)
    else:
        targets, (codes, labels) = cells.text(target).to_numpy(object), cells.categories(target)
        known = np.array(labels, object)[codes] != ""
        if all(
            len(label) == 2 and label.isalpha() and label.isupper() for label in labels if label
        ):
            known |= targets == "NA"  # North America, or Namibia
    if not known.all():
        marks = " or ".join(map(repr, cells[~known].distinct(target)[1]))
        log.info(f"Leaving out {(~known).sum():,} rows whose {target} is {marks}")
    return targets, known


def _commonest(name: str, codes: np.ndarray, spellings: list[str], keep_case: bool) -> list[str]:
    """The training split's commonest categories, in order of name."""
    counts = +Counter(dict(zip(spellings, np.bincount(codes).tolist(), strict=False)))
    for text, usual in ({} if keep_case else respellings(counts, name)).items():
        counts[usual] += counts.pop(text)
    return sorted(sorted(counts, key=lambda text: (-counts[text], text))[:MOST_CATEGORIES])


def _describe(kinds: dict[str, str], spec: TableSpec, target: str | None, targets: Any) -> None:
    """How the columns other than numbers were read. Those read alike share a line."""
    alike: Spellings = {}
    for name, kind in kinds.items():
        if known := spec.categories.get(name):
            kind = f"{len(known)} categories ({few(known)})"
        alike.setdefault(kind, []).append(name)
    alike.pop("numbers", None)
    for kind, names in list(alike.items())[:100]:
        log.info(f"  {few(names, 40)}: {kind}")
    if target and spec.classes:
        log.info(f"  {target}: the target, {len(spec.classes)} classes ({few(spec.classes, 10)})")
    elif target:
        values = StoredRows(targets[:, None], np.arange(len(targets)))
        Ranges.of(values).describe([target], unit="the target, a value to predict")
    spec.describe_notation()
    if all(name.startswith("column_") for name in kinds):
        log.info("  The file has no header. If it does, give its line as dataset.header=1.")
