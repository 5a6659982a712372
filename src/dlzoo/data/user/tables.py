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
from torch import Tensor

from dlzoo.data.readers.reading import Reading
from dlzoo.data.specs.columns import TableSpec
from dlzoo.data.specs.novelty import MOST_CATEGORIES, few, matched, plainly, respellings
from dlzoo.data.specs.spec import Spec
from dlzoo.data.splits import Data
from dlzoo.data.stored_rows import StoredRows
from dlzoo.data.user.families import with_groups_digest
from dlzoo.data.user.few_labels import put_first
from dlzoo.data.user.ranges import Ranges
from dlzoo.data.user.splitting import Splitting
from dlzoo.data.user.targets import Task, has_target, in_one_case, split_with_targets
from dlzoo.errors import DlzooError

if TYPE_CHECKING:
    from dlzoo.data.readers.table import Table

FEWEST_ROWS = 10
Names = str | Sequence[str] | None
Spellings = dict[str, list[str]]
log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Wishes:
    """What the settings of the same names say of the columns."""

    target: Names = None
    task: Task = "auto"
    ignore: Sequence[str] = ()
    keep: Sequence[str] = ()
    categorical: Sequence[str] = ()
    group: str | None = None


def listed(names: Names) -> list[str]:
    return [names] if isinstance(names, str) else list(names or ())


def table(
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
    stored: TableSpec | None = None,
    **splitting: Any,
) -> Data:
    from dlzoo.data.readers.table_files import read_table  # pandas is slow to import

    named = listed(target)
    how = Reading(encoding, decimal=decimal, missing=[*map(str, missing)])
    how = stored.reading(encoding=encoding) if stored else how
    spelt = [*named, *listed(group), *categorical, *(stored.categories if stored else ())]
    how = replace(how, header=header, names=named, spelt=spelt, sheet=sheet, every_row=False)
    wishes = Wishes(target, task, ignore, keep, categorical, group)
    return from_table(read_table(Path(path), how), wishes, Splitting(**splitting), stored)


def from_table(
    cells: "Table", wishes: Wishes, splitting: Splitting, stored: TableSpec | None = None
) -> Data:
    """Load, split, and fit the preprocessing. A run's `stored` spec is applied as it is."""
    loaded = _loaded(cells, wishes, stored)
    del cells  # which take twice the room of x
    if splitting.unlabelled:
        loaded = _with_unlabelled_file(loaded, Path(splitting.unlabelled), wishes.group)
    x, known, groups = loaded.x, loaded.known, loaded.groups
    rows, y, fields = split_with_targets(
        _caseless(loaded), loaded.targets, wishes.task, splitting, stored, 0, known, groups
    )
    used = slice(None) if splitting.use_unlabelled or known.all() else known
    digest, content_digest = _digests(loaded, used, y, fields)
    spec = stored or _fitted(loaded, rows.pool, fields)
    for place, (name, names) in zip(spec.categorical, spec.categories.items(), strict=True):
        x[:, place] = np.array(matched(loaded.seen[name], names))[x[:, place].astype(int)]
    digest = with_groups_digest(digest, None if groups is None else groups[used])
    spec = replace(spec, digest=digest, content_digest=content_digest)
    data = rows.as_data(spec, lambda places: torch.from_numpy(x[places]), y)
    return replace(data, groups=frozenset(loaded.group_names))


@dataclass(frozen=True)
class Loaded:
    """A table's rows before they are split.

    Attributes:
        x: numbers less their `origins`, and categories as their places in `seen`.
        kinds: for each column but the targets: "numbers", "categories", or why it is no input.
        cased: the columns in which letter case counts.
        known: which rows have all of their targets.
    """

    x: np.ndarray
    kinds: dict[str, str]
    origins: list[float]
    seen: Spellings
    cased: set[str]
    target_names: list[str]
    targets: np.ndarray | None
    known: np.ndarray
    groups: np.ndarray | None
    group_names: list[str]
    how: Reading
    separator: str | None


