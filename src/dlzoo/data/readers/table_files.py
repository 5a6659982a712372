"""CSV, TSV, xlsx and Parquet files, a block of rows at a time."""

import csv
import io
import re
from collections import Counter
from collections.abc import Collection, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from itertools import islice
from pathlib import Path
from typing import Literal
from zipfile import BadZipFile

import pandas as pd

from dlzoo.data.readers.header import VALUE, find_header
from dlzoo.data.readers.table import Table
from dlzoo.errors import DlzooError
from dlzoo.runtime.files import reading_text

HEAD_ROWS = 60  # in which the separator and the header are sought
CELLS_AT_ONCE = 2_000_000


@dataclass(frozen=True)
class Reading:
    """What a caller knows of a file.

    Attributes:
        header: its line, or 0 for none.
        names: of columns that it should have, by which its header can be told.
    """

    encoding: str = "utf-8"
    header: int | Literal["auto"] = "auto"
    names: Sequence[str] = ()


def read_table(path: Path, how: Reading, rows: int | None = None) -> Table:
    """The whole file, or its first `rows`."""
    first, *rest = islice(read_blocks(path, how, rows=rows), 1 if rows else None)
    cells = pd.concat([first.cells, *(block.cells for block in rest)])
    return Table(cells, first.source, first.separator)


def read_blocks(
    path: Path, how: Reading, numeric: Collection[str] = (), rows: int | None = None
) -> Iterator[Table]:
    """At least one block, each of `rows` at most. Empty rows are left out.

    Args:
        numeric: columns for pandas to parse where it can. Others stay as the file spells them.
    """
    if not path.is_file():
        raise DlzooError(f"{path} is not a file. Check the path.")
    if path.suffix.lower() in (".parquet", ".pq"):
        return _parquet(path, rows)
    if path.suffix.lower() in (".xls", ".ods", ".numbers", ".gz", ".zip"):
        raise DlzooError(f"Can't read {path.suffix} files. Save {path} as .xlsx or .csv.")
    if path.suffix.lower() in (".xlsx", ".xlsm"):
        return _sheet(path, how)
    return _csv(path, how, numeric, rows)


def _parquet(path: Path, rows: int | None) -> Iterator[Table]:
    from pyarrow.parquet import ParquetFile

    with _complaints(path), ParquetFile(path) as file:
        batches = file.iter_batches(rows or _block_rows(len(file.schema_arrow)))
        done = 0
        for batch in batches if file.metadata.num_rows else [file.read()]:
            yield Table.of_frame(batch.to_pandas(), str(path), first=done + 1)
            done += len(batch)


def _sheet(path: Path, how: Reading) -> Iterator[Table]:
    """The first sheet that has anything on it."""
    with _complaints(path), pd.ExcelFile(path, engine="openpyxl") as book:
        options = {"header": None, "dtype": str, "keep_default_na": False}
        sheets = (pd.read_excel(book, name, **options).fillna("") for name in book.sheet_names)
        cells = next((sheet for sheet in sheets if sheet.size), pd.DataFrame())
    cells = cells.set_axis(pd.RangeIndex(1, len(cells) + 1, name="row"))
    head = {n: [cell.strip() for cell in row] for n, *row in cells.head(HEAD_ROWS).itertuples()}
    first, names, kept = _layout(path, how, {n: row for n, row in head.items() if any(row)})
    yield Table(_tidied(cells.loc[first:], names, kept), str(path))


def _csv(path: Path, how: Reading, numeric: Collection[str], rows: int | None) -> Iterator[Table]:
    with reading_text(path, how.encoding) as file, _complaints(path):
        start = re.sub(r"\Asep=.(?=\n)", "", "".join(islice(file, 4 * HEAD_ROWS)))  # Excel's hint
        separator = _separator(start)
        head: dict[int, list[str]] = {}
        records = csv.reader(io.StringIO(start), delimiter=separator, skipinitialspace=True)
        for line, row in enumerate(records, start=1):
            if any(row := [cell.strip() for cell in row]) and len(head) < HEAD_ROWS:
                head[line] = row
        first, names, kept = _layout(path, how, head)
        # pandas would take 1.234 for less than two, even where that is in doubt.
        doubt = separator == ";" or (separator == "\t" and re.search(r"\d\.\d{3}\s", start))
        wanted = set() if doubt else {name.casefold() for name in numeric}
        parsed = [place for place, name in kept.items() if name.casefold() in wanted]
        width = max(map(len, head.values())) + 1  # a spare column shows a row that is too long
        file.seek(0)
        for _ in islice(csv.reader(file, delimiter=separator, skipinitialspace=True), first - 1):
            pass
        blocks = pd.read_csv(
            file,
            sep=separator,
            names=range(width),
            dtype=dict.fromkeys(set(range(width)) - set(parsed), str),
            keep_default_na=False,
            na_values={place: [""] for place in parsed},
            skip_blank_lines=False,
            skipinitialspace=True,
            chunksize=rows or _block_rows(width),
            low_memory=False,
        )
        lone = len(kept) == 1 and '\n""\n' in start  # then a blank line is a missing value
        for cells in blocks:
            cells = cells.set_axis(pd.Index(cells.index + first, name="line"))
            if (beyond := ~_blank(cells.iloc[:, len(names) :]).all(axis=1)).any():
                raise DlzooError(
                    f"{path}, line {beyond.idxmax()} has more cells than the {len(names)} above "
                    f"it. Name every column in the header, and put quotes around any value that "
                    f"holds a '{separator}'."
                )
            yield Table(_tidied(cells, names, kept, keep_blank=lone), str(path), separator)


