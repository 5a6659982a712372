"""Output files that grow a block of rows at a time, and appear only when they are whole."""

import csv
import io
import re
from collections.abc import Iterable
from contextlib import AbstractContextManager
from pathlib import Path
from typing import BinaryIO

import numpy as np

from dlzoo.runtime.files import atomic_write

Columns = dict[str, np.ndarray | list[str]]
# A sign may stand alone, or before a number or plain words, which compute nothing.
FORMULA = re.compile(r"(?![-+]([\d.]+(e[-+]?\d+)?|([^\W\d]| )*)$)[=+\-@\t\r]")


def write_csv(path: Path, blocks: Iterable[Columns]) -> int:
    """Returns the number of rows."""
    rows = 0
    with _new(path) as file:
        text = io.TextIOWrapper(file, encoding="utf-8", newline="", write_through=True)
        writer = csv.writer(text, lineterminator="\n")
        for number, columns in enumerate(blocks):
            if not number:
                writer.writerow(_spelt(list(columns)))
            writer.writerows(zip(*map(_spelt, columns.values()), strict=True))
            rows += len(next(iter(columns.values())))
        text.detach()
    return rows


def write_npy(path: Path, blocks: Iterable[np.ndarray]) -> int:
    rows = 0
    with _new(path) as file:
        for block in blocks:
            block = np.ascontiguousarray(block.astype(str) if block.dtype == object else block)
            rows += len(block)
            header = np.lib.format.header_data_from_array_1_0(block)
            file.seek(0)  # numpy pads a header so that its count of rows can grow in place
            np.lib.format.write_array_header_1_0(file, header | {"shape": (rows, *block.shape[1:])})
            file.seek(0, io.SEEK_END)
            file.write(block.tobytes())
    return rows


def numbered(name: str, values: np.ndarray) -> Columns:
    """One column `name`; or name_1, name_2, ... if a row has several values."""
    if values.ndim == 1:
        return {name: values}
    return {f"{name}_{n}": c for n, c in enumerate(values.reshape(len(values), -1).T, start=1)}


def _new(path: Path) -> AbstractContextManager[BinaryIO]:
    path.parent.mkdir(parents=True, exist_ok=True)
    return atomic_write(path)


def _spelt(column: np.ndarray | list[str]) -> list[str]:
    """Text that a spreadsheet would run as a formula gets a leading apostrophe."""
    if isinstance(column, np.ndarray) and column.dtype.kind in "iuf":
        return column.astype(str).tolist()
    return [f"'{cell}" if FORMULA.match(cell) else cell for cell in map(str, column)]
