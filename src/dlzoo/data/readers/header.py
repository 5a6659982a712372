"""Finding a table's header among its first rows."""

import re
from collections import Counter

from dlzoo.data.readers.numbers import MISSING

VALUE = re.compile(r"[^\w]*\d[\d\W]*([eT][\d\W]+Z?)?")  # a number or a date
NARROW = 3  # columns, in which a note such as "Station,Melbourne" fills a whole row


def find_header(rows: dict[int, list[str]]) -> tuple[int, list[str]]:
    """The first line of data, and the columns' names, which are "" where the file gives none.

    Args:
        rows: the first rows that are not empty, by line.
    """
    extents = (max((n for n, c in enumerate(row, 1) if c), default=1) for row in rows.values())
    width = max(Counter(extents).items(), key=lambda seen: (seen[1], seen[0]))[0]
    # The first cell counts as filled, since an index often has no name.
    full = {n: row for n, row in rows.items() if 2 * (1 + sum(map(bool, row[1:]))) > width} or rows
    header = None
    for place, (line, row) in enumerate(list(full.items())[:10]):
        below = [other for later, other in full.items() if later > line]
        # The first may come again where files were joined.
        others = [o for n, o in full.items() if n != line and (place or o != row)]
        if _could_head(row, below, others):
            below_notes = width <= NARROW and _filled(row) == width and _over_values(row, below)
            if header is None or below_notes or _filled(row) > _filled(full[header]):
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
        return _over_values(row, below)
    # In a table of words, an example's words come again in other rows.
    again = sum(bool(c) and any(o[n : n + 1] == [c] for o in others) for n, c in enumerate(row))
    return 2 * again < _filled(row)


def _over_values(row: list[str], below: list[list[str]]) -> bool:
    """Whether any of its words stands above a column of nothing but values."""
    for place, cell in enumerate(row):
        column = [
            c for other in below for c in other[place : place + 1] if c.lower() not in MISSING
        ]
        if column and _filled([cell]) > _values([cell]) and _values(column) == len(column):
            return True
    return False


def _values(cells: list[str]) -> int:
    return sum(bool(VALUE.fullmatch(cell)) for cell in cells)


def _filled(cells: list[str]) -> int:
    return sum(cell.lower() not in MISSING for cell in cells)