def _loaded(cells: "Table", wishes: Wishes, stored: TableSpec | None) -> Loaded:
    from dlzoo.data.readers.roles import holds_numbers, with_notation, with_spellings

    if cells.separator is None and cells.how.as_shown:  # a text file's reader has done so
        cells = cells.without_empty_rows()
    names = [cells.column_named(name) for name in listed(wishes.target)]
    forced = {cells.column_named(name) for name in wishes.categorical}
    if len({*names, *map(cells.column_named, listed(wishes.group))}) < len(names) + bool(
        wishes.group
    ):
        raise DlzooError("dataset.target and dataset.group name one column twice. Name it once.")
    if stored:
        kinds = {c: "categories" if c in stored.categories else "numbers" for c in stored.columns}
        numeric = numeric_targets(stored)
    else:
        kinds = _kinds(cells, wishes, names, forced)
        worded = [name for name in names if not holds_numbers(cells, name, wishes.task)]
        if worded and len(names) > 1:
            raise DlzooError(
                f"Several targets must all be numbers, but {worded[0]} has labels. Train a run for "
                "each, or set dataset.task=regression if its cells are numbers."
            )
        numeric = not worded
        cells = with_spellings(cells, _of_kind(kinds, "categories"))
        cells = with_notation(cells, _of_kind(kinds, "numbers") + (names if numeric else []))
    inputs = _of_kind(kinds, "numbers", "categories")
    x, origins, seen = _values(
        cells, inputs, _of_kind(kinds, "numbers"), stored.origins if stored else None
    )
    targets, known = None, np.ones(len(x), bool)
    if names:
        targets, known = targets_of(cells, names, numeric)
        _count_unlabelled(cells[~known], names)
        if names[0] not in forced and not numeric:
            targets = targets.copy()
            targets[known] = in_one_case(targets[known], names[0], stored)
    if known.sum() < FEWEST_ROWS:
        raise DlzooError(
            f"{cells.source} has {known.sum()} usable rows, and needs {FEWEST_ROWS} or more."
        )
    groups, named = _groups(cells, wishes.group, known) if wishes.group else (None, [])
    return Loaded(
        x,
        kinds,
        origins,
        seen,
        forced,
        names,
        targets,
        known,
        groups,
        named,
        cells.how,
        cells.separator,
    )


def _with_unlabelled_file(loaded: Loaded, path: Path, group: str | None) -> Loaded:
    """With that file's rows first. Its columns are read as those of the labelled file were."""
    from dlzoo.data.readers.table_files import read_table

    inputs, header = _of_kind(loaded.kinds, "numbers", "categories"), loaded.how.header
    how = replace(loaded.how, names=inputs, spelt=[*loaded.seen, *listed(group)], sheet=None)
    cells = read_table(path, replace(how, header=0 if header == 0 else "auto", every_row=False))
    more, _, theirs = _values(cells, inputs, _of_kind(loaded.kinds, "numbers"), loaded.origins)
    seen = {name: list(dict.fromkeys(ours + theirs[name])) for name, ours in loaded.seen.items()}
    for name, spellings in theirs.items():
        place, numbers = inputs.index(name), {text: n for n, text in enumerate(seen[name])}
        more[:, place] = np.array([numbers[text] for text in spellings])[more[:, place].astype(int)]
    x, targets, known = put_first(more, loaded.x, loaded.targets, loaded.known)
    groups = loaded.groups
    if group and groups is not None:
        groups = np.append(_groups(cells, group, np.zeros(len(cells), bool))[0], groups)
    return replace(loaded, x=x, seen=seen, targets=targets, known=known, groups=groups)