def _separator(start: str) -> str:
    """The mark that divides most lines alike. A comma yields in a tie: it may mark decimals."""

    def regular_lines(mark: str) -> int:
        records = csv.reader(io.StringIO(start), delimiter=mark, skipinitialspace=True)
        widths = Counter(map(len, islice(filter(None, records), HEAD_ROWS)))
        return max((count for width, count in widths.items() if width > 1), default=0)

    best = max("\t;|,", key=regular_lines)
    lines = [line.split() for line in start.splitlines()[:HEAD_ROWS] if line.strip()]
    if 2 * regular_lines(best) >= len(lines):
        return best
    spaced = len({*map(len, lines)}) == 1 and all(map(VALUE.fullmatch, lines[-1]))
    return " " if spaced and len(lines[-1]) > 2 else best if regular_lines(best) > 1 else ","


def _layout(
    path: Path, how: Reading, head: dict[int, list[str]]
) -> tuple[int, list[str], dict[int, str]]:
    """The first line of data, the header's cells, and the name at each place that is in use."""
    if not head:
        raise DlzooError(f"{path} is empty.")
    if how.header == "auto":
        first, names = find_header(head, how.names)
    elif how.header == 0:
        first, names = min(head), [""] * max(map(len, head.values()))
    elif how.header in head:
        first, names = how.header + 1, head[how.header]
    else:
        raise DlzooError(f"dataset.header={how.header} is no line near the top of {path}.")
    unquoted = [re.sub(r"^'(.+)'$", r"\1", name) for name in names]
    body = [row for line, row in head.items() if line >= first]
    used = [n for n, name in enumerate(names) if name or any(any(r[n : n + 1]) for r in body)]
    if not any(names) and len(names) - len(used) > 1:  # gaps in the examples, and no mere margin
        used = list(range(len(names)))
    return first, names, {n: unquoted[n] or f"column_{k}" for k, n in enumerate(used, start=1)}


def _tidied(
    cells: pd.DataFrame, header: list[str], kept: dict[int, str], keep_blank: bool = False
) -> pd.DataFrame:
    """Without empty rows, footnotes, or the header again where files were joined."""
    cells = cells.iloc[:, list(kept)].set_axis(list(kept.values()), axis=1)
    # Few rows have a first cell like theirs, and only those need a closer look.
    lead, heading = cells.iloc[:, :1], [header[place] for place in kept]
    is_text = lead.dtypes.iloc[0].kind == "O"
    noted = is_text and lead.iloc[:, 0].str.match(r"(?i)(source|note)s? ?:", na=False)
    suspects = cells[_blank(lead).iloc[:, 0] | lead.iloc[:, 0].eq(heading[0]) | noted]
    empty = _blank(suspects.iloc[:, 1:]).all(axis=1) & (not keep_blank)
    unwanted = suspects.index[
        empty | (suspects.astype(object).eq(heading).all(axis=1) & any(heading))
    ]
    return cells.drop(unwanted) if len(unwanted) else cells


def _blank(cells: pd.DataFrame) -> pd.DataFrame:
    return cells.isna() | cells.isin([""])


def _block_rows(columns: int) -> int:
    return max(CELLS_AT_ONCE // columns, 1000)


@contextmanager
def _complaints(path: Path) -> Iterator[None]:
    try:
        yield
    except (DlzooError, UnicodeDecodeError):
        raise
    except (ValueError, KeyError, csv.Error, BadZipFile) as error:
        reason = str(error).rpartition("C error: ")[2].strip().rstrip(".")
        raise DlzooError(f"Can't read {path}: {reason}. Mend the file, or save it again.") from None
