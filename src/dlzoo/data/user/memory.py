"""The user's data from Python: arrays, a DataFrame, or a torch Dataset."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np
from torch import Tensor

from dlzoo.data.readers.reading import Reading
from dlzoo.data.splits import Data
from dlzoo.data.user.arrays import checked_targets, from_arrays
from dlzoo.data.user.pictures import from_pictures
from dlzoo.data.user.sequences import are_sequences, from_long_table, from_sequences
from dlzoo.data.user.splitting import Splitting
from dlzoo.data.user.tables import Names, Wishes, from_table
from dlzoo.data.user.targets import Task
from dlzoo.errors import DlzooError


def in_memory(
    data: Any,
    *,
    target: Names = None,
    task: Task = "auto",
    ignore: Sequence[str] = (),
    keep: Sequence[str] = (),
    categorical: Sequence[str] = (),
    decimal: str | None = None,
    missing: Sequence[str] = (),
    group: str | None = None,
    copies: str = "together",
    stored: Any = None,
    needs: Sequence[str] = (),
    date: str | None = "auto",
    date_format: str | None = None,
    **settings: Any,
) -> Data:
    """What `dataset=table`, `arrays` or `images` would give, had the data been in a file.

    Args:
        data: x, (x, y), a DataFrame, or a map-style Dataset of (input, label) pairs or of inputs.
        stored: the spec of a run that was trained on it, to apply in place of deciding again.
        needs: the model's. If it needs sequences, a DataFrame is a long table, ordered by `date`.
        settings: the others of `Splitting`.
    """
    import pandas as pd
    from PIL import Image

    x, y = examples_and_targets(data)
    splitting, marks = Splitting(copies=copies, **settings), [*map(str, missing)]
    if target and (y is not None or not isinstance(x, pd.DataFrame)):
        raise DlzooError("dataset.target names a column of one DataFrame. Leave it out for (x, y).")
    if isinstance(x, pd.DataFrame):
        from dlzoo.data.readers.table import Table

        if y is not None:
            if y.shape[:1] != (len(x),):
                raise DlzooError(f"A DataFrame of {len(x):,} rows needs one target for each row.")
            columns = y.reshape(len(x), -1).T  # under names that the caller's are unlikely to have
            target = [f"(target {n})" for n in range(1, len(columns) + 1)]
            x = x.assign(**dict(zip(target, columns, strict=True)))
        how = stored.reading() if stored else Reading(decimal=decimal, missing=marks)
        wishes = Wishes(target, task, ignore, keep, categorical, group)
        table = Table.of_frame(x, how)
        if "sequences" in needs:
            data = from_long_table(table, wishes, splitting, stored, date, date_format)
        else:
            data = from_table(table, wishes, splitting, stored)
        return data if y is None else replace(data, spec=replace(data.spec, value_names=None))
    if ignore or keep or categorical or group:
        raise DlzooError("dataset.ignore, keep, categorical and group name a DataFrame's columns.")
    if isinstance(x, list) and x and isinstance(x[0], Image.Image):
        return from_pictures(x, y, splitting, stored=stored)
    if "sequences" not in needs or not _is_ragged(x):
        x = _array(x)
    if are_sequences(x, needs, stored):
        y = None if y is None else checked_targets(y, len(x))
        return from_sequences(x, y, task, splitting, marks, stored=stored)
    return from_arrays(x, y, task, splitting, marks, stored=stored)


def examples_and_targets(data: Any) -> tuple[Any, np.ndarray | None]:
    if isinstance(data, tuple) and len(data) == 2:
        return data[0], None if data[1] is None else _array(data[1])
    first = data[0] if isinstance(data, list) and data else None
    listed_pairs = isinstance(first, tuple) and len(first) == 2 and not np.isscalar(first[0])
    if (isinstance(data, list) and not listed_pairs) or hasattr(data, "shape"):
        return data, None
    if isinstance(data, str | dict) or not (
        hasattr(data, "__getitem__") and hasattr(data, "__len__")
    ):
        raise DlzooError(
            f"data should be x, (x, y), a DataFrame, or a Dataset with a length, not a "
            f"{type(data).__name__}."
        )
    items = [data[n] for n in range(len(data))]
    rows = [item if isinstance(item, tuple | list) else (item,) for item in items]
    if {len(row) for row in rows} not in ({1}, {2}):
        raise DlzooError("Each item of a Dataset should be an input, or an (input, label) pair.")
    inputs, *labels = map(list, zip(*rows, strict=True))
    return inputs, _array(labels[0]) if labels else None


def _is_ragged(x: Any) -> bool:
    return isinstance(x, list) and len({np.shape(example)[:1] for example in x}) > 1


def _array(values: Any) -> Any:
    """A NumPy array, or a sparse matrix whose rows can be picked."""
    if isinstance(values, Tensor):
        return values.detach().cpu().numpy()
    if hasattr(values, "tocsr"):
        return values.tocsr()
    try:
        return np.asarray([*map(_array, values)] if isinstance(values, list) else values)
    except ValueError:
        raise DlzooError("The examples differ in shape. Give them all the same one.") from None
