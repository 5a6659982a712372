"""What `dlzoo fill` writes: the user's own file, with only its gaps changed."""

import codecs
import csv
import io
import logging
import re
from dataclasses import dataclass, replace
from itertools import pairwise
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from dlzoo.data.readers import fasta
from dlzoo.data.readers.rows import holds_arrays, read_rows
from dlzoo.data.specs.filling import as_text, cells_of, expecting_gaps, guessed, rounded
from dlzoo.errors import DlzooError
from dlzoo.reporting.writers import FORMULA, write_csv, write_npy
from dlzoo.runs.run import Run
from dlzoo.runtime.files import atomic_write, reading_text, write_bytes

if TYPE_CHECKING:
    from dlzoo.data.readers.table import Table

WORKBOOKS, PARQUET = (".xlsx", ".xlsm"), (".parquet", ".pq")
MARKS = (codecs.BOM_UTF8, codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)
log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Cell:
    """A guess for one row and column of a `Table`, as a value and as text."""

    row: int
    column: int
    value: float | str
    text: str


def write_filled(run: Run, source: Path, target: Path, **how: str) -> None:
    run.require("fill")
    target.parent.mkdir(parents=True, exist_ok=True)
    if run.spec.site_letters:
        count = _alignment(run, source, target, how)
    elif holds_arrays(source):
        count = _arrays(run, source, target)
    elif run.spec.is_image and source.suffix.lower() not in (".csv", ".tsv", ".txt"):
        raise DlzooError("Give the images as an .npy, with NaN for each pixel to fill in.")
    else:
        count = _table(run, source, target, how)
    print(f"Filled {count:,} {'gap' if count == 1 else 'gaps'}, and wrote {target}")


def _require_suffix(target: Path, *suffixes: str) -> None:
    if target.suffix.lower() not in suffixes:
        endings = " or ".join(dict.fromkeys(filter(None, suffixes)))
        raise DlzooError(f"For this input, give an output=FILE that ends in {endings}.")


def _alignment(run: Run, source: Path, target: Path, how: dict[str, str]) -> int:
    _require_suffix(target, *fasta.SUFFIXES)
    [(carried, records)] = run.spec.blocks(source, **how)
    write_bytes(target, fasta.as_fasta(carried["name"], whole := run.fill(records)))
    pairs = zip("".join(whole), "".join(record.sequence for record in records), strict=True)
    return sum(new != old for new, old in pairs)


def _arrays(run: Run, source: Path, target: Path) -> int:
    _require_suffix(target, ".npy")
    counts = []

    def filled(block: Any) -> np.ndarray:
        whole = run.fill(block := block.toarray() if hasattr(block, "toarray") else block)
        counts.append(int((whole != block).sum()))
        return whole

    write_npy(target, map(filled, read_rows(source, len(run.spec.columns) or run.spec.inputs)))
    return sum(counts)


def _table(run: Run, source: Path, target: Path, how: dict[str, str]) -> int:
    from dlzoo.data.readers.table_files import read_table

    spec, suffix = run.spec, source.suffix.lower()
    _require_suffix(target, suffix, ".csv")
    reading = spec.reading(**how) if spec.named else spec.reading(**how, names=(), percent=None)
    table = read_table(source, replace(reading, every_row=True))
    cells = _named_cells(run, table) if spec.named else _plain_cells(run, table)
    if table.separator is not None:
        write_bytes(target, _spliced(source, table, cells))
    elif target.suffix.lower() in WORKBOOKS:
        _write_workbook(source, target, table, cells)
    elif target.suffix.lower() in PARQUET:
        import pandas as pd

        with atomic_write(target) as file:
            run.fill(pd.read_parquet(source)).to_parquet(file)
    else:
        texts = list((columns := cells_of(table)).values())
        for cell in cells:
            texts[cell.column][cell.row] = cell.text
        write_csv(target, [dict(columns)])
    return len(cells)