def _caseless(loaded: Loaded) -> np.ndarray:
    """`x`, in which a copy that differs only in letter case equals its original."""
    x, inputs = loaded.x, _of_kind(loaded.kinds, "numbers", "categories")
    for name, seen in loaded.seen.items():
        alike, merged = np.unique([*map(plainly, seen)], return_inverse=True)
        if len(alike) < len(seen):
            x, place = x.copy() if x is loaded.x else x, inputs.index(name)
            x[:, place] = merged[x[:, place].astype(int)]
    return x


def _fitted(loaded: Loaded, training: np.ndarray, fields: dict[str, Any]) -> TableSpec:
    """The categories and scales of these rows alone."""
    x, kinds = loaded.x, loaded.kinds
    inputs, numbers = _of_kind(kinds, "numbers", "categories"), _of_kind(kinds, "numbers")
    places = {name: place for place, name in enumerate(inputs)}
    categories = {
        name: commonest_categories(
            name, x[training, places[name]].astype(int), seen, name in loaded.cased
        )
        for name, seen in loaded.seen.items()
    }
    ranges = Ranges.of(StoredRows(x, training), [places[name] for name in numbers])
    scaling = ranges.scaling(bool(categories))
    width = len(numbers) + len(scaling.get("gappy", [])) + sum(map(len, categories.values()))
    spec = replace(
        TableSpec((width,), **scaling, **fields, columns=inputs, categories=categories),
        origins=loaded.origins,
        named=True,
        carried=[name for name, kind in kinds.items() if "carried" in kind],
        value_names=loaded.target_names if len(loaded.target_names) > 1 else None,
    ).read_as(loaded.how, loaded.separator)
    ranges.describe(numbers, np.array(loaded.origins))
    _describe(kinds, spec, loaded.target_names, loaded.targets)
    return spec


def _digests(loaded: Loaded, used: Any, y: Tensor | None, fields: dict[str, Any]) -> list[str]:
    """With the targets as they are learnt, which stored runs check; and as the file has them."""
    x = loaded.x[used]
    of_x, digests = hashlib.sha256(x.data), []
    if len(x) > loaded.known.sum():
        of_x.update(loaded.known.tobytes())
    learnt = fields, None if y is None else y.numpy()
    for about, targets in (learnt, ({}, loaded.targets) if "values" in fields else learnt):
        digest = of_x.copy()
        digest.update(repr((about, loaded.seen, loaded.origins)).encode())
        digest.update(b"" if targets is None else targets[loaded.known].tobytes())
        digests.append(digest.hexdigest())
    return digests


def _of_kind(kinds: dict[str, str], *wanted: str) -> list[str]:
    return [name for name, kind in kinds.items() if kind in wanted]


def _groups(cells: "Table", column: str, needed: np.ndarray) -> tuple[np.ndarray, list[str]]:
    """Each row's group, and the groups' names. The `needed` rows must have one."""
    codes, names = cells.categories(column)
    lacking = (np.array(names, object)[codes] == "") & needed
    cells.refuse_any(lacking[:, None], [column], "names no group. Fill it in, or remove the row.")
    # P7 and p7 are surely one patient, and to join two groups leaks nothing.
    return np.array([hash(plainly(name)) for name in names])[codes], [n for n in names if n]


def _kinds(cells: "Table", wishes: Wishes, targets: list[str], forced: set[str]) -> dict[str, str]:
    """For each column but the target: "numbers", "categories", or why it is no input."""
    from dlzoo.data.readers.roles import kinds_of

    given = dict.fromkeys(forced, "categories")
    given |= dict.fromkeys(map(cells.column_named, wishes.ignore), "ignored")
    given |= dict.fromkeys(map(cells.column_named, wishes.keep), "carried through")
    if wishes.group:
        given[cells.column_named(wishes.group)] = "the groups, so only carried through"
    names = [name for name in cells.names if name not in targets]
    # Totals would spoil the judgement, unless they are a category that earlier rows have too.
    cells.refuse_totals({name: cells[:-1].distinct(name)[1] for name in cells.names[:1]})
    kinds = given | kinds_of(cells, [name for name in names if name not in given])
    if not {"numbers", "categories"} & {kinds[name] for name in names}:
        reasons = "; ".join(f"{name}: {why}" for name, why in kinds.items())
        raise DlzooError(f"{cells.source} has no column to learn from. {reasons}".strip())
    return {name: kinds[name] for name in names}


