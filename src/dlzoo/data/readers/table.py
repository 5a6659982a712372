"""Rows of a user's table, with what it takes to read a cell or to complain about one."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from dlzoo.data.readers.numbers import (
    MISSING,
    UnreadableNumber,
    looks_like_number,
    notation_of,
    read_numbers,
)
from dlzoo.errors import DlzooError, unknown


@dataclass(frozen=True)
class Table:
    """A column holds text, or numbers that its reader has parsed. The index is each row's place."""

    cells: pd.DataFrame
    source: str
    separator: str = ","

    @classmethod
    def of_frame(
        cls,
        frame: pd.DataFrame,
        source: str = "the table",
        first: int = 0,
        index_name: str | None = None,
    ) -> "Table":
        """An index counts as a column if it has a name, or holds dates."""
        if frame.index.name is not None or isinstance(
            frame.index, pd.DatetimeIndex | pd.PeriodIndex
        ):
            name = frame.index.name or index_name or "date"
            frame = frame if name in frame.columns else frame.reset_index(names=name)
        places = pd.RangeIndex(first, first + len(frame), name="row")
        return cls(frame.rename(columns=str).set_axis(places), source)

    def __len__(self) -> int:
        return len(self.cells)

    @property
    def names(self) -> list[str]:
        return list(self.cells.columns)

    def column_named(self, name: str) -> str:
        """The file's spelling of a column's name, whose case and spacing may differ."""
        if name in self.cells.columns and self.cells.columns.is_unique:
            return name
        alike = [c for c in self.names if c.casefold().split() == name.casefold().split()]
        found = [c for c in alike if c == name] or alike
        if not found:
            raise DlzooError(f"In {self.source}: {unknown('column', name, self.names)}")
        if len(found) > 1:
            raise DlzooError(f"{self.source} has {len(found)} columns named '{name}'. Rename one.")
        return found[0]

    def place(self, row: int) -> str:
        return f"{self.source}, {self.cells.index.name} {row}"

    def text(self, column: str) -> pd.Series:
        """The cells as a CSV would spell them, with "" where one is empty."""
        cells = self.cells[self.column_named(column)]
        text = cells.astype(str).where(cells.notna(), "").str.strip()
        return text.str.removesuffix(".0") if cells.dtype.kind == "f" else text

    def is_numeric(self, column: str) -> bool:
        """Whether most of the column's first distinct values are numbers."""
        if self.cells[self.column_named(column)].dtype.kind in "iuf":
            return bool(self.cells[column].notna().any())
        text = self.text(column)
        head = text[~text.str.lower().isin(MISSING)].head(1000).drop_duplicates()
        return 2 * looks_like_number(head).sum() > len(head)

    def notation(self, columns: list[str]) -> str | None:
        """The notation's name, if these columns' text shows what marks decimals."""
        cells = self.cells[[self.column_named(name) for name in columns]]
        text = cells.select_dtypes(exclude="number").to_numpy(object, na_value="")
        return notation_of(np.char.strip(text.astype(str)).ravel())

    def numbers(self, columns: list[str], decimal: str | None = None) -> np.ndarray:
        """(rows, columns) in float64, with NaN where a value is missing."""
        cells = self.cells[[self.column_named(name) for name in columns]]
        parsed = np.array([dtype.kind in "iuf" for dtype in cells.dtypes], bool)
        values = np.empty(cells.shape)
        values[:, parsed] = cells.loc[:, parsed].to_numpy(float, na_value=np.nan)
        parsed[parsed] = ~np.isinf(values[:, parsed]).any(axis=0)  # which is refused as text is
        unread = cells.loc[:, ~parsed]
        text = np.char.strip(unread.to_numpy(object, na_value="").astype(str))
        try:
            read = read_numbers(text.ravel(), decimal, self.separator)
        except UnreadableNumber as error:
            row, place = divmod(error.position, text.shape[1])
            raise DlzooError(
                f"{self.place(cells.index[row])}: '{text[row, place]}' in column "
                f"{unread.columns[place]} {error}"
            ) from None
        values[:, ~parsed] = read.reshape(text.shape)
        return values
