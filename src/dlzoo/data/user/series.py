"""The user's time series: one or several in a table, cut into windows."""

import hashlib
import logging
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal

import numpy as np

from dlzoo.data.readers.reading import Reading
from dlzoo.data.specs.novelty import few, matched
from dlzoo.data.specs.timelines import Timeline, TimelineSpec
from dlzoo.data.splits import Data, Split, training_count
from dlzoo.data.stored_rows import StoredRows
from dlzoo.data.user.ranges import Ranges
from dlzoo.data.user.series_fitting import Wishes, for_anomalies, for_forecasts
from dlzoo.data.user.tables import Names, commonest_categories, listed
from dlzoo.errors import DlzooError

if TYPE_CHECKING:
    from dlzoo.data.readers.table import Table

log = logging.getLogger(__name__)


def series(
    path: str,
    encoding: str,
    header: int | Literal["auto"],
    target: Names,
    inputs: list[str],
    date: str | None,
    date_format: str | None,
    decimal: str | None,
    window: int | Literal["auto"],
    horizon: int,
    val_size: float,
    test_size: float,
    sheet: str | None = None,
    missing: Sequence[str] = (),
    group: str | None = None,
    known: Sequence[str] = (),
    categorical: Sequence[str] = (),
    season: int | list[int] | Literal["auto"] | None = "auto",
    forecast: str = "median",
    has: Sequence[str] = (),
    stored: TimelineSpec | None = None,
) -> Data:
    """The last times are the test split, and those before them validate, in all series alike.

    A window belongs to the split of the rows that it forecasts, and may reach back beyond it.
    For a model that `has` "anomalies", the windows themselves are the examples.
    """
    from dlzoo.data.readers.table_files import read_table  # pandas is slow to import

    how = Reading(encoding, decimal=decimal, missing=[*map(str, missing)])
    how = stored.reading(encoding=encoding) if stored else how
    how = replace(how, header=header, names=listed(target), spelt=None, sheet=sheet)
    table, forecasts = read_table(Path(path), replace(how, every_row=False)), "anomalies" not in has
    roles = Roles(listed(target), [*inputs], [*known], [*categorical], date, group)
    if stored:
        spec = stored
    else:
        table, roles = roles.found_in(table, one_target=forecasts)
        spec = roles.spec(date_format).read_as(table.how, table.separator)
    found, timelines = _read(table, spec)
    wishes = Wishes(path, window, horizon, season, forecast, roles.targets, roles.known)
    cuts = _cuts(timelines, found, val_size, test_size, wishes)
    spec = stored or replace(found, categories=_commonest(found, _training(timelines, cuts)))
    recoded = _recoded(timelines, found, spec)
    if not stored:
        doing, fitted = ("Forecasting", for_forecasts) if forecasts else ("Watching", for_anomalies)
        _describe(spec, timelines, f"{doing} {few(roles.targets)}")
        spec = fitted(spec, _training(recoded, cuts), wishes)
        if short := [each.name for each in timelines if len(each) < spec.fewest_rows]:
            log.warning(f"Leaving out {spec.group} {few(short)}: under {spec.fewest_rows} rows")
        if forecasts and not val_size:
            log.warning("With no validation rows, the network may overfit, and intervals be narrow")
    spec = replace(spec, digest=_digest(found, timelines, spec.uses_dates))
    return _split(spec, recoded, cuts, wishes)


def _split(
    spec: TimelineSpec, timelines: list[Timeline], cuts: list[list[int]], wishes: Wishes
) -> Data:
    def on_grid(timeline: Timeline, cut: int) -> int:
        return len(spec.on_grid(timeline[: cut + 1])) - (cut < len(timeline))

    each = zip(timelines, cuts, strict=True)
    ends = [[0, *(on_grid(t, cut) for cut in (*own, len(t)))] for t, own in each]
    splits = [[(end[n], end[n + 1]) for end in ends] for n in range(3)]
    parts = spec.examples([*map(spec.on_grid, timelines)], *splits)
    for stretches, (examples, _) in zip(splits, parts, strict=True):
        if not len(examples) and any(end > start for start, end in stretches):
            raise wishes.too_short(max(map(len, timelines)))
    (train, _), (val, _), (test, times) = parts
    return Data(spec, train, val, test, times, poolable=False)


