"""How the series of a user's table are read and scaled, whatever is then done with them."""

import logging
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from functools import cached_property
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np
from torch import Tensor

from dlzoo.data.readers.rows import holds_arrays, read_arrays
from dlzoo.data.specs.columns import Stored
from dlzoo.data.specs.novelty import OTHER, Novelty, few, likeness, matched
from dlzoo.data.specs.spec import Block, as_numbers
from dlzoo.data.specs.written import WrittenSpec
from dlzoo.data.splits import Split
from dlzoo.errors import DlzooError

if TYPE_CHECKING:
    from dlzoo.data.readers.table import Table

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Timeline:
    """One series, from oldest to newest.

    Attributes:
        times: dates, or numbers. Without a column for them they are whole numbers.
        values: (rows, columns), with a category as its number, and NaN for a missing value.
    """

    name: str
    times: np.ndarray
    values: np.ndarray

    def __len__(self) -> int:
        return len(self.times)

    def __getitem__(self, rows: slice | np.ndarray) -> "Timeline":
        return Timeline(self.name, self.times[rows], self.values[rows])

    def once_begun(self) -> "Timeline":
        """From the row at which every column has had a value."""
        return self[~np.isnan(self.filled()).any(axis=1)]

    def filled(self) -> np.ndarray:
        """The values, with each gap taking the one before it."""
        rows = np.where(np.isnan(self.values), 0, np.arange(len(self))[:, None])
        return np.take_along_axis(self.values, np.maximum.accumulate(rows), axis=0)


Stretch = tuple[int, int]  # a series' rows, from the first to before the second


