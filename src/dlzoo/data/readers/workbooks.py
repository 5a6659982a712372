"""The cells of one sheet of an xlsx file."""

import logging
import re
from contextlib import closing
from pathlib import Path
from typing import Any

import openpyxl

from dlzoo.data.readers.reading import Reading
from dlzoo.errors import DlzooError, unknown

LITERAL = re.compile(r'"[^"]*"|\\.')  # in a number format, text that is only shown
log = logging.getLogger(__name__)


class Sheet:
    """`rows` has the value of each cell that is filled, by its row and then its column."""

    def __init__(self, path: Path, how: Reading) -> None:
        book = openpyxl.load_workbook(path, data_only=True, keep_links=False)
        self._sheet = _chosen({sheet.title: sheet for sheet in book.worksheets}, how)
        self.name, self._how = self._sheet.title, how
        if len(book.worksheets) > 1:
            setting = "sheet" if how.every_row else "dataset.sheet"
            log.info(f"Reading the sheet '{self.name}' of {path}. {setting}=NAME chooses another.")
        self.rows: dict[int, dict[int, Any]] = {}
        for cell in sorted(_filled(self._sheet), key=lambda cell: cell.row):
            self.rows.setdefault(cell.row, {})[cell.column] = self._value(cell)
        self._refuse_bare_formulas(path)

    def spread_merged_cells(self, first_row: int) -> None:
        """Give a merged value to all of its cells. Titles above `first_row` stay as they are."""
        for merged in self._sheet.merged_cells.ranges if self._how.as_shown else ():
            value = self.rows.get(merged.min_row, {}).get(merged.min_col)
            is_note = merged.size["columns"] > 1 and len(self.rows.get(merged.min_row, ())) == 1
            if merged.min_row >= first_row and value is not None and not is_note:
                for row, column in merged.cells:
                    self.rows.setdefault(row, {})[column] = value

    def _value(self, cell: Any) -> Any:
        if cell.data_type == "e":
            return "#N/A"
        if self._how.as_shown and cell.data_type == "n" and "%" in cell.number_format:
            scaled = "%" in LITERAL.sub("", cell.number_format)
            shown = f"{cell.value * (100 if scaled else 1):.15g}%"
            return shown.replace(".", ",") if self._how.decimal == "comma" else shown
        return cell.value

    def _refuse_bare_formulas(self, path: Path) -> None:
        cells = self._sheet._cells.items()
        blank = {at for at, cell in cells if cell.value is None and cell.data_type == "n"}
        if not (blank and self._how.as_shown):
            return
        with closing(openpyxl.load_workbook(path, keep_links=False)) as book:
            for at, cell in book[self.name]._cells.items():
                if cell.data_type == "f" and at in blank:
                    raise DlzooError(
                        f"{path}, sheet '{self.name}': {cell.coordinate} is a formula with no "
                        "stored value. Open the file in a spreadsheet program, and save it again."
                    )


def _filled(sheet: Any) -> list[Any]:
    # The public iterators would make a cell for every place up to the farthest one.
    return [c for c in sheet._cells.values() if c.value is not None and str(c.value).strip()]


def _chosen(sheets: dict[str, Any], how: Reading) -> Any:
    """The named sheet; or the fullest of those that are visible and have the wanted columns."""
    if how.sheet is not None and how.sheet not in sheets:
        raise unknown("sheet", how.sheet, sheets)
    if how.sheet is not None:
        return sheets[how.sheet]
    if not how.as_shown:
        return max(sheets.values(), key=lambda sheet: bool(_filled(sheet)))
    wanted = {name.casefold() for name in how.names}

    def merit(sheet: Any) -> tuple[bool, bool, bool, int]:
        cells = _filled(sheet)
        has_names = wanted <= {str(cell.value).strip().casefold() for cell in cells}
        visible = sheet.sheet_state == "visible"
        return visible, has_names, sheet.title == how.usual_sheet, len(cells)

    return max(sheets.values(), key=merit)