def every_window(source: Any, spec: Any, **how: Any) -> Split:
    """Of another file or DataFrame, to score a run on it."""
    timelines, needed = spec.timelines(source, **how), spec.fewest_rows + spec.horizon
    if not (timelines := [spec.on_grid(each) for each in timelines if len(each) >= needed]):
        raise DlzooError(f"To score this run on a series, give {needed} rows or more of it.")
    spec.check_input(timelines)
    return spec.examples(timelines, [(0, len(each)) for each in timelines])[0][0]


@dataclass(frozen=True)
class Roles:
    """What the settings of the same names say of the columns."""

    targets: list[str]
    inputs: list[str]
    known: list[str]
    categorical: list[str]
    date: str | None
    group: str | None

    def found_in(self, table: "Table", one_target: bool) -> tuple["Table", "Roles"]:
        """With the table's own spelling of each name, and with whatever was left to be found."""
        from dlzoo.data.readers.roles import is_numeric, with_notation
        from dlzoo.data.readers.timeline import find_date, find_group, parts_of, without_footnotes

        targets, inputs, known, categorical = (
            list(dict.fromkeys(map(table.column_named, names)))
            for names in (self.targets, self.inputs, self.known, self.categorical)
        )
        named = list(dict.fromkeys(targets + inputs + known + categorical))
        if both := [name for name in targets if name in known + categorical]:
            raise DlzooError(
                f"{both[0]} is a target, so it is numbers that are not known ahead. "
                "Take it out of dataset.known and dataset.categorical."
            )
        group = self.group and "+".join(parts_of(table, self.group))
        filled = table[table.filled.sum(axis=1) > 1] if group else table  # less any footnotes
        date = find_date(filled, named, group) if self.date == "auto" else self.date
        if date and not group and (group := find_group(table.without_empty_rows(), date, named)):
            log.info(f"Dates repeat, so each {group} is taken as a series: dataset.group={group}")
        targets = targets or _all_numbers(table, [date or "", group or "", *named], one_target)
        inputs = [name for name in named if name not in targets]
        rows = without_footnotes(table, targets + inputs, date)
        worded = [name for name in inputs if name in categorical or not is_numeric(rows, name)]
        numbers = [name for name in targets + inputs if name not in worded]
        return with_notation(table, numbers), Roles(targets, inputs, known, worded, date, group)

    def spec(self, date_format: str | None) -> TimelineSpec:
        numbers = [name for name in self.targets + self.inputs if name not in self.categorical]
        return TimelineSpec(
            (0,),
            "gaussian",
            columns=numbers + self.categorical,
            categories={name: [] for name in self.categorical},
            date=self.date,
            date_format=date_format,
            group=self.group,
        )


def _all_numbers(table: "Table", taken: list[str], only_one: bool) -> list[str]:
    from dlzoo.data.readers.roles import ID_NAME, is_numeric

    used = {part.casefold() for name in taken for part in (name, *name.split("+"))}
    numeric = [c for c in table.names if c.casefold() not in used and is_numeric(table, c)]
    numeric = [name for name in numeric if not ID_NAME.fullmatch(name)] or numeric
    if not numeric or (only_one and len(numeric) > 1):
        raise DlzooError(
            f"Name the column to {'forecast' if only_one else 'watch'} with dataset.target=COLUMN. "
            f"{table.source} has: {', '.join(table.names)}."
        )
    return numeric


