"""Files of numbers with one example to a row: .npy, or .csv."""

import csv
import io
import re
from pathlib import Path

import numpy as np

from dlzoo.errors import DlzooError
from dlzoo.runtime.files import atomic_write, read_text

VALUE = re.compile(r"[-+]?([\d.,]+(e[-+]?\d+)?|inf)|nan|#?n/?a|null|none|\?", re.IGNORECASE)


def read_rows(path: Path) -> np.ndarray:
    """A CSV's columns count by their place, not by their name."""
    if path.suffix.lower() == ".npy":
        try:
            return np.load(path, mmap_mode="r", allow_pickle=False)
        except (ValueError, EOFError) as error:
            raise DlzooError(f"Can't read {path}: {error}") from None
    try:
        return _parse_csv(read_text(path))
    except (ValueError, csv.Error) as error:
        raise DlzooError(f"Can't read {path}: {error}") from None


def _parse_csv(text: str) -> np.ndarray:
    """Numbers, below any lines of title and column names. Columns count by place, not by name."""
    last_line = text.rstrip(" \t\n;,|").rpartition("\n")[2]
    separator = next((mark for mark in "\t;|" if mark in last_line), ",")
    lines = text.split("\n")
    if all(line.endswith(separator) for line in lines if separator in line):  # as some programs do
        lines = [line.removesuffix(separator) for line in lines]
    rows: list[np.ndarray] = []
    headed = False
    for line, cells in enumerate(csv.reader(lines, delimiter=separator), start=1):
        missing = cells == [""]  # a lone empty cell, written as "", is not a blank line
        cells = [cell.strip() for cell in cells]
        if not (any(cells) or missing):
            continue
        if not rows and not missing and _is_heading(cells, first=not headed):
            headed = True
            continue
        try:
            rows.append(np.array([_with_decimal_point(c) for c in cells], dtype=np.float32))
        except ValueError as error:
            raise ValueError(
                f"line {line}: {error}. Every cell should be a plain number."
            ) from None
        if len(rows[-1]) != len(rows[0]):
            raise ValueError(
                f"line {line} has {len(cells)} cells, but those above have {len(rows[0])}."
            )
    if not rows:
        raise ValueError("it has no rows of numbers. Separate them by commas, semicolons or tabs.")
    return np.stack(rows)


def _is_heading(cells: list[str], first: bool) -> bool:
    if cells != [str(n) for n in range(len(cells))]:
        return not any(VALUE.fullmatch(cell) for cell in cells)
    # pandas names columns 0, 1, 2, ... but a few such numbers could as well be an example.
    if first and len(cells) <= 2:
        raise ValueError(
            f"its first line, {','.join(cells)}, may be an example or the columns' numbers. "
            "Give the file a first line of column names."
        )
    return len(cells) > 2


def _with_decimal_point(cell: str) -> str:
    if "," in cell and re.fullmatch(r"[-+]?[1-9]\d{0,2},\d{3}", cell):
        raise ValueError(f"the comma in '{cell}' may mark decimals or thousands")
    return cell.replace(",", ".")


def write_rows(
    path: Path, rows: np.ndarray, column: str, labels: dict[str, list[str]] | None = None
) -> None:
    """A .csv is headed by any `labels`, then `column`, or column_1, column_2, ... for several."""
    path.parent.mkdir(parents=True, exist_ok=True)
    with atomic_write(path) as file:
        if path.suffix.lower() == ".npy":
            np.save(file, rows)
            return
        names = [column] if rows.ndim == 1 else [f"{column}_{n + 1}" for n in range(rows.shape[1])]
        if rows.dtype.kind == "U":
            rows = np.array([_as_text(label) for label in rows])
        labels, values = labels or {}, rows.reshape(len(rows), len(names))
        text = io.TextIOWrapper(file, encoding="utf-8", newline="")
        writer = csv.writer(text, lineterminator="\n")
        writer.writerow([*map(_as_text, labels), *names])
        writer.writerows(
            [*label, *row] for *label, row in zip(*labels.values(), values, strict=True)
        )
        text.detach()


def _as_text(label: str) -> str:
    """A spreadsheet would run a label that looks like a formula."""
    return re.sub(r"^(?=[=+\-@\t\r])", "'", label)
