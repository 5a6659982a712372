"""Putting a model's guesses into the gaps of a table, and leaving all else as it was."""

import math
from dataclasses import replace
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np
from torch import Tensor

from dlzoo.data.readers.rows import holds_arrays, read_rows
from dlzoo.data.specs.novelty import likeness
from dlzoo.data.specs.spec import Fill, unmasked

if TYPE_CHECKING:
    from dlzoo.data.readers.table import Table
    from dlzoo.data.specs.columns import TableSpec

DIGITS = 4  # of a guess, below its column's spread


def expecting_gaps(spec: "TableSpec") -> "TableSpec":
    """For storing only: the same numbers, but a gap is no news, and has a category to itself."""
    categories = {name: [*dict.fromkeys([*known, ""])] for name, known in spec.categories.items()}
    return replace(spec, gappy=list(range(len(spec.numeric))), categories=categories)


def guessed(spec: "TableSpec", stored: Tensor, fill: Fill) -> tuple[np.ndarray, np.ndarray]:
    """(rows, columns): where the gaps are, and what belongs in each."""
    gaps = stored.isnan()
    for place, known in zip(spec.categorical, spec.categories.values(), strict=True):
        gaps[:, place] = stored[:, place] == [*known, ""].index("")
    guesses = np.full(gaps.shape, np.nan, object if spec.categories else float)
    if (rows := gaps.any(dim=1)).any():
        means = spec.without_blanks(fill(spec.with_gaps(stored[rows])))
        values = spec.own_values(means)
        guesses[rows.numpy()] = spec.spelt(values.round() if spec.bits else values)
    return gaps.numpy(), guesses


def filled_table(spec: "TableSpec", raw: Any, fill: Fill) -> Any:
    """A DataFrame for one, or for a file with named columns; else an array."""
    if isinstance(raw, str | PathLike):
        raw = _contents(spec, Path(raw))
    if spec.named and hasattr(raw, "to_frame") and raw.index.dtype.kind == "O":  # one row
        return filled_table(spec, raw.to_frame().T, fill).iloc[0]
    raw = unmasked(raw)
    gaps, guesses = guessed(spec, expecting_gaps(spec).store(raw), fill)
    if hasattr(raw, "columns"):
        return _filled_frame(spec, raw, gaps, guesses)
    given = np.asarray(
        raw.toarray() if hasattr(raw, "toarray") else raw, object if spec.categories else None
    )
    whole = given.astype(guesses.dtype)
    whole[gaps.reshape(whole.shape)] = guesses[gaps]
    holds_guesses = given.dtype.kind == "f" or not spec.missing  # whole numbers have no NaN
    return whole.astype(given.dtype) if holds_guesses else whole


def rounded(spec: "TableSpec", place: int, guess: float) -> float:
    """Without digits that mean nothing. One that is short already may be a level, and stays."""
    spread = spec.spreads[spec.numeric.index(place)]
    short = round(guess, DIGITS - math.floor(math.log10(spread)))
    return guess if float(f"{guess:.9g}") == guess else short


def as_text(spec: "TableSpec", place: int, guess: Any, decimal: str | None) -> str:
    """As the column's other cells are written."""
    if isinstance(guess, str):
        return guess
    text = np.format_float_positional(rounded(spec, place, float(guess)) + 0.0, trim="-")
    text += "0" * (len(text.partition(".")[2]) == 3)  # 1.234 could be a thousand and more
    sign = "%" * (spec.columns[place] in (spec.percent or ()))
    return (text.replace(".", ",") if decimal == "comma" else text) + sign


def cells_of(table: "Table") -> dict[str, np.ndarray]:
    """Each column's text, under a name of its own."""
    numbered = replace(table, names=[str(n) for n in range(len(table.names))])
    names = [f"{c}_{n + 1}" if c in table.names[:n] else c for n, c in enumerate(table.names)]
    return {c: numbered.text(str(n)).to_numpy(object, copy=True) for n, c in enumerate(names)}


def _contents(spec: "TableSpec", path: Path) -> Any:
    if not spec.named or holds_arrays(path):
        reading = spec.reading(names=(), percent=None)
        return np.concatenate([*read_rows(path, len(spec.columns), True, reading)])
    import pandas as pd

    from dlzoo.data.readers.table_files import read_table

    table, names = read_table(path, spec.reading()), [spec.columns[n] for n in spec.numeric]
    numbers = dict(zip(map(table.column_named, names), table.numbers(names).T, strict=True))
    with_signs = set(map(table.column_named, {*names} & {*(spec.percent or ())}))
    return pd.DataFrame(cells_of(table) | {c: numbers[c] for c in numbers.keys() - with_signs})


def _filled_frame(spec: "TableSpec", frame: Any, gaps: np.ndarray, guesses: np.ndarray) -> Any:
    from dlzoo.data.readers.table import Table

    whole, heading = frame.copy(), Table.of_frame(frame.iloc[:1], spec.reading())
    of_index = len(heading.names) - frame.shape[1]
    for place in np.flatnonzero(gaps.any(axis=0)).tolist():
        at = heading.column(spec.columns[place]) - of_index if spec.named else place
        if at >= 0:
            rows = gaps[:, place]
            whole.isetitem(at, _filled_column(spec, place, frame.iloc[:, at], rows, guesses))
    return whole


def _filled_column(
    spec: "TableSpec", place: int, column: Any, gaps: np.ndarray, guesses: np.ndarray
) -> Any:
    """It keeps its type, unless that can't hold a guess."""
    import pandas as pd

    cells, new = column.to_numpy(object, copy=True), guesses[gaps, place].tolist()
    if spec.columns[place] in spec.categories:  # as the column has them: 3, and not "3"
        own = {likeness(str(cell)): cell for cell in pd.unique(cells[~gaps])}
        if pd.api.types.is_numeric_dtype(column):
            own |= {key: key for key in map(likeness, new) if isinstance(key, float)}
        new = [own[k] if not isinstance(own.get(k := likeness(c), c), str) else c for c in new]
    elif any(isinstance(cell, str) for cell in cells[~gaps][:100]):
        new = [as_text(spec, place, guess, spec.decimal) for guess in new]
    cells[gaps] = new
    filled = pd.Series(cells, column.index, object)
    if isinstance(column.dtype, pd.CategoricalDtype):
        strange = [cell for cell in dict.fromkeys(new) if cell not in column.cat.categories]
        return filled.astype(column.cat.add_categories(strange).dtype)
    kind, numbers = column.dtype.kind, not any(isinstance(cell, str) for cell in new)
    holds = {"f": numbers, "O": not numbers}.get(kind, numbers and not any(c % 1 for c in new))
    return filled.astype(column.dtype) if holds else filled.infer_objects()