def _read(table: "Table", spec: TimelineSpec) -> tuple[TimelineSpec, list[Timeline]]:
    """With every category that the table has, and the spelling of its dates."""
    from dlzoo.data.readers.timeline import in_order, without_footnotes

    table = without_footnotes(table, spec.columns, spec.date)
    seen = {name: sorted(filter(None, table.categories(name)[1])) for name in spec.categories}
    values = (spec := replace(spec, categories=seen)).values_of(table)
    if (empty := np.isnan(values).all(axis=0)).any():
        name = spec.columns[empty.argmax()]
        raise DlzooError(f"Column {name} of {table.source} has no values. Choose another.")
    orders, spelling = in_order(table, spec.date, spec.date_format, spec.group, values)
    timelines = [Timeline(name, times, values[rows]).once_begun() for name, times, rows in orders]
    if blank := [each.name for each in timelines if not len(each)]:
        log.warning(f"Leaving out {spec.group} {few(blank)}, in which a column has no values")
    timelines = sorted(filter(len, timelines), key=lambda each: each.name)
    return replace(spec, date_format=spelling), timelines


def _cuts(
    timelines: list[Timeline], spec: TimelineSpec, val_size: float, test_size: float, wishes: Wishes
) -> list[list[int]]:
    """For each series, its first validation row and its first test row.

    All are cut at the same dates, since one series' future tells much about another's.
    """

    def starts(count: int) -> list[int]:
        test_start = training_count(count, test_size, "test_size")
        return [training_count(test_start, val_size), test_start]

    if (longest := max(map(len, timelines), default=0)) < 4 + 2 * wishes.horizon:
        raise wishes.too_short(longest)
    if spec.date is None:
        return [starts(len(each)) if len(each) > 3 else [0, 0] for each in timelines]
    times = np.unique(np.concatenate([each.times for each in timelines]))
    lasts = times[np.array(starts(len(times))) - 1]
    return [each.times.searchsorted(lasts, "right").tolist() for each in timelines]


def _training(timelines: list[Timeline], cuts: list[list[int]]) -> list[Timeline]:
    return [each[:cut] for each, (cut, _) in zip(timelines, cuts, strict=True) if cut]


def _commonest(found: TimelineSpec, training: list[Timeline]) -> dict[str, list[str]]:
    codes = np.concatenate([each.filled()[:, found.numbers :] for each in training]).astype(int)
    each = zip(found.categories.items(), codes.T, strict=True)
    return {name: commonest_categories(name, own, seen, False) for (name, seen), own in each}


def _recoded(timelines: list[Timeline], found: TimelineSpec, spec: TimelineSpec) -> list[Timeline]:
    """With each category's number in `spec`, in place of that in `found`."""
    values = np.concatenate([each.values for each in timelines])
    for column, (name, known) in enumerate(spec.categories.items(), start=spec.numbers):
        numbers = np.array([*matched(found.categories[name], known), np.nan])
        values[:, column] = numbers[np.nan_to_num(values[:, column], nan=-1).astype(int)]
    parts = np.split(values, np.cumsum([*map(len, timelines)]))
    return [replace(each, values=part) for each, part in zip(timelines, parts, strict=False)]


def _digest(found: TimelineSpec, timelines: list[Timeline], with_dates: bool) -> str:
    digest = hashlib.sha256(repr(found.categories).encode() if found.categories else b"")
    for each in timelines:
        digest.update(each.name.encode() + each.values.tobytes())
        digest.update(each.times.astype("M8[ms]").tobytes() if with_dates else b"")
    return digest.hexdigest()


def _describe(spec: TimelineSpec, timelines: list[Timeline], doing: str) -> None:
    from dlzoo.data.readers.dates import spelt

    values = np.concatenate([each.values for each in timelines])
    times = np.concatenate([each.times[[0, -1]] for each in timelines])
    first, last = spelt(np.sort(times)[[0, -1]])
    order = f"in order of {spec.date}, {first} to {last}" if spec.date else "as they stand"
    log.info(f"{doing} from {len(values):,} rows {order}")
    if spec.group:
        log.info(f"  {spec.group}: {len(timelines):,} series ({few([t.name for t in timelines])})")
    numbers = StoredRows(values[:, : spec.numbers], np.arange(len(values)))
    Ranges.of(numbers).describe(spec.columns[: spec.numbers])
    for name, known in spec.categories.items():
        log.info(f"  {name}: {len(known)} categories ({few(known)})")
    spec.describe_notation()
    for name, count in zip(spec.columns, np.isnan(values).sum(axis=0), strict=True):
        if count:
            log.info(f"  {name} lacks {count:,} values: each takes the one before")
