"""CSV, TSV, xlsx and Parquet files, a block of rows at a time."""

import csv
import io
import logging
import re
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace
from functools import cache
from itertools import islice
from pathlib import Path
from typing import TextIO
from zipfile import BadZipFile

import numpy as np
import pandas as pd

from dlzoo.data.readers.header import Layout, count_values, find_layout
from dlzoo.data.readers.numbers import MISSING, NO_NUMBER
from dlzoo.data.readers.reading import Reading
from dlzoo.data.readers.table import LARGEST_EXACT, Table, coded, loosely
from dlzoo.errors import DlzooError
from dlzoo.runtime.files import reading_text

HEAD_ROWS, FEWEST_HEAD_ROWS = 60, 8  # in which the separator and the header are sought
HEAD_CHARACTERS = 200_000
MOST_COLUMNS_FOR_PANDAS = 1000
CELLS_AT_ONCE = 2_000_000
MOST_EMPTY_ROWS = 10_000  # of a sheet, beyond one for each row that is filled
NOTE = re.compile(r"(?i)(source|note)s? ?:")
log = logging.getLogger(__name__)


def read_table(path: Path, how: Reading) -> Table:
    return Table.joined(read_blocks(path, how))


def read_blocks(path: Path, how: Reading) -> Iterator[Table]:
    """At least one block."""
    suffix = path.suffix.lower()
    if not path.exists():
        raise DlzooError(f"{path} is not a file. Check the path.")
    if suffix in (".xls", ".ods", ".numbers", ".gz", ".zip"):
        raise DlzooError(f"Can't read {path.suffix} files. Save {path} as .xlsx or .csv.")
    try:
        if suffix in (".parquet", ".pq") or path.is_dir():
            yield from _parquet(path, how)
        else:
            yield from (_sheet if suffix in (".xlsx", ".xlsm") else _csv)(path, how)
    except DlzooError:
        raise
    except (ValueError, KeyError, csv.Error, BadZipFile) as error:
        reason = str(error).rpartition("C error: ")[2].strip().rstrip(".")
        raise DlzooError(f"Can't read {path}: {reason}. Mend the file, or save it again.") from None


def _parquet(path: Path, how: Reading) -> Iterator[Table]:
    """A file, or a folder of parts in order of name."""
    from pyarrow import unify_schemas
    from pyarrow.dataset import dataset

    parts = dataset(path, format="parquet", partitioning="hive")
    if not parts.files:
        raise DlzooError(f"{path} is a folder without Parquet files. Give a table's file.")
    schemas = [parts.schema, *(part.physical_schema for part in parts.get_fragments())]
    schema = unify_schemas(schemas, promote_options="permissive")  # not the first part's alone
    parts, done = dataset(path, schema, format="parquet", partitioning="hive"), 0
    batches = parts.to_batches(batch_size=_block_rows(len(schema)), batch_readahead=1)
    for batch in batches if parts.count_rows() else [parts.to_table()]:
        yield Table.of_frame(batch.to_pandas(), how, str(path), first=done + 1)
        done += len(batch)


def _sheet(path: Path, how: Reading) -> Iterator[Table]:
    from dlzoo.data.readers.workbooks import Sheet

    sheet = Sheet(path, how)
    top = dict(islice(sheet.rows.items(), HEAD_ROWS))
    columns = sorted({column for row in top.values() for column in row})
    if columns and columns[-1] < 2 * len(columns) + 10:  # with any gaps, unless a cell is far out
        columns = list(range(1, columns[-1] + 1))
    head = {n: [str(row.get(column, "")).strip() for column in columns] for n, row in top.items()}
    layout = find_layout(path, how, head)
    sheet.spread_merged_cells(layout.first)
    columns = [columns[place] for place in layout.names]
    rows = {n: [row.get(column) for column in columns] for n, row in sheet.rows.items()}
    rows = {n: r for n, r in rows.items() if n >= layout.first and r.count(None) < len(r)}
    last = max(rows, default=0)
    if how.every_row and last - layout.first > 2 * len(rows) + MOST_EMPTY_ROWS:
        raise DlzooError(f"{path} has a stray cell in row {last}, far below its table. Remove it.")
    places = range(layout.first, last + 1) if how.every_row else sorted(rows)
    cells = pd.DataFrame(
        [rows.get(n, [None] * len(columns)) for n in places],
        pd.Index(places, int, name="row"),
        range(len(columns)),
        dtype=object,
    )
    how = replace(how, usual_sheet=sheet.name)
    table = Table.of_cells(cells, list(layout.names.values()), str(path), how)
    records = ((n, ["" if c is None else str(c) for c in rows[n]]) for n in sorted(rows))
    yield _tidied(replace(table, positions=columns), layout, lambda: _gaps(records, layout, how))


