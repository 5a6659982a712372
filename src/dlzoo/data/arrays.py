"""Files of numbers with one example to a row: .npy, or .csv."""

import csv
import io
import re
from pathlib import Path

import numpy as np

from dlzoo.errors import DlzooError
from dlzoo.runtime.files import atomic_write


def read_rows(path: Path, gaps: bool = False) -> np.ndarray:
    """A CSV's columns count by their place, not by their name. With `gaps`, it may lack values."""
    if path.suffix.lower() == ".npy":
        try:
            return np.load(path, mmap_mode="r", allow_pickle=False)
        except (ValueError, EOFError) as error:
            raise DlzooError(f"Can't read {path}: {error}") from None
    from dlzoo.data.tables import read_table  # pandas is slow to import

    table = read_table(path)
    if table.cells.empty:
        raise DlzooError(f"{path} has no rows of numbers.")
    if table.cells.columns[0] == "column_1" and list(table.cells.iloc[0]) in (["0"], ["0", "1"]):
        raise DlzooError(
            f"The first line of {path} may be an example or the columns' numbers. "
            "Give the file a first line of column names."
        )
    rows = table.numbers()
    if not gaps and (missing := np.isnan(rows).any(axis=1)).any():
        place = table.place(table.cells.index[missing.argmax()])
        raise DlzooError(f"{place} lacks a value. Fill it in, or drop the row.")
    return rows.astype(np.float32)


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