def _named_cells(run: Run, table: "Table") -> list[Cell]:
    spec: Any = run.spec
    gaps, guesses = guessed(spec, expecting_gaps(spec).store_table(table), run.fill_prepared)
    columns, decimal, cells = [*map(table.column, spec.columns)], _decimal(spec, table), []
    for row, place in np.argwhere(gaps).tolist():
        guess = guesses[row, place]
        value = guess if isinstance(guess, str) else rounded(spec, place, float(guess))
        cells.append(Cell(row, columns[place], value, as_text(spec, place, guess, decimal)))
    return cells


def _plain_cells(run: Run, table: "Table") -> list[Cell]:
    """Of a run whose columns count by their place."""
    names = [str(n + 1) for n in range(len(table.names))]
    numbers = replace(table, names=names).numbers(names)
    whole, mark = run.fill(numbers), "," if table.how.decimal == "comma" else "."
    return [
        Cell(row, column, whole[row, column], f"{whole[row, column]:.7g}".replace(".", mark))
        for row, column in np.argwhere(whole != numbers).tolist()
    ]


def _decimal(spec: Any, table: "Table") -> str | None:
    """The run's own mark, unless this file may have the other, and does."""
    how = table.how
    if how.decimal and not (how.any_dialect and how.clashes_with(table.separator)):
        return how.decimal
    texts = table.words([spec.columns[n] for n in spec.numeric])[1]
    return "comma" if table.separator != "," and texts.str.contains(",").any() else "point"


def _spliced(source: Path, table: "Table", cells: list[Cell]) -> bytes:
    """The file's own bytes, but for those of the gaps."""
    with reading_text(source, table.how.encoding) as file:
        encoding, raw = file.encoding, source.read_bytes()
    mark = next((mark for mark in MARKS if raw.startswith(mark)), b"")
    encoding = encoding.replace("-sig", "")
    lines = io.StringIO(raw[len(mark) :].decode(encoding), newline="").readlines()
    separator = str(table.separator)
    reader = csv.reader(lines, delimiter=separator, skipinitialspace=True)
    ends = [0, *(reader.line_num for _ in reader)]  # a quoted cell may hold line ends
    records = ["".join(lines[start:end]) for start, end in pairwise(ends)]
    changes: dict[int, dict[int, str]] = {}
    for cell in cells:
        formula = isinstance(cell.value, str) and FORMULA.match(cell.text)
        text = f"'{cell.text}" if formula else cell.text
        if re.search(f'["\r\n{re.escape(separator)}]', text):
            text = '"' + text.replace('"', '""') + '"'
        changes.setdefault(table.places[cell.row] - 1, {})[table.positions[cell.column]] = text
    for number, texts in changes.items():
        records[number] = _with_fields(records[number], separator, texts)
    try:
        return mark + "".join(records).encode(encoding)
    except UnicodeError as error:
        raise DlzooError(f"A category does not fit {source}: {error}. Save it as UTF-8.") from None


def _with_fields(record: str, separator: str, texts: dict[int, str]) -> str:
    body, mark = record.rstrip("\r\n"), re.escape(separator)
    fields = re.findall(rf'( *(?:"(?:[^"]|"")*")?[^{mark}]*){mark}', body + separator)
    fields += [""] * (max(texts) + 1 - len(fields))
    for position, text in texts.items():
        old = fields[position]
        fields[position] = old[: len(old) - len(old.lstrip(" "))] + text
    return separator.join(fields) + record[len(body) :]


def _write_workbook(source: Path, target: Path, table: "Table", cells: list[Cell]) -> None:
    import openpyxl

    book = openpyxl.load_workbook(source, keep_vba=source.suffix.lower() == ".xlsm")
    sheet = book[table.how.usual_sheet]
    for cell in cells:
        own = sheet.cell(table.places[cell.row], table.positions[cell.column])
        for merged in [each for each in sheet.merged_cells.ranges if own.coordinate in each]:
            sheet.unmerge_cells(merged.coord)
            own = sheet[own.coordinate]
        own.value = cell.value
        if isinstance(cell.value, str):
            own.data_type = "s"  # even if it looks like a formula
        elif cell.text.endswith("%"):
            own.value, own.number_format = cell.value / 100, "0.00%"
    if any(cell.data_type == "f" for page in book for row in page.iter_rows() for cell in row):
        log.warning(f"The formulas in {target} have no values until you open and save it.")
    with atomic_write(target) as file:
        book.save(file)