def _values(
    cells: "Table", inputs: list[str], numbers: list[str], given: list[float] | None
) -> tuple[np.ndarray, list[float], Spellings]:
    """The stored values, the numbers' origins, and the categories as first seen."""
    from dlzoo.data.readers.roles import few_at_a_time

    x, places = (
        np.empty((len(cells), len(inputs)), np.float32),
        {c: n for n, c in enumerate(inputs)},
    )
    origins = {} if given is None else dict(zip(numbers, given, strict=True))
    for some in few_at_a_time(cells, numbers):
        values = cells.numbers(some)
        if given is None:  # only for numbers that are huge beside their differences
            low, high = (f.reduce(values, initial=np.nan) for f in (np.fmin, np.fmax))
            huge = abs(low) > 1000 * np.maximum(high - low, 1)
            origins.update(zip(some, np.where(huge, low, 0).tolist(), strict=True))
        x[:, [places[c] for c in some]] = (values - [origins[c] for c in some]).clip(-1e30, 1e30)
    seen: Spellings = {}
    for name in inputs:
        if name not in origins:
            x[:, places[name]], seen[name] = cells.categories(name)
    return x, list(origins.values()), seen


def numeric_targets(spec: Spec) -> bool:
    return not (spec.classes and isinstance(spec.classes[0], str))


def targets_of(cells: "Table", names: list[str], numeric: bool) -> tuple[np.ndarray, np.ndarray]:
    """The targets, and which rows have all of theirs."""
    if numeric:
        values = cells.numbers(names)
        return values if len(names) > 1 else values[:, 0], has_target(values)
    targets, (codes, labels) = cells.text(names[0]).to_numpy(object), cells.categories(names[0])
    known = np.array(labels, object)[codes] != ""
    if all(len(label) == 2 and label.isalpha() and label.isupper() for label in labels if label):
        known |= targets == "NA"  # North America, or Namibia
    return targets, known


def _count_unlabelled(rows: "Table", targets: list[str]) -> None:
    if len(rows) and len(targets) > 1:
        gaps = zip(targets, np.isnan(rows.numbers(targets)).sum(axis=0), strict=True)
        counts = ", ".join(f"{count:,} lack {name}" for name, count in gaps if count)
        log.warning(
            f"{len(rows):,} rows lack one of the targets, and count as unlabelled: {counts}"
        )
    elif len(rows):
        marks = " or ".join(map(repr, rows.distinct(targets[0])[1]))
        log.info(f"{len(rows):,} rows are unlabelled, since their {targets[0]} is {marks}")


def commonest_categories(
    name: str, codes: np.ndarray, spellings: list[str], keep_case: bool
) -> list[str]:
    """The training split's commonest categories, in order of name."""
    counts = +Counter(dict(zip(spellings, np.bincount(codes).tolist(), strict=False)))
    for text, usual in ({} if keep_case else respellings(counts, name)).items():
        counts[usual] += counts.pop(text)
    return sorted(sorted(counts, key=lambda text: (-counts[text], text))[:MOST_CATEGORIES])


def _describe(kinds: dict[str, str], spec: TableSpec, target: list[str], targets: Any) -> None:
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
        log.info(
            f"  {target[0]}: the target, {len(spec.classes)} classes ({few(spec.classes, 10)})"
        )
    elif target:
        values = StoredRows(targets.reshape(len(targets), -1), np.arange(len(targets)))
        Ranges.of(values).describe(target, unit="the target, a value to predict")
    spec.describe_notation()
    if all(name.startswith("column_") for name in kinds):
        log.info("  The file has no header. If it does, give its line as dataset.header=1.")
