"""Files of plain numbers with one example to a row, whose columns count by their place."""

import gzip
import math
import zlib
from collections.abc import Iterator
from pathlib import Path
from zipfile import BadZipFile

import numpy as np

from dlzoo.errors import DlzooError

EXAMPLES = ("x", "data", "images", "features", "inputs", "arr_0")  # their names in an .npz
VALUES_AT_ONCE = 2_000_000
IDX_TYPES = {8: ">u1", 9: ">i1", 11: ">i2", 12: ">i4", 13: ">f4", 14: ">f8"}
TABLES = (".csv", ".tsv", ".txt", ".xlsx", ".xlsm", ".parquet", ".pq")


def read_arrays(path: Path) -> dict[str, np.ndarray]:
    """An .npz's arrays by name; or under "x", that of an .npy or IDX file, mapped from the disk."""
    try:
        if path.suffix.lower() == ".npy":
            return {"x": np.load(path, mmap_mode="r", allow_pickle=False)}
        if path.suffix.lower() == ".npz":
            with np.load(path, allow_pickle=False) as arrays:
                return dict(arrays)
        return {"x": _idx(path)}
    except (OSError, ValueError, EOFError, BadZipFile, zlib.error) as error:
        reason = "it holds Python objects" if "pickle" in str(error) else str(error).rstrip(".")
        raise DlzooError(f"Can't read {path}: {reason}. Save plain arrays with numpy.") from None


def _idx(path: Path) -> np.ndarray:
    packed = path.suffix.lower() == ".gz"
    raw = (
        np.frombuffer(gzip.decompress(path.read_bytes()), "u1")
        if packed
        else np.memmap(path, mode="r")
    )
    if len(raw) < 8 or raw[:2].any() or raw[2] not in IDX_TYPES:
        raise ValueError("it is not an .npy, .npz or IDX file")
    start = 4 + 4 * int(raw[3])
    return raw[start:].view(IDX_TYPES[int(raw[2])]).reshape(raw[4:start].view(">u4").tolist())


def read_rows(
    path: Path, inputs: int, gaps: bool = False, encoding: str = "utf-8"
) -> Iterator[np.ndarray]:
    """Blocks of examples that have `inputs` values each. With `gaps`, some may be missing."""
    if path.suffix.lower() in TABLES:
        yield from _table_rows(path, gaps, encoding)
        return
    arrays = {name.lower(): array for name, array in read_arrays(path).items()}
    array, *others = [arrays[name] for name in EXAMPLES if name in arrays][:1] or arrays.values()
    if others:
        raise DlzooError(f"{path} holds several arrays. Name the examples x, or save them alone.")
    if array.size in (0, inputs) or not array.ndim:  # perhaps one example, with no axis for rows
        yield array
        return
    rows = math.ceil(VALUES_AT_ONCE / inputs)
    yield from (array[start : start + rows] for start in range(0, len(array), rows))


def _table_rows(path: Path, gaps: bool, encoding: str) -> Iterator[np.ndarray]:
    from dlzoo.data.readers.table_files import Reading, read_blocks, read_table

    head = read_table(path, Reading(encoding), rows=10)
    if not len(head):
        raise DlzooError(f"{path} has no rows of numbers.")
    if head.names[0] == "column_1" and list(head.cells.iloc[0]) in (["0"], ["0", "1"]):
        raise DlzooError(
            f"The first line of {path} may be an example or the columns' numbers. "
            "Give the file a first line of column names."
        )
    for table in read_blocks(path, Reading(encoding), numeric=head.names):
        table.cells.columns = [f"{n}" for n in range(1, len(table.names) + 1)]  # names may repeat
        rows = table.numbers(table.names)
        if not gaps and (missing := np.isnan(rows).any(axis=1)).any():
            place = table.place(table.cells.index[missing.argmax()])
            raise DlzooError(f"{place} lacks a value. Fill it in, or drop the row.")
        yield rows.astype(np.float32)
