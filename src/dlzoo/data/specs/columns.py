"""How a table's columns become a network's inputs, and back."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import cached_property
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np
import torch
from torch import Tensor

from dlzoo.data.readers.rows import TABLES, read_rows
from dlzoo.data.specs.spec import Block, Spec, as_numbers
from dlzoo.data.stored_rows import as_tensor
from dlzoo.errors import DlzooError

if TYPE_CHECKING:
    from dlzoo.data.readers.table import Table

FAR = 4.0  # standard deviations, beyond which a value's distance grows only as a logarithm
OTHER = -1  # the number of a category that training saw rarely, or never


@dataclass(frozen=True)
class TableSpec(Spec):
    """Stored examples have a value for each of `columns`: a number, or a category's number.

    A network sees the standardised numbers, then a flag for each of `gappy`, then the categories
    as one-hot groups. A missing number takes the training mean.

    Attributes:
        columns: in the file's order. Without `named`, they count by their place.
        categories: by column, those that have a unit of their own.
        origins: subtracted from each number before it is stored, so that float32 can hold it.
        centres, spreads: of each stored number, in the training split.
        gappy: which of the numbers were ever missing there.
        carried: columns that go from an input file to its output file.
    """

    columns: list[str] = field(default_factory=list)
    named: bool = False
    categories: dict[str, list[str]] = field(default_factory=dict)
    origins: list[float] = field(default_factory=list)
    centres: list[float] = field(default_factory=list)
    spreads: list[float] = field(default_factory=list)
    gappy: list[int] = field(default_factory=list)
    carried: list[str] = field(default_factory=list)
    decimal: str | None = None

    @cached_property
    def numeric(self) -> list[int]:
        """The places of the columns of numbers."""
        return [n for n, name in enumerate(self.columns) if name not in self.categories]

    @cached_property
    def _standardisation(self) -> np.ndarray:
        return np.array([self.centres, self.spreads], float)

    def prepare(self, stored: Tensor, dtype: torch.dtype = torch.float32) -> Tensor:
        stored = stored if stored.is_floating_point() else stored.float()
        numbers = stored[:, self.numeric] if self.categories else stored
        centres, spreads = torch.from_numpy(self._standardisation).to(stored)
        z = (numbers - centres).div_(spreads).float()
        near = (known := z.nan_to_num()).clamp(-FAR, FAR)
        parts = [near.addcmul(known.sign(), (known - near).abs_().add_(1).log_())]
        parts += [z[:, self.gappy].isnan()] if self.gappy else []
        for name, known_ones in self.categories.items():
            place = self.columns.index(name)
            parts.append(stored[:, [place]] == torch.arange(len(known_ones), device=z.device))
        parts = [part.to(dtype) for part in parts]
        return torch.cat(parts, dim=1) if len(parts) > 1 else parts[0]

    def restore(self, x: Tensor) -> Tensor:
        """Float64 numbers in their own units, and the number of each likeliest category."""
        sizes = [len(self.numeric), len(self.gappy), *map(len, self.categories.values())]
        z, _, *groups = x.double().split(sizes, dim=1)
        z = z.clamp(-FAR, FAR) + z.sign() * (z.abs() - FAR).clamp(0, 50).expm1()
        centres = z.new_tensor(self.centres) + z.new_tensor(self.origins)
        values = z.new_empty(len(x), len(self.columns))
        values[:, self.numeric] = z * z.new_tensor(self.spreads) + centres
        for name, group in zip(self.categories, groups, strict=True):
            values[:, self.columns.index(name)] = group.argmax(dim=1)
        return values

    def as_returned(self, x: Tensor) -> np.ndarray:
        """(rows, columns); of objects, if any column has categories."""
        values = self.restore(x).cpu().numpy().astype(object if self.categories else float)
        for name, known in self.categories.items():
            place = self.columns.index(name)
            values[:, place] = np.array(known, object)[values[:, place].astype(int)]
        return values

    def blocks(self, path: Path, encoding: str = "utf-8") -> Iterator[Block]:
        if not (self.named and path.suffix.lower() in TABLES):
            yield from (({}, rows) for rows in read_rows(path, len(self.columns), True, encoding))
            return
        from dlzoo.data.readers.table_files import Reading, read_blocks

        parsed = [] if self.decimal == "comma" else [self.columns[n] for n in self.numeric]
        for table in read_blocks(path, Reading(encoding, names=self.columns), parsed):
            present = {name.casefold() for name in table.names}
            yield (
                {c: table.text(c).tolist() for c in self.carried if c.casefold() in present},
                table,
            )

    def store(self, raw: Any) -> Tensor:
        """A file, a DataFrame, or an array with `columns` in their order."""
        if isinstance(raw, str | PathLike):
            return torch.cat([self.store(block) for _, block in self.blocks(Path(raw))])
        if self.named and hasattr(raw, "to_frame") and raw.index.dtype.kind == "O":  # one row
            raw = raw.to_frame().T.infer_objects()
        if self.named and (hasattr(raw, "cells") or hasattr(raw, "columns")):
            from dlzoo.data.readers.table import Table

            return self._of_table(raw if isinstance(raw, Table) else Table.of_frame(raw))
        rows = np.asarray(raw, object) if self.categories else as_numbers(raw, gaps=True)
        rows = rows.reshape(len(rows), -1) if rows.ndim > 2 else np.atleast_2d(rows)
        if rows.shape[1] != len(self.columns):
            names = f" ({', '.join(self.columns[:20])})" * self.named
            raise DlzooError(
                f"This run takes rows of {len(self.columns)} values{names}, "
                f"but the input has shape {np.shape(raw)}."
            )
        if not self.categories:
            as_they_are = rows.dtype == np.float32 and not any(self.origins)
            return as_tensor(rows if as_they_are else rows - np.array(self.origins))
        import pandas as pd

        return self.store(pd.DataFrame(rows, columns=self.columns).infer_objects())

    def _of_table(self, table: "Table") -> Tensor:
        values = np.empty((len(table), len(self.columns)))
        numbers = table.numbers([self.columns[n] for n in self.numeric], self.decimal)
        values[:, self.numeric] = numbers - self.origins
        for name, known in self.categories.items():
            exact = {category: number for number, category in enumerate(known)}
            loose = {category.casefold(): exact[category] for category in reversed(known)}
            codes, distinct = category_text(table, name).factorize()
            found = [exact.get(cell, loose.get(cell.casefold(), OTHER)) for cell in distinct]
            values[:, self.columns.index(name)] = np.array(found)[codes]
        return torch.from_numpy(values)


def category_text(table: "Table", column: str) -> Any:
    """The cells, with 3.0 as 3 and all the usual marks for a missing value as ""."""
    text = table.text(column).str.replace(r"^(-?\d+)\.0+$", r"\1", regex=True)
    return text.mask(text.isin(["NA", "N/A", "n/a", "#N/A", "nan", "NaN", "NULL", "null", "?"]), "")


def fitted_to(sample: np.ndarray, categorical: bool) -> dict[str, Any]:
    """A spec's units, centres, spreads and gappy columns, from (rows, numbers) of training data."""
    known = np.ma.masked_invalid(sample, copy=False)
    gappy = np.flatnonzero(np.ma.getmaskarray(known).any(axis=0)).tolist()
    if white := None if gappy else _white(sample, categorical):
        count = sample.shape[1]
        return {"units": "binary", "centres": [0.0] * count, "spreads": [float(white)] * count}
    centres, spreads = known.mean(axis=0, dtype=float), known.std(axis=0, dtype=float)
    centres, spreads = np.ma.filled(centres, 0), np.ma.filled(spreads, 0)
    return {
        "units": "gaussian",
        "centres": centres.tolist(),
        "spreads": np.where(spreads > 1e-12 * abs(centres), spreads, 1).tolist(),  # not by rounding
        "gappy": gappy,
    }


def _white(sample: np.ndarray, categorical: bool) -> float | None:
    """The value that means 1, if the columns are yes or no, or look like pixels."""
    if np.isin(sample, (0, 1)).all():
        return 1
    like_pixels = sample.shape[1] >= 32 and (sample.min(axis=0) == 0).mean() > 0.9
    if categorical or not like_pixels or sample.min() < 0:
        return None
    high = sample.max()
    return 1 if high <= 1 else high if high in (15, 16, 255) and not (sample % 1).any() else None
