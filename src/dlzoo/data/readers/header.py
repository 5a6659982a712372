"""Finding a table's header among its first rows."""

import re
from collections import Counter
from collections.abc import Sequence
from itertools import pairwise

from dlzoo.data.readers.numbers import MISSING

VALUE = re.compile(r"[^\w]*\d[\d\W]*([eT][\d\W]+Z?)?")  # a number or a date
PLAIN = re.compile(r"-?\d+(\.\d+)?")
NARROW = 3  # columns, in which a note such as "Station,Melbourne" fills a whole row


def find_header(rows: dict[int, list[str]], expected: Sequence[str]) -> tuple[int, list[str]]:
    """The first line of data, and the columns' names, which are "" where the file gives none.

    Args:
        rows: the first rows that are not empty, by line.
        expected: names that the header should have. A row with all of them is taken at once.
    """
    extents = (max((n for n, c in enumerate(row, 1) if c), default=1) for row in rows.values())
    width = max(Counter(extents).items(), key=lambda seen: (seen[1], seen[0]))[0]
    # The first cell counts as filled, since an index often has no name.
    full = {n: row for n, row in rows.items() if 2 * (1 + sum(map(bool, row[1:]))) > width} or rows
    wanted = {name.casefold() for name in expected}
    for line, row in full.items():
        if wanted and wanted <= {cell.casefold() for cell in row} and len(row) >= width:
            return line + 1, row
    header = None
    for place, (line, row) in enumerate(list(full.items())[:10]):
        below = [other for later, other in full.items() if later > line]
        # The first may come again where files were joined.
        others = [o for n, o in full.items() if n != line and (place or o != row)]
        if _could_head(row, below, others):
            below_notes = (
                width <= NARROW and _count_filled(row) == width and _over_values(row, below)
            )
            if (
                header is None
                or below_notes
                or _count_filled(row) > _count_filled(full[header][1:]) + 1
            ):
                header = line
        elif _values(row) > 1 or _values(row) == width:
            break
    if header is not None:
        return header + 1, rows[header]
    first = next(line for line, row in rows.items() if _values(row) or line in full)
    return first, [""] * len(rows[first])


def _could_head(row: list[str], below: list[list[str]], others: list[list[str]]) -> bool:
    if len(row) > 2 and row == [str(n) for n in range(len(row))]:  # as pandas names columns
        return not any(other[:2] == row[:2] for other in others)
    if _values(row):
        return _over_values(row, below) or _like_a_scale(row, below)
    # In a table of words, an example's words come again in other rows.
    again = sum(bool(c) and any(o[n : n + 1] == [c] for o in others) for n, c in enumerate(row))
    return 2 * again < _count_filled(row)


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
            c for other in below for c in other[place : place + 1] if c.lower() not in MISSING
        ]
        if column and _count_filled([cell]) > _values([cell]) and _values(column) == len(column):
            return True
    return False


def _values(cells: list[str]) -> int:
    return sum(bool(VALUE.fullmatch(cell)) for cell in cells)


def _count_filled(cells: list[str]) -> int:
    return sum(cell.lower() not in MISSING for cell in cells)
