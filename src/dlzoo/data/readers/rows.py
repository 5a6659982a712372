"""Files of plain numbers with one example to a row, whose columns count by their place."""

import gzip
import math
import zlib
from collections.abc import Iterator
from dataclasses import replace
from importlib.util import find_spec
from pathlib import Path
from typing import Any
from zipfile import BadZipFile

import numpy as np

from dlzoo.data.readers.reading import Reading
from dlzoo.data.stored_rows import VALUES_AT_ONCE
from dlzoo.errors import DlzooError

EXAMPLES = ("x", "data", "images", "features", "inputs", "arr_0")  # their names in an .npz
IDX_TYPES = {8: ">u1", 9: ">i1", 11: ">i2", 12: ">i4", 13: ">f4", 14: ">f8"}
HDF5 = (".h5", ".hdf5", ".hdf")
SPARSE_PARTS = {"format", "shape", "data", "indices", "indptr", "row", "col", "coords", "offsets"}
SPARSE_PARTS |= {"_is_array"}
COUNTING = (["0"], ["0", "1"])


def read_arrays(path: Path) -> dict[str, Any]:
    """A file's arrays by name, perhaps sparse. That of an .npy or IDX is "x", and is mapped."""
    readers = {".npz": _npz, ".mat": _matlab} | dict.fromkeys(HDF5, _hdf5)
    try:
        if path.suffix.lower() == ".npy":
            return {"x": np.load(path, mmap_mode="r", allow_pickle=False)}
        if path.suffix.lower() in readers:
            return readers[path.suffix.lower()](path)
        return {"x": _idx(path)}
    except DlzooError:
        raise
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
        raise ValueError(
            "it is not an .npy, .npz, .mat, .h5 or IDX file (a table needs dataset=table)"
        )
    start = 4 + 4 * int(raw[3])
    return raw[start:].view(IDX_TYPES[int(raw[2])]).reshape(raw[4:start].view(">u4").tolist())


def _hdf5(path: Path) -> dict[str, Any]:
    """train/x is named x_train."""
    if not find_spec("h5py"):
        raise DlzooError(f'Reading {path} needs h5py. Install it: pip install "dlzoo[hdf5]"')
    import h5py

    with h5py.File(path) as file:
        names: list[str] = []
        file.visit(names.append)
        found = {n: np.asarray(file[n]) for n in names if isinstance(file[n], h5py.Dataset)}
    found = {name: a.astype("S") if a.dtype == object else a for name, a in found.items()}
    return {"_".join(reversed(name.split("/"))): array for name, array in found.items()}


def _matlab(path: Path) -> dict[str, Any]:
    from scipy.io import loadmat, matlab

    try:
        if matlab.matfile_version(path)[0] == 2:  # HDF5, with the axes reversed
            return {name: array.T for name, array in _hdf5(path).items() if "#" not in name}
        found = {name: array for name, array in loadmat(path).items() if name[:2] != "__"}
    except (matlab.MatReadError, IndexError, TypeError) as error:
        raise ValueError(error) from None
    return {name: a if isinstance(a, np.ndarray) else a.tocsr() for name, a in found.items()}


def _npz(path: Path) -> dict[str, Any]:
    with np.load(path, allow_pickle=False) as stored:
        if not {"format", "shape", "data"} <= set(stored):
            return dict(stored)
        others = {name: stored[name] for name in stored if name not in SPARSE_PARTS}
    from scipy.sparse import load_npz

    return others | {"x": load_npz(path).tocsr()}


def holds_arrays(path: Path) -> bool:
    """Any other file, or a folder, is taken for a table."""
    if path.suffix.lower() in (".npy", ".npz", ".mat", ".gz", *HDF5) or not path.is_file():
        return path.is_file()
    with path.open("rb") as file:
        return file.read(2) == bytes(2)  # as IDX begins


def read_rows(
    path: Path, inputs: int, gaps: bool = False, how: Reading | None = None
) -> Iterator[np.ndarray]:
    """Blocks of examples that have `inputs` values each. With `gaps`, some may be missing."""
    if not holds_arrays(path):
        yield from _table_rows(path, gaps, replace(how or Reading(), every_row=True))
        return
    arrays = {name.lower(): array for name, array in read_arrays(path).items()}
    found = [arrays[name] for name in EXAMPLES if name in arrays][:1] or list(arrays.values())
    if len(found) != 1:
        raise DlzooError(f"{path} holds {len(found)} arrays. Name the examples x.")
    [array] = found
    if math.prod(array.shape) in (0, inputs) or not array.ndim:  # perhaps one bare example
        yield array
        return
    rows = math.ceil(VALUES_AT_ONCE / inputs)
    yield from (array[start : start + rows] for start in range(0, array.shape[0], rows))


def _table_rows(path: Path, gaps: bool, how: Reading) -> Iterator[np.ndarray]:
    from dlzoo.data.readers.table_files import read_blocks

    for number, table in enumerate(read_blocks(path, how)):
        if not (number or len(table)):
            raise DlzooError(f"{path} has no rows of numbers.")
        if not number and table.names[0] == "column_1" and table.spelt_row(0) in COUNTING:
            raise DlzooError(
                f"The first line of {path} may be an example or the columns' numbers. "
                "Give the file a first line of column names."
            )
        names = [str(n + 1) for n in range(len(table.names))]  # the file's own may repeat
        rows = replace(table, names=names).numbers(names)
        if not gaps and (missing := np.isnan(rows).any(axis=1)).any():
            place = table.place(table.places[missing.argmax()])
            raise DlzooError(f"{place} lacks a value. Fill it in, or drop the row.")
        yield rows
