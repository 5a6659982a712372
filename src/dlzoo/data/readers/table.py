"""Rows of a user's table, in one form whatever their source."""

import re
from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from dlzoo.data.readers.numbers import MISSING, is_no_number, read_as
from dlzoo.data.readers.reading import Reading
from dlzoo.errors import DlzooError, unknown

LARGEST_EXACT = 2**53  # a longer whole number, such as an id, is kept as text
TOTAL = re.compile(r"(?i)((grand |sub-?)?totals?|sum|mean|average):?")
WHOLE = re.compile(r"^(-?\d+)\.0+$")


@dataclass(frozen=True, eq=False)
class Table:
    """A cell is a number in `values`, or the text that `codes` points to in `texts`.

    Both are (rows, columns). Code 0 is no text, so a cell with NaN and 0 is empty. Each different
    text is held and read once, however many cells have it.

    Attributes:
        places: each row's line or row in its source.
        separator: of a text file.
        positions: each column's place in a line of a text file, or its number in a sheet.
    """

    names: list[str]
    places: pd.Index
    values: np.ndarray
    codes: np.ndarray
    texts: pd.Series
    source: str
    how: Reading
    separator: str | None = None
    positions: Sequence[int] = ()

    @classmethod
    def of_cells(cls, cells: pd.DataFrame, names: list[str], source: str, how: Reading) -> "Table":
        """The index gives the places."""
        kinds = np.array([dtype.kind for dtype in cells.dtypes], str)
        parsed = np.isin(kinds, [*"iuf"])
        values = np.full(cells.shape, np.nan, order="F")
        values[:, parsed] = cells.iloc[:, parsed].to_numpy(float, na_value=np.nan)
        parsed &= (kinds == "f") | ~(abs(values) >= LARGEST_EXACT).any(axis=0)
        rest = cells.iloc[:, ~parsed].astype(object).to_numpy(object, copy=True)
        rest[pd.isna(rest)] = ""
        values[:, ~parsed] = np.nan
        if pd.api.types.infer_dtype(rest.ravel()) not in ("string", "empty"):
            is_number = np.vectorize(_is_number, [bool])(rest)
            values[:, ~parsed] = np.where(is_number, rest, np.nan)
            rest = np.vectorize(_spelt, [object])(np.where(is_number, "", rest))
        return cls(names, cells.index, values, *coded(rest, ~parsed), source, how)

    @classmethod
    def of_frame(
        cls, frame: pd.DataFrame, how: Reading, source: str = "the table", first: int = 0
    ) -> "Table":
        """An index counts as columns if it has a name, several levels, or dates."""
        index = frame.index
        dated = isinstance(index, pd.DatetimeIndex | pd.PeriodIndex)
        if index.nlevels > 1 or index.name is not None or dated:
            levels = pd.DataFrame(index=range(len(frame)))
            for n, name in enumerate(index.names):
                name = name or ("date" if dated else f"level_{n}")
                if name not in frame.columns:
                    levels[name] = index.get_level_values(n)
            frame = pd.concat([levels, frame.reset_index(drop=True)], axis=1)
        names = [
            " ".join(map(str, name)).strip() if isinstance(name, tuple) else str(name)
            for name in frame.columns
        ]
        places = pd.RangeIndex(first, first + len(frame), name="row")
        return cls.of_cells(frame.set_axis(places), names, source, how)

    @classmethod
    def joined(cls, tables: Iterable["Table"]) -> "Table":
        if len(blocks := list(tables)) == 1:
            return blocks[0]
        places = blocks[0].places.append([block.places for block in blocks[1:]])
        shape = len(places), len(blocks[0].names)
        values, codes = np.empty(shape, order="F"), np.zeros(shape, np.int32, order="F")
        renumbered, texts = _numbered(pd.concat([block.texts for block in blocks]))
        whole = replace(blocks[0], places=places, values=values, codes=codes, texts=texts)
        start = 0
        while blocks:  # each is let go once copied, and a column without text is never touched
            block = blocks.pop(0)
            rows, worded = slice(start, start := start + len(block)), block.codes.any(axis=0)
            values[rows], codes[rows, worded] = block.values, renumbered[block.codes[:, worded]]
            renumbered = renumbered[len(block.texts) :]
        return whole

    def __len__(self) -> int:
        return len(self.places)

    def __getitem__(self, rows: slice | np.ndarray) -> "Table":
        values, codes = self.values[rows], self.codes[rows]
        return replace(self, places=self.places[rows], values=values, codes=codes)

    def with_reading(self, **changes: Any) -> "Table":
        return replace(self, how=replace(self.how, **changes))

    @property
    def filled(self) -> np.ndarray:
        """(rows, columns): which cells are not empty."""
        return (self.codes > 0) | ~np.isnan(self.values)

    def without_empty_rows(self) -> "Table":
        kept = np.flatnonzero(self.filled.any(axis=1))
        return self if len(kept) == len(self) else self[kept]

    @cached_property
    def _alike(self) -> dict[str, list[int]]:
        columns = defaultdict(list)
        for column, name in enumerate(self.names):
            columns[loosely(name)].append(column)
        return dict(columns)

    @cached_property
    def _exact(self) -> dict[str, int]:
        columns = {name: column for column, name in enumerate(self.names)}
        return columns if len(columns) == len(self.names) else {}

    @cached_property
    def _spellings(self) -> np.ndarray:
        return self.texts.to_numpy(object)

    def has(self, name: str) -> bool:
        return loosely(name) in self._alike

    def column(self, name: str) -> int:
        """The place of a column, whose name may differ in case and spacing."""
        if name in self._exact:
            return self._exact[name]
        alike = self._alike.get(loosely(name), [])
        found = [column for column in alike if self.names[column] == name] or alike
        if not found:
            raise DlzooError(f"In {self.source}: {unknown('column', name, self.names)}")
        if len(found) > 1:
            raise DlzooError(f"{self.source} has {len(found)} columns named '{name}'. Rename one.")
        return found[0]

    def column_named(self, name: str) -> str:
        return self.names[self.column(name)]

    def place(self, label: int) -> str:
        return f"{self.source}, {self.places.name} {label}"

    def refuse_any(self, wrong: np.ndarray, columns: Sequence[str], complaint: str) -> None:
        """Name the first cell at which (rows, columns) `wrong` is true."""
        if wrong.any():
            row, name = (first := np.argwhere(wrong)[0])[0], columns[first[1]]
            cell = self.spelt_row(row)[self.column(name)][:80]
            place = self.place(self.places[row])
            raise DlzooError(f"{place}: '{cell}' in column {name} {complaint}")

    def distinct(self, name: str) -> tuple[np.ndarray, list[str]]:
        """Each cell's number, and the different cells in order of first appearance, as text."""
        column = self.column(name)
        codes, values = self.codes[:, column], self.values[:, column]
        found, numbers = pd.factorize(values)
        found, keys = pd.factorize(np.where(found < 0, codes, -1 - found))
        return found, [self._spellings[k] if k >= 0 else _spelt(numbers[-1 - k]) for k in keys]

    def text(self, name: str) -> pd.Series:
        """The cells as a CSV would spell them, with "" where one is empty."""
        found, cells = self.distinct(name)
        return pd.Series(np.array(cells, object)[found], self.places, dtype=str)

    def spelt_row(self, row: int) -> list[str]:
        cells = zip(self._spellings[self.codes[row]], self.values[row], strict=True)
        return [text if np.isnan(value) else _spelt(value) for text, value in cells]

    def categories(self, name: str) -> tuple[np.ndarray, list[str]]:
        """`distinct`, with 3.0 as 3 and every mark for a missing value as ""."""
        found, cells = self.distinct(name)
        marks = {*MISSING, *(WHOLE.sub(r"\1", mark) for mark in self.how.missing)}
        cells = [WHOLE.sub(r"\1", cell) for cell in cells]
        merged, kept = pd.factorize(np.array(["" if c in marks else c for c in cells], object))
        return merged[found], list(kept)

    def words(self, columns: Sequence[str]) -> tuple[np.ndarray, pd.Series]:
        """For each cell of these columns, its place among their different texts; and those."""
        codes = self.codes[:, [self.column(name) for name in columns]]
        if not codes.any():
            return codes, self.texts[:1]
        found, used = pd.factorize(codes.ravel())
        return found.reshape(codes.shape), self.texts.iloc[used].reset_index(drop=True)

    def numbers(self, columns: Sequence[str]) -> np.ndarray:
        """(rows, columns) in float64, with NaN for the missing. No cell depends on another."""
        how, (at, texts) = self.how, self.words(columns)
        read, absent = read_as(texts, how.decimal or "point"), is_no_number(texts, how.missing)
        if how.as_shown:
            either_mark = how.any_dialect and how.clashes_with(self.separator)
        else:  # the oldest runs took the other mark beside any separator, where they had to
            either_mark = (np.isnan(read) & ~absent).any()
        if how.decimal is None or either_mark:
            other = read_as(texts, "point" if how.decimal == "comma" else "comma")
            in_sheet = how.as_shown and self.source.lower().endswith((".xlsx", ".xlsm"))
            marks = "[.,]" if self.separator == ";" or in_sheet or how.decimal else ","
            doubtful = texts.str.contains(marks).to_numpy(bool) & (abs(other - read) > 0)
            self.refuse_any(doubtful[at], columns, IN_DOUBT)
            read = np.where(np.isnan(read), other, read)
        values = self.values[:, [self.column(name) for name in columns]]
        np.copyto(values, np.where(absent, np.nan, read)[at], where=~absent[at])
        notation = f" with a decimal {how.decimal}" if how.decimal else ""
        self.refuse_any(
            (np.isnan(read) & ~absent)[at] | np.isinf(values),
            columns,
            f"is not a plain number{notation}. Correct it. If the whole file has the other decimal "
            "mark, give decimal=point or decimal=comma to predict. In training, name a mark for "
            "missing values in dataset.missing=[MARK], or categories in dataset.categorical.",
        )
        if how.missing:
            values[np.isin(values, read_as(pd.Series(how.missing, dtype=str), "point"))] = np.nan
        if how.percent is not None:
            signed = texts.str.contains("%").to_numpy(bool)[at]
            expected = np.array([name in how.percent for name in columns], bool)
            wrong = (signed != expected) & (abs(values) > 0)
            self.refuse_any(wrong & expected, columns, PERCENT.format("lacks the", "have", "90%"))
            self.refuse_any(wrong, columns, PERCENT.format("has a", "lack", "90 or 0.9"))
        return values

    def refuse_totals(self, categories: dict[str, list[str]]) -> None:
        """A last row that begins with "Total" is no example, unless that is a known category."""
        for column in np.flatnonzero(self[-1:].filled)[:1]:
            cell, name = self._spellings[self.codes[-1, column]], loosely(self.names[column])
            known = [loosely(c) for n in categories if loosely(n) == name for c in categories[n]]
            if TOTAL.fullmatch(cell) and loosely(cell) not in known:
                place = self.place(self.places[-1])
                raise DlzooError(f"{place} holds totals, which are no example. Remove it.")