def _csv(path: Path, how: Reading) -> Iterator[Table]:
    with reading_text(path, how.encoding) as file:
        lines = [*islice(file, FEWEST_HEAD_ROWS), *file.readlines(HEAD_CHARACTERS)]
    start = re.sub(r"\Asep=.(?=\n)", "", "".join(lines[: 4 * HEAD_ROWS]))  # Excel's hint
    separator = _separator(start)

    def records(file: Iterable[str]) -> Iterator[tuple[int, list[str]]]:
        return enumerate(csv.reader(file, delimiter=separator, skipinitialspace=True), start=1)

    @cache
    def gaps() -> tuple[set[int], int]:
        with reading_text(path, how.encoding) as file:
            return _gaps(records(file), layout, how)

    stripped = ((n, [cell.strip() for cell in row]) for n, row in records(io.StringIO(start)))
    head = dict(islice(((n, row) for n, row in stripped if any(row)), HEAD_ROWS))
    layout = find_layout(path, how, head)
    width = max(map(len, head.values())) + 1  # a spare column shows a row that is too long
    # pandas would take 1.234 for less than two, even where that is in doubt.
    doubt = separator == ";" or (separator == "\t" and re.search(r"\d\.\d{3}\s", start))
    parsed = set()
    if how.spelt is not None and how.decimal != "comma" and not doubt:
        spelt = set(map(loosely, how.spelt))
        parsed = {place for place, name in layout.names.items() if loosely(name) not in spelt}
    with reading_text(path, how.encoding) as file:
        rows = records(file)
        for _ in islice(rows, layout.first - 1):
            pass
        blocks = (
            _by_rows(rows, path, layout, parsed, how)
            if width > MOST_COLUMNS_FOR_PANDAS
            else _by_columns(file, path, layout, parsed - _with_truths(head), how, width, separator)
        )
        for block in blocks:
            block = replace(block, separator=separator, positions=list(layout.names))
            yield _tidied(block, layout, gaps)


def _with_truths(head: dict[int, list[str]]) -> set[int]:
    """The columns that pandas would respell as True and False."""
    return {n for row in head.values() for n, c in enumerate(row) if c.lower() in ("true", "false")}


def _by_columns(
    file: TextIO, path: Path, layout: Layout, parsed: set[int], how: Reading, width: int, mark: str
) -> Iterator[Table]:
    for cells in pd.read_csv(
        file,
        sep=mark,
        names=range(width),
        dtype=dict.fromkeys(set(range(width)) - parsed, object),
        keep_default_na=False,
        na_values=dict.fromkeys(parsed, MISSING),
        skip_blank_lines=False,
        skipinitialspace=True,
        chunksize=_block_rows(width),
        low_memory=False,
    ):
        cells.index = pd.Index(cells.index + layout.first, name="line")
        if (beyond := cells.iloc[:, len(layout.header) :].ne("").any(axis=1)).any():
            raise _too_long(path, beyond.idxmax(), layout)
        names = list(layout.names.values())
        yield Table.of_cells(cells.iloc[:, list(layout.names)], names, str(path), how)


