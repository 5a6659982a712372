"""How a table's columns become a network's inputs, and back."""

import math
from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field, replace
from functools import cached_property
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING, Any, ClassVar

import numpy as np
import torch
from torch import Tensor

from dlzoo.data.readers.reading import Reading
from dlzoo.data.readers.rows import holds_arrays, read_rows
from dlzoo.data.specs.filling import expecting_gaps, filled_table
from dlzoo.data.specs.novelty import MOST_CATEGORIES, OTHER, Novelty, few, likeness, matched
from dlzoo.data.specs.pixels import white_level
from dlzoo.data.specs.spec import Block, Fill, as_numbers, unmasked
from dlzoo.data.specs.written import WrittenSpec
from dlzoo.data.stored_rows import as_tensor
from dlzoo.errors import DlzooError

if TYPE_CHECKING:
    from dlzoo.data.readers.table import Table

FAR = 4.0  # standard deviations, beyond which a value's distance grows only as a logarithm
SMALLEST_SIDE = 4
# These come beside the marks that are missing here too.
NAN_TO_PANDAS = {"None", "<NA>", "#NA", "-NaN", "-nan"}


@dataclass(frozen=True)
class TableSpec(WrittenSpec, kind="table"):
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
        takes_strangers: whether a column may have none of its known categories.
        bits: whether all of the numbers were 0 or 1.
    """

    categories: dict[str, list[str]] = field(default_factory=dict)
    origins: list[float] = field(default_factory=list)
    centres: list[float] = field(default_factory=list)
    spreads: list[float] = field(default_factory=list)
    gappy: list[int] = field(default_factory=list)
    carried: list[str] = field(default_factory=list)
    takes_strangers: bool = False
    bits: bool = False
    cost_of_rare: ClassVar[float] = 2

    @cached_property
    def numeric(self) -> list[int]:
        """The places of the columns of numbers."""
        return [n for n, name in enumerate(self.columns) if name not in self.categories]

    @property
    def is_flat(self) -> bool:
        return True

    @property
    def decisions(self) -> tuple[Any, ...]:
        return self.inputs, self.units, self.classes, self.columns, self.categories, self.gappy

    @cached_property
    def categorical(self) -> list[int]:
        """The places of the others, in the order of `categories`."""
        places = {name: place for place, name in enumerate(self.columns)}
        return [places[name] for name in self.categories]

    @cached_property
    def _units(self) -> np.ndarray:
        """For each one-hot unit, its column's place and its category's number."""
        sizes = zip(self.categorical, map(len, self.categories.values()), strict=True)
        return np.array([(place, n) for place, size in sizes for n in range(size)]).T.copy()

    @cached_property
    def _standardisation(self) -> np.ndarray:
        return np.array([self.centres, self.spreads], float)

    @property
    def needs_float64(self) -> bool:
        sizes = abs(np.add(self.centres, self.origins))
        return bool((sizes > 1000 * np.array(self.spreads)).any())

    def has_inputs_of(self, other: Any) -> bool:
        return type(other) is type(self) and self._has_columns_of(other)

    def _has_columns_of(self, other: "TableSpec") -> bool:
        same = {*self.columns} == {*other.columns} and {*self.categories} == {*other.categories}
        return same and self.named == other.named

    @property
    def gives_draws(self) -> bool:
        return self.bits and not (self.categories or self.is_image)

    def prepare(self, stored: Tensor, dtype: torch.dtype = torch.float32) -> Tensor:
        stored = stored if stored.is_floating_point() else stored.float()
        numbers = stored[:, self.numeric] if self.categories else stored
        centres, spreads = torch.from_numpy(self._standardisation).to(stored)
        z = (numbers - centres).div_(spreads).float()
        z = (z > 0.5).float() if self.binarisation == "threshold" else z
        parts = [compressed(z.nan_to_num())]
        parts += [z[:, self.gappy].isnan()] if self.gappy else []
        if self.categories:
            places, categories = torch.from_numpy(self._units).to(z.device)
            parts.append(stored[:, places] == categories)
        parts = [part.to(dtype) for part in parts]
        return (torch.cat(parts, dim=1) if len(parts) > 1 else parts[0]).view(-1, *self.shape)

    def with_gaps(self, stored: Tensor) -> Tensor:
        """Flat prepared rows, as if nothing were missing, but with NaN for what is."""
        x, count = self.prepare(stored).flatten(1), len(self.numeric)
        x[:, :count] = x[:, :count].masked_fill(stored[:, self.numeric].isnan(), torch.nan)
        x[:, count : count + len(self.gappy)] = 0
        groups = x[:, count + len(self.gappy) :].split([*map(len, self.categories.values())], dim=1)
        for group, known in zip(groups, self.categories.values(), strict=False):
            real = torch.tensor([bool(category) for category in known])
            group *= real
            group.masked_fill_(real & ~group.any(dim=1, keepdim=True), torch.nan)
        return x

    def without_blanks(self, x: Tensor) -> Tensor:
        """So that "missing" is never the likeliest category."""
        blank = [not category for known in self.categories.values() for category in known]
        blank = [False] * (x.shape[1] - len(blank)) + blank
        return x.masked_fill(torch.tensor(blank), -torch.inf)

    def given(self, raw: Any) -> Tensor:
        return self.with_gaps(expecting_gaps(self).store(unmasked(raw)))

    def filled(self, raw: Any, fill: Fill) -> Any:
        return filled_table(self, raw, fill)

    def drawn(self, stored: Tensor, generator: torch.Generator) -> Tensor:
        if self.categories:  # beside which binary units have nothing but 0s and 1s
            return stored
        white = int(self.spreads[0])
        return (torch.rand(stored.shape, generator=generator) * white < stored).to(stored) * white

    def restore(self, x: Tensor) -> Tensor:
        values = self.own_values(x)
        if self.is_image:  # which is shown from 0 to 1
            return (values / self.white).clamp(0, 1).float().view(-1, *self.shape)
        return values

    def own_values(self, x: Tensor) -> Tensor:
        """Float64 numbers in their own units, and the number of each likeliest category."""
        sizes = [len(self.numeric), len(self.gappy), *map(len, self.categories.values())]
        z, _, *groups = x.flatten(1).double().split(sizes, dim=1)
        z = expanded(z)
        centres = z.new_tensor(self.centres) + z.new_tensor(self.origins)
        values = z.new_empty(len(x), len(self.columns))
        values[:, self.numeric] = z * z.new_tensor(self.spreads) + centres
        for place, group in zip(self.categorical, groups, strict=True):
            values[:, place] = group.argmax(dim=1)
        return values

    def as_returned(self, x: Tensor) -> np.ndarray:
        return self.spelt(self.own_values(x))

    def spelt(self, own_values: Tensor) -> np.ndarray:
        """(rows, columns); of objects, if any column has categories."""
        values = own_values.cpu().numpy().astype(object if self.categories else float)
        for place, known in zip(self.categorical, self.categories.values(), strict=True):
            values[:, place] = np.array(known, object)[values[:, place].astype(int)]
        return values

    def as_square_images(self) -> "TableSpec":
        side = math.isqrt(self.inputs)
        if self.categories or self.gappy or side < SMALLEST_SIDE or side**2 != self.inputs:
            return self
        brightest = (
            self.spreads[0] if self.units == "binary" else max(self.centres) + max(self.spreads)
        )
        return replace(self, shape=(1, side, side), white=white_level(brightest))

    def for_anomalies(self) -> "TableSpec":
        return replace(self, takes_strangers=True)

    def surprise(self, stored: Tensor) -> Tensor:
        """A new category, or a gap where training had none, counts as a value that is `FAR` out.

        Where training left rare categories out, it counts only as the wrong category would.
        """
        costs = np.full(len(self.columns), FAR**2, np.float32)
        costs[[self.numeric[n] for n in self.gappy]] = 0
        for place, known in zip(self.categorical, self.categories.values(), strict=True):
            costs[place] = FAR**2 if len(known) < MOST_CATEGORIES else self.cost_of_rare
        hidden = stored.isnan()
        hidden[:, self.categorical] = stored[:, self.categorical] == OTHER
        return hidden.float() @ torch.from_numpy(costs).to(stored.device)

    def from_values(self, values: Tensor) -> Tensor:
        """Stored examples from a row's own numbers, with each category as its number."""
        origins = np.zeros(len(self.columns))
        origins[self.numeric] = self.origins
        is_number = torch.tensor([name not in self.categories for name in self.columns])
        for mark in self.missing_numbers:
            values = values.masked_fill((values == mark) & is_number, torch.nan)
        return values - torch.from_numpy(origins) if origins.any() else values

    def reading(self, **how: Any) -> Reading:
        return super().reading(**{"spelt": [*self.categories, *self.carried]} | how)

    def blocks(self, path: Path, **how: Any) -> Iterator[Block]:
        reading = self.reading(**how)
        if not self.named or holds_arrays(path):
            reading = replace(reading, names=(), percent=None)
            yield from (({}, rows) for rows in read_rows(path, len(self.columns), True, reading))
            return
        from dlzoo.data.readers.table_files import read_blocks

        yield from self._of_tables(read_blocks(path, reading))

    def store(self, raw: Any) -> Tensor:
        """A file, a DataFrame, or an array with `columns` in their order."""
        if isinstance(raw, Stored):
            return raw.values
        if isinstance(raw, str | PathLike):
            return torch.cat([self.store(block) for _, block in self.blocks(Path(raw))])
        if self.named and hasattr(raw, "to_frame") and raw.index.dtype.kind == "O":  # one row
            raw = raw.to_frame().T
        if self.named and hasattr(raw, "columns"):
            return self._of_frame(raw, self.reading())
        rows = np.asarray(raw, object) if self.categories else as_numbers(raw, gaps=True)
        one_image = self.is_image and rows.size == self.inputs
        rows = (
            rows.reshape(1 if one_image else len(rows), -1) if rows.ndim > 2 or one_image else rows
        )
        if (rows := np.atleast_2d(rows)).shape[1] != len(self.columns):
            names = f" ({few(self.columns, 20)})" if self.named else ""
            raise DlzooError(
                f"This run takes rows of {len(self.columns)} values{names}, "
                f"but the input has shape {np.shape(raw)}."
            )
        if self.categories:
            import pandas as pd

            frame = pd.DataFrame(rows, columns=self.columns)
            return self._of_frame(frame, self.reading(percent=None))
        stored, novelty = (
            self.from_values(as_tensor(rows.astype(np.result_type(rows, "f4")))),
            Novelty(),
        )
        self._count_gaps(stored.numpy(), novelty)
        novelty.report({}, refuse=False)
        return stored

    def _of_frame(self, frame: Any, how: Reading) -> Tensor:
        """pandas may have changed the categories as it read them, which only some survive."""
        from dlzoo.data.readers.table import Table

        table = Table.of_frame(frame, how)
        for name, known in self.categories.items():
            column, cells = table.column(name), table.distinct(name)[1]
            from_right = column - len(table.names)  # an index's columns come first
            lost = sorted(NAN_TO_PANDAS & {*known}) if not NAN_TO_PANDAS & {*cells} else []
            if not (lost and -from_right <= frame.shape[1] and frame.iloc[:, from_right].hasnans):
                parsed = {likeness(cell) for cell in cells if not table.codes[:, column].any()}
                alike = Counter(map(likeness, known))
                lost = [c for c in known if likeness(c) in parsed and alike[likeness(c)] > 1]
            if lost:
                raise DlzooError(
                    f"Column {name} has the categories {few(lost)}, which pandas changes as it "
                    "reads. Give the file's path, or read it with dtype=str, keep_default_na=False."
                )
        return self.store_table(table)

    def store_table(self, table: "Table") -> Tensor:
        [(_, stored)] = self._of_tables([table])
        return stored.values

    def _of_tables(self, tables: Iterable["Table"]) -> Iterator[Block]:
        """The blocks of one input, and then a word on whatever in it was new."""
        novelty, last = Novelty(), None
        for table in tables:
            last = table if len(table) else last
            carried = {c: table.text(c).tolist() for c in self.carried if table.has(c)}
            yield carried, Stored(torch.from_numpy(self._values(table, novelty)))
        if last:
            last.refuse_totals(self.categories)
        novelty.report(self.categories, refuse=not self.takes_strangers)

    def _values(self, table: "Table", novelty: Novelty) -> np.ndarray:
        values = np.empty((len(table), len(self.columns)))
        numbers = table.numbers([self.columns[n] for n in self.numeric])
        values[:, self.numeric] = numbers - self.origins
        for place, (name, known) in zip(self.categorical, self.categories.items(), strict=True):
            codes, cells = table.categories(name)
            found = matched(cells, known)
            values[:, place] = np.array(found)[codes]
            for cell, number, count in zip(cells, found, np.bincount(codes), strict=True):
                if number == OTHER:
                    novelty.new[name][cell] += int(count)
                elif cell:
                    novelty.recognised.add(name)
        self._count_gaps(values, novelty)
        return values

    def _count_gaps(self, values: np.ndarray, novelty: Novelty) -> None:
        gaps = np.isnan(values).sum(axis=0)
        gaps[[self.numeric[n] for n in self.gappy]] = 0
        novelty.gaps.update({self.columns[n]: int(gaps[n]) for n in np.flatnonzero(gaps)})


def compressed(z: Tensor) -> Tensor:
    near = z.clamp(-FAR, FAR)
    return near.addcmul(z.sign(), (z - near).abs_().add_(1).log_())


def expanded(z: Tensor) -> Tensor:
    return z.clamp(-FAR, FAR) + z.sign() * (z.abs() - FAR).clamp(0, 50).expm1()


@dataclass(frozen=True)
class Stored:
    """A block that `blocks` has read already."""

    values: Tensor
