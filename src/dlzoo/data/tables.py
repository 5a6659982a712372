"""CSV files as people save them: any usual separator, titles above the header, empty rows."""

import csv
import io
import re
from collections import Counter
from dataclasses import dataclass
from itertools import islice
from pathlib import Path

import numpy as np
import pandas as pd

from dlzoo.data.numbers import MISSING, UnreadableNumber, looks_like_number, read_numbers
from dlzoo.errors import DlzooError, unknown
from dlzoo.runtime.files import read_text

HEAD_ROWS = 60  # in which the separator and the header are sought
VALUE = re.compile(r"[^\w]*\d[\d\W]*([eT][\d\W]+Z?)?")  # a number or a date


@dataclass(frozen=True)
class Table:
    """Cells as text, with "" for a missing value. The index is each row's place, for messages."""

    cells: pd.DataFrame
    source: str
    separator: str = ","

    @classmethod
    def of_frame(cls, frame: pd.DataFrame) -> "Table":
        if frame.index.name is not None or isinstance(frame.index, pd.DatetimeIndex):
            frame = frame.reset_index(names=frame.index.name or "date")
        cells = frame.astype(str).where(frame.notna(), "").rename(columns=str)
        return cls(cells.reset_index(drop=True).rename_axis("row"), "the table")

    def column_named(self, name: str) -> str:
        """The file's spelling of a column's name, whose case and spacing may differ."""
        columns = list(self.cells.columns)
        alike = [c for c in columns if c.casefold().split() == name.casefold().split()]
        found = [c for c in alike if c == name] or alike
        if not found:
            raise DlzooError(f"In {self.source}: {unknown('column', name, columns)}")
        if len(found) > 1:
            raise DlzooError(f"{self.source} has {len(found)} columns named '{name}'. Rename one.")
        return found[0]

    def place(self, row: int) -> str:
        return f"{self.source}, {self.cells.index.name} {row}"

    def is_numeric(self, column: str) -> bool:
        """Whether most of the column's values are numbers."""
        filled = self.cells[column][~self.cells[column].str.lower().isin(MISSING)]
        return 2 * looks_like_number(filled.head(1000)).sum() > len(filled.head(1000))

    def numbers(self, column: str | None = None, decimal: str | None = None) -> np.ndarray:
        """One column, or all, in float64 with NaN where a value is missing."""
        cells = self.cells if column is None else self.cells[[column]]
        try:
            values = read_numbers(cells.to_numpy().ravel(), decimal, self.separator == ";")
        except UnreadableNumber as error:
            row, place = divmod(error.position, cells.shape[1])
            raise DlzooError(
                f"{self.place(cells.index[row])}: '{cells.iloc[row, place]}' in column "
                f"{cells.columns[place]} {error}"
            ) from None
        return values.reshape(cells.shape) if column is None else values


def read_table(path: Path) -> Table:
    content = re.sub(r"\Asep=.(?=\n)", "", read_text(path))  # Excel's hint
    try:
        separator = _separator(content)
        reader = csv.reader(io.StringIO(content), delimiter=separator, skipinitialspace=True)
        stripped = ((reader.line_num, [cell.strip() for cell in row]) for row in reader)
        rows = {line: row for line, row in stripped if any(row) or row == [""]}
    except csv.Error as error:
        raise DlzooError(f"Can't read {path} as CSV: {error}. Check its quotes.") from None
    if not rows:
        raise DlzooError(f"{path} is empty.")
    first_line, names = _header(dict(islice(rows.items(), HEAD_ROWS)))
    body = {line: row for line, row in rows.items() if line >= first_line and row != names}
    for line, row in body.items():
        if any(row[len(names) :]):
            raise DlzooError(
                f"{path}, line {line} has {len(row)} cells, but those above have {len(names)}. "
                f"Put quotes around any value that holds a '{separator}'."
            )
    filled = [(row + [""] * len(names))[: len(names)] for row in body.values()]
    cells = pd.DataFrame(filled, pd.Index(body, name="line"), names, dtype=str)
    cells = cells.loc[:, [bool(name) for name in names] | (cells != "").any().to_numpy()]
    cells.columns = [name or f"column_{n}" for n, name in enumerate(cells.columns, start=1)]
    return Table(cells, str(path), separator)


def _separator(content: str) -> str:
    """The first mark that divides most lines. A comma comes last, as it may be a decimal mark."""
    for mark in "\t;|":
        head = islice(filter(None, csv.reader(io.StringIO(content), delimiter=mark)), HEAD_ROWS)
        divided = [len(row) > 1 for row in head]
        if 2 * sum(divided) >= len(divided) > 0:
            return mark
    return ","


def _header(rows: dict[int, list[str]]) -> tuple[int, list[str]]:
    """The first line of data, and the columns' names: the last full row of words above it."""
    extents = (max((n for n, c in enumerate(row, 1) if c), default=1) for row in rows.values())
    width = max(Counter(extents).items(), key=lambda seen: (seen[1], seen[0]))[0]
    full = {line: row for line, row in rows.items() if 2 * sum(map(bool, row)) > width} or rows
    header, rows_of_values = None, 0
    for line, row in full.items():
        values = sum(bool(VALUE.fullmatch(cell)) for cell in row)
        if header is None and len(row) > 2 and row == [str(n) for n in range(len(row))]:
            return line + 1, row  # as pandas names columns
        if not values and not all(cell.lower() in MISSING for cell in row):
            header, rows_of_values = line, 0
        elif (rows_of_values := rows_of_values + 1) == 2 and header is not None:
            break
    if header is None:
        data = (n for n, row in rows.items() if any(map(VALUE.fullmatch, row)) or n in full)
        return (first := next(data)), [""] * len(rows[first])
    if not rows_of_values:  # all are words
        header = next(iter(full))
    return header + 1, rows[header]