def _by_rows(
    records: Iterator[tuple[int, list[str]]],
    path: Path,
    layout: Layout,
    parsed: set[int],
    how: Reading,
) -> Iterator[Table]:
    """For a wide file, on each of whose columns pandas would spend more than on its cells."""
    width, kept = len(layout.header), np.array(list(layout.names))
    spelt, size = ~np.isin(kept, list(parsed)), _block_rows(width)
    while True:
        lines, numbers, words = [], [], []
        for line, row in islice(records, size):
            if any(map(str.strip, row[width:])):
                raise _too_long(path, line, layout)
            cells = np.array(row + [""] * (width - len(row)), object)[kept]
            values = np.full(len(kept), np.nan)
            values[~spelt] = pd.to_numeric(cells[~spelt], errors="coerce")
            values[abs(values) >= LARGEST_EXACT] = np.nan
            lines.append(line)
            numbers.append(values)
            words.append(np.where(np.isnan(values), cells, ""))
        block = np.array(numbers, order="F").reshape(-1, len(kept))
        worded = np.isnan(block).any(axis=0)
        text = np.array([row[worded] for row in words], object).reshape(len(lines), worded.sum())
        places, names = pd.Index(lines, int, name="line"), list(layout.names.values())
        yield Table(names, places, block, *coded(text, worded), str(path), how)
        if len(lines) < size:
            return


def _too_long(path: Path, line: int, layout: Layout) -> DlzooError:
    return DlzooError(
        f"{path}, line {line} has more cells than the {len(layout.header)} above it. Name every "
        "column in the header, and put quotes around any value that holds the separator."
    )


def _separator(start: str) -> str:
    """The mark that divides most lines alike. A comma yields in a tie: it may mark decimals."""

    @cache
    def regular_lines(mark: str) -> int:
        lines = io.StringIO(start if mark in start else "")
        records = csv.reader(lines, delimiter=mark, skipinitialspace=True)
        widths = Counter(map(len, islice(filter(None, records), HEAD_ROWS)))
        return max((count for width, count in widths.items() if width > 1), default=0)

    best = max("\t;|,", key=regular_lines)
    filled = [line for line in start.splitlines()[:HEAD_ROWS] if line.strip()]
    if 2 * regular_lines(best) >= len(filled):
        return best
    lines = [line.split() for line in filled]
    cells = [cell for line in lines[1:] or lines for cell in line if cell.lower() not in NO_NUMBER]
    alike = len({*map(len, lines)}) == 1 and len(lines[0]) > 2
    if alike and 2 * count_values(cells) >= len(cells):
        return " "
    return best if regular_lines(best) > 1 else ","


def _gaps(
    records: Iterable[tuple[int, list[str]]], layout: Layout, how: Reading
) -> tuple[set[int], int]:
    """The empty lines that are no rows, and the last line of data."""
    blank, last, lone = set(), 0, len(layout.header) == 1
    for line, row in records:
        filled = [cell for cell in row if cell.strip()]
        if len(filled) > 1 or (filled and not NOTE.match(filled[0])) or (lone and row == [""]):
            last = line
        # With one column, or with separators, an empty line is a row of missing values.
        elif not filled and not (how.every_row and (len(row) > 1 or lone)):
            blank.add(line)
    return blank, last


def _tidied(table: Table, layout: Layout, gaps: Callable[[], tuple[set[int], int]]) -> Table:
    """Without blank lines, notes, or the header again where files were joined."""
    filled, leading = table.filled, table.codes[:, 0]
    asides = table.texts.str.match(NOTE.pattern).to_numpy(bool)[leading]
    asides &= ~filled[:, 1:].any(axis=1)
    heading = [layout.header[place] for place in layout.names]
    like_heading = (table.texts == heading[0]).to_numpy(bool)[leading] & any(heading)
    for row in np.flatnonzero(like_heading & table.codes.any(axis=1)).tolist():
        asides[row] |= table.spelt_row(row) == heading
    if filled.any(axis=1).all() and not asides.any():
        return table
    blank, last = gaps()
    within, skipped = table.places <= last, table.places.isin(blank)
    if table.how.every_row and (asides & within).any():
        raise DlzooError(
            f"{table.place(table.places[asides][0])} is a note or a header among the rows. "
            "Remove it, so that each answer stands beside its row."
        )
    if table.how.every_row and (count := (skipped & within).sum()):
        first = table.place(table.places[skipped][0])
        log.warning(f"{count:,} blank lines are no rows, and get no answer. The first is {first}.")
    return table[within & ~skipped & ~asides]


def _block_rows(columns: int) -> int:
    return max(CELLS_AT_ONCE // columns, 1000)
