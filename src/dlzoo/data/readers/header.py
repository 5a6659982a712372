"""Finding a table's header among its first rows."""

import logging
import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise
from pathlib import Path

from dlzoo.data.readers.numbers import NO_NUMBER
from dlzoo.data.readers.reading import Reading
from dlzoo.errors import DlzooError

VALUE = re.compile(r"[^\w]*\d[\d\W]*([eT][\d\W]+Z?)?")  # a number or a date
PLAIN = re.compile(r"-?\d+(\.\d+)?")
NARROW = 3  # columns, in which a note such as "Station,Melbourne" fills a whole row
UNIT = re.compile(r"[(\[].*[)\]]|°.|%")
COLUMNS_JUDGED = 200
log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Layout:
    """The first line of data, the header's cells, and the name at each place that is in use."""

    first: int
    header: list[str]
    names: dict[int, str]


def find_layout(path: Path, how: Reading, head: dict[int, list[str]]) -> Layout:
    """From the first rows that are not empty, by line."""
    if not head:
        raise DlzooError(f"{path} is empty.")
    if how.header == "auto":
        first, names = _find_header(head, how.names)
    elif how.header == 0:
        first, names = min(head), [""] * max(map(len, head.values()))
    elif how.header in head:
        first, names = how.header + 1, head[how.header]
    else:
        raise DlzooError(f"dataset.header={how.header} is no line near the top of {path}.")
    body = [row for line, row in head.items() if line >= first]
    if any(names) and first in head and _gives_units(body[0], body[1:], names, how):
        log.warning(f"Line {first} of {path} gives units, so it is no row of data")
        first += 1
    unquoted = [re.sub(r"^'(.+)'$", r"\1", name) for name in names]
    used = [n for n, name in enumerate(names) if name or any(any(r[n : n + 1]) for r in body)]
    if not any(names) and len(names) - len(used) > 1:  # gaps in the examples, and no mere margin
        used = list(range(len(names)))
    named = {n: unquoted[n] or f"column_{k}" for k, n in enumerate(used, start=1)}
    return Layout(first, names, named)


def _gives_units(row: list[str], below: list[list[str]], names: list[str], how: Reading) -> bool:
    """Whether it has no value, and most of its words stand above values and come only once."""
    words = {n: cell for n, cell in enumerate(row[:COLUMNS_JUDGED]) if _count_filled([cell])}
    if any(VALUE.fullmatch(cell) or cell[0].isdigit() for cell in words.values()):
        return False
    again = _recurring([words.get(n, "") for n in range(len(row))], below)
    if how.every_row:  # the run knows in which columns a word is an ordinary cell
        worded = {name.casefold() for name in how.spelt or ()}
        ordinary = {n for n, name in enumerate(names) if name.casefold() in worded}
        words = {n: cell for n, cell in words.items() if n not in ordinary}
    above = sum(_over_values([cell], [o[n : n + 1] for o in below]) for n, cell in words.items())
    above = len(words) if above and all(map(UNIT.fullmatch, words.values())) else above
    return 2 * above > len(words) and not again and not {*words.values()} & {*how.missing}


def _find_header(rows: dict[int, list[str]], expected: Sequence[str]) -> tuple[int, list[str]]:
    """The first line of data, and the columns' names, which are "" where the file gives none.

    Args:
        rows: the first rows that are not empty, by line.
        expected: names that the header should have. A row with all of them is taken at once.
    """
    extents = (next(n for n in range(len(row), 0, -1) if row[n - 1]) for row in rows.values())
    width = max(Counter(extents).items(), key=lambda seen: (seen[1], seen[0]))[0]
    # The first cell counts as filled, since an index often has no name.
    full = {n: row for n, row in rows.items() if 2 * (1 + sum(map(bool, row[1:]))) > width} or rows
    wanted = {name.casefold() for name in expected}
    for line, row in full.items():
        if wanted and wanted <= {cell.casefold() for cell in row} and len(row) >= width:
            return line + 1, row
    header, full = None, {line: row[:COLUMNS_JUDGED] for line, row in full.items()}
    for place, (line, row) in enumerate(list(full.items())[:10]):
        below = [other for later, other in full.items() if later > line]
        # The first may come again where files were joined.
        others = [o for n, o in full.items() if n != line and (place or o != row)]
        if _could_head(row, below, others):
            plain = not (count_values(row) or any(map(UNIT.fullmatch, row)))
            narrow = plain and _count_filled(row) == width <= NARROW
            below_notes = narrow and _over_values(row, below) and not _recurring(row, below)
            if (
                header is None
                or below_notes
                or _count_filled(row) > _count_filled(full[header][1:]) + 1
            ):
                header = line
        elif count_values(row) > 1 or count_values(row) == width:
            break
    if header is not None:
        return header + 1, rows[header]
    first = next(line for line, row in rows.items() if count_values(row) or line in full)
    return first, [""] * len(rows[first])


def _could_head(row: list[str], below: list[list[str]], others: list[list[str]]) -> bool:
    if len(row) > 2 and row == [str(n) for n in range(len(row))]:  # as pandas names columns
        return not any(other[:2] == row[:2] for other in others)
    if count_values(row):
        return _over_values(row, below) or _like_a_scale(row, below)
    # In a table of words, an example's words come again in other rows.
    return 2 * _recurring(row, others) < _count_filled(row)


def _recurring(row: list[str], others: list[list[str]]) -> int:
    return sum(bool(c) and any(o[n : n + 1] == [c] for o in others) for n, c in enumerate(row))


def _like_a_scale(row: list[str], below: list[list[str]]) -> bool:
    """Whether its numbers run one way, as years or wavelengths do, far from the values below."""
    marks = {n: float(cell) for n, cell in enumerate(row) if PLAIN.fullmatch(cell)}
    steps = [later - earlier for earlier, later in pairwise(marks.values())]
    if len(marks) < 4 or len(below) < 5 or min(steps) * max(steps) <= 0:
        return False
    inside = 0
    for place, mark in marks.items():
        column = [float(c) for o in below for c in o[place : place + 1] if PLAIN.fullmatch(c)]
        reach = 2 * (max(column) - min(column)) if column else 0
        inside += bool(column) and min(column) - reach <= mark <= max(column) + reach
    return inside <= len(marks) // 5


def _over_values(row: list[str], below: list[list[str]]) -> bool:
    """Whether any of its words stands above a column of nothing but values."""
    for place, cell in enumerate(row):
        column = [
            c for other in below for c in other[place : place + 1] if c.lower() not in NO_NUMBER
        ]
        if (
            column
            and _count_filled([cell]) > count_values([cell])
            and count_values(column) == len(column)
        ):
            return True
    return False


def count_values(cells: list[str]) -> int:
    return sum(bool(VALUE.fullmatch(cell)) for cell in cells)


def _count_filled(cells: list[str]) -> int:
    return sum(cell.lower() not in NO_NUMBER for cell in cells)