IN_DOUBT = (
    "has a mark for either decimals or thousands. Train with dataset.decimal=point or "
    "dataset.decimal=comma, or give decimal=point or decimal=comma to predict."
)
PERCENT = (
    "{} per cent sign that the column's numbers in training {}. Write it as they are, such as {}."
)


def loosely(name: str) -> str:
    return " ".join(name.casefold().split())


def coded(text: np.ndarray, columns: np.ndarray) -> tuple[np.ndarray, pd.Series]:
    """A table's `codes` and `texts`, from the text of the columns at which `columns` is true."""
    found, distinct = pd.factorize(text.ravel())
    renumbered, texts = _numbered(pd.Series(distinct, dtype=str).str.strip())
    codes = np.zeros((len(text), len(columns)), np.int32, order="F")
    codes[:, columns] = renumbered[found].reshape(text.shape)
    return codes, texts


def _numbered(texts: pd.Series) -> tuple[np.ndarray, pd.Series]:
    """The code of each text, and the different ones, with "" first."""
    codes, distinct = pd.concat([pd.Series([""], dtype=str), texts]).factorize()
    return codes[1:], pd.Series(distinct, dtype=str)


def _is_number(cell: Any) -> bool:
    whole = isinstance(cell, int | np.integer) and not isinstance(cell, bool)
    return isinstance(cell, float | np.floating) or (whole and abs(cell) < LARGEST_EXACT)


def _spelt(cell: Any) -> str:
    """A whole number has no decimals, and a day no midnight."""
    if isinstance(cell, float):
        return str(cell).removesuffix(".0")
    return str(cell).removesuffix(" 00:00:00") if isinstance(cell, pd.Timestamp) else str(cell)