@dataclass(frozen=True)
class TimelineSpec(WrittenSpec):
    """`columns` has the columns of numbers first, and then those of `categories`.

    Attributes:
        date, date_format, group: how to read the user's file.
        series: the names of those that training had rows of.
        centres, spreads: for each of those in turn, of each column of numbers in training.
        steady: the columns of numbers that showed no trend in training.
    """

    date: str | None = None
    date_format: str | None = None
    group: str | None = None
    categories: dict[str, list[str]] = field(default_factory=dict)
    series: list[str] = field(default_factory=lambda: [""])
    centres: list[float] = field(default_factory=list)
    spreads: list[float] = field(default_factory=list)
    steady: list[int] = field(default_factory=list)

    @property
    def task(self) -> str:
        return "forecast"

    @property
    def numbers(self) -> int:
        """How many columns have numbers."""
        return len(self.columns) - len(self.categories)

    @property
    def fewest_rows(self) -> int:
        """That a series needs."""
        return self.shape[0]

    @property
    def horizon(self) -> int:
        return 0

    @property
    def uses_dates(self) -> bool:
        """For more than the order of the rows."""
        return False

    def on_grid(self, timeline: Timeline) -> Timeline:
        """As a window holds its rows."""
        return timeline

    def check_input(self, timelines: list[Timeline]) -> None:
        """Say so if these series are unlike training's."""

    def block(self, source: Any, **how: Any) -> Block:
        """What to write beside the answers for whatever `timelines` takes, and its examples."""
        raise NotImplementedError

    def examples(
        self, timelines: list[Timeline], *splits: list[Stretch]
    ) -> list[tuple[Split, np.ndarray]]:
        """For each split, the examples about these rows of each series, and their times."""
        raise NotImplementedError

    def blocks(self, path: Path, **how: Any) -> Iterator[Block]:
        yield self.block(path, **how)

    def store(self, raw: Any) -> Tensor:
        return (raw if isinstance(raw, Stored) else self.block(raw)[1]).values

    def timelines(self, source: Any, **how: Any) -> list[Timeline]:
        """Of a file, a DataFrame, a Series, or an array of `columns` from oldest to newest."""
        from dlzoo.data.readers.table import Table  # pandas is slow to import
        from dlzoo.data.readers.table_files import read_table

        reading = self.reading(spelt=None, every_row=False, **how)
        if isinstance(source, str | PathLike) and not holds_arrays(Path(source)):
            return self.of_table(read_table(Path(source), reading))
        if isinstance(source, str | PathLike):
            source = next(iter(read_arrays(Path(source)).values()))
        if not hasattr(source, "iloc"):
            return [self._of_array(source)]
        frame = source.to_frame(self.columns[0]) if source.ndim == 1 else source
        if frame.index.names == [None] and hasattr(frame.index, "year"):  # dates
            frame = frame.rename_axis(self.date)
        table = Table.of_frame(frame, reading)
        undated = source.ndim == 1 and len(table.names) == 1
        return (replace(self, date=None) if undated else self).of_table(table)

    def of_table(self, table: "Table") -> list[Timeline]:
        from dlzoo.data.readers.timeline import in_order, without_footnotes

        table = without_footnotes(table, self.columns, self.date)
        values = self.values_of(table)
        orders, _ = in_order(table, self.date, self.date_format, self.group, values)
        return [Timeline(name, times, values[rows]).once_begun() for name, times, rows in orders]

    def values_of(self, table: "Table") -> np.ndarray:
        columns, novelty = [table.numbers(self.columns[: self.numbers])], Novelty()
        for name, known in self.categories.items():
            codes, cells = table.categories(name)
            found = np.array(matched(cells, known), float)
            found[[not cell for cell in cells]] = np.nan
            columns.append(found[codes, None])
            for cell, number, count in zip(cells, found, np.bincount(codes), strict=True):
                if number == OTHER:
                    novelty.new[name][cell] += int(count)
                elif cell:
                    novelty.recognised.add(name)
        novelty.report(self.categories, refuse=True)
        return np.hstack(columns)

    def long_enough(self, timelines: list[Timeline], rows: list[int], purpose: str) -> list[int]:
        """The places of those series that have enough `rows`. The others get a message."""
        enough = [n for n, count in enumerate(rows) if count >= self.fewest_rows]
        needs = (
            f"{purpose} needs the last {self.fewest_rows} rows or more of {few(self.columns, 20)}"
        )
        if not enough:
            raise DlzooError(f"{needs}, but the input has {max(rows, default=0)}.")
        if short := [t.name for t, n in zip(timelines, rows, strict=True) if n < self.fewest_rows]:
            log.warning(f"{needs}. Leaving out {self.group} {few(short)}, with fewer.")
        if new := [timelines[n].name for n in enough if self.number_of(timelines[n]) is None]:
            log.warning(f"New since the training rows, and so scaled anew: {self.group} {few(new)}")
        return enough

    def beside(self, timelines: list[Timeline], given: Timeline) -> dict[str, list[str]]:
        """The series and the date of each of these rows, as far as they have them.

        If the `given` series has hours, so does a forecast for midnight.
        """
        from dlzoo.data.readers.dates import spelt

        times, columns = np.concatenate([each.times for each in timelines]), {}
        if self.group and timelines[0].name:
            columns[self.group] = [each.name for each in timelines for _ in range(len(each))]
        if self.date and times.dtype.kind != "i":
            columns[self.date] = spelt(np.concatenate([given.times[-2:], times]))[-len(times) :]
        return columns

    def number_of(self, timeline: Timeline) -> int | None:
        """Its place in `series`."""
        exact, loose = self._places
        return exact.get(timeline.name, loose.get(likeness(timeline.name)))

    def compressed(self, numbers: np.ndarray) -> np.ndarray:
        """As they are before they are standardised."""
        return numbers

    def scale_from(self, timeline: Timeline) -> np.ndarray:
        """(2, numbers): the centres and the spreads of these rows."""
        numbers = self.compressed(timeline.filled()[:, : self.numbers])
        spreads = numbers.std(axis=0)
        return np.stack([numbers.mean(axis=0), np.where(spreads > 0, spreads, 1)])

    def with_scales(
        self, names: list[str], scales: np.ndarray, steady: np.ndarray, steps: np.ndarray
    ) -> Any:
        """From each series' scale, and each column's usual step in standard deviations."""
        centres, spreads = (part.ravel().tolist() for part in scales.swapaxes(0, 1))
        return replace(
            self,
            series=names,
            centres=centres,
            spreads=spreads,
            steady=np.flatnonzero(steady).tolist(),
        )

    def scale_of(self, timeline: Timeline, seen: int) -> np.ndarray:
        """As in training. A new series takes it from the rows that have been `seen`."""
        if (number := self.number_of(timeline)) is None:
            return self.scale_from(timeline[:seen])
        own = slice(number * self.numbers, (number + 1) * self.numbers)
        return np.array([self.centres[own], self.spreads[own]])

    def encoded(self, timeline: Timeline, scale: np.ndarray) -> np.ndarray:
        """(rows, channels): the standardised numbers, and then the categories as one-hot groups."""
        numbers, codes = np.hsplit(timeline.filled(), [self.numbers])
        sizes = map(len, self.categories.values())
        groups = [codes[:, [n]] == np.arange(size) for n, size in enumerate(sizes)]
        return np.hstack([(self.compressed(numbers) - scale[0]) / scale[1], *groups])

    @cached_property
    def column_of_channel(self) -> np.ndarray:
        sizes = [1] * self.numbers + [len(known) for known in self.categories.values()]
        return np.repeat(np.arange(len(self.columns)), sizes)

    @cached_property
    def _places(self) -> tuple[dict[str, int], dict[str | float, int]]:
        exact = {name: place for place, name in enumerate(self.series)}
        return exact, {likeness(name): place for name, place in exact.items()}

    def _of_array(self, raw: Any) -> Timeline:
        if self.categories or self.group:
            raise DlzooError(
                f"This run reads {few([*self.categories] or [self.group])} by name. "
                "Give the series as a table's file or a DataFrame."
            )
        values = as_numbers(raw, gaps=True).astype(float)
        if np.isin(values, self.missing_numbers).any():
            raise DlzooError(f"The input has one of {self.missing}. Give a file or a DataFrame.")
        values = values[:, None] if values.ndim == 1 else values
        if values.shape[1:] != (len(self.columns),):
            raise DlzooError(
                f"This run takes rows of {few(self.columns, 20)}, from oldest to newest, "
                f"but the input has shape {values.shape}."
            )
        return Timeline("", np.arange(len(values)), values).once_begun()
