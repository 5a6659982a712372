"""The user's sequences, each with one label or value: arrays, or the groups of a long table."""

from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from functools import cached_property
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np
import torch
from torch import Tensor

from dlzoo.data.ragged import Ragged
from dlzoo.data.readers.reading import Reading
from dlzoo.data.readers.rows import holds_arrays, read_rows
from dlzoo.data.specs.kinds import spec_from_dict
from dlzoo.data.specs.sequences import alike_in_length, present
from dlzoo.data.specs.spec import Block, Spec
from dlzoo.errors import DlzooError

if TYPE_CHECKING:
    from dlzoo.data.readers.table import Table

STEPS_SUMMARISED = 16


@dataclass(frozen=True)
class SequenceSpec(Spec, kind="sequences"):
    """Each step is prepared as a table's row is. Padding stays NaN.

    `shape` is the longest one's (time, features), but any length is read.

    Attributes:
        step: the stored spec of one step.
        step_targets: of a long table, the columns that hold the targets.
        group, date, date_format: of a long table, what tells sequences apart and orders their rows.
    """

    step: dict[str, Any] = field(default_factory=dict)
    step_targets: list[str] = field(default_factory=list)
    group: str | None = None
    date: str | None = None
    date_format: str | None = None

    @cached_property
    def of_step(self) -> Any:
        return spec_from_dict(self.step)

    def prepare(self, stored: Tensor, dtype: torch.dtype = torch.float32) -> Tensor:
        x = self.of_step.prepare(stored[..., 1:].flatten(0, 1), dtype).unflatten(
            0, stored.shape[:2]
        )
        return x.masked_fill(~present(stored)[..., None], torch.nan)

    def summary(self, x: Tensor) -> Tensor:
        """For a linear baseline: each feature's mean, its spread, and evenly spaced steps."""
        mean, lengths = x.nanmean(dim=1, keepdim=True), present(x).sum(dim=1, keepdim=True)
        spread = (x - mean).square().nanmean(dim=1, keepdim=True).sqrt()
        at = torch.linspace(0, 1, STEPS_SUMMARISED, device=x.device) * (lengths - 1)
        return torch.cat(
            [mean, spread, x.take_along_dim(at.round().long()[..., None], 1)], 1
        ).flatten(1)

    def reading(self, **how: Any) -> Reading:
        return replace(self.of_step.reading(every_row=False, spelt=None), **how)

    def blocks(self, path: Path, **how: Any) -> Iterator[Block]:
        if self.named and not holds_arrays(path):
            from dlzoo.data.readers.table_files import read_table

            names, sequences = self.of_table(read_table(path, self.reading(**how)))
            yield {str(self.group): names}, sequences
            return
        reading = replace(self.reading(**how), names=(), percent=None)
        parts = list(read_rows(path, 1, True, reading))
        yield {}, self._ragged(parts[0] if len(parts) == 1 else np.concatenate(parts))

    def pieces(self, raw: Any) -> Iterator[tuple[np.ndarray, Tensor]]:
        sequences = self._ragged(raw)
        for rows in alike_in_length(sequences.lengths.tolist()):
            yield rows, torch.from_numpy(sequences[rows])

    def store(self, raw: Any) -> Tensor:
        sequences = self._ragged(raw)
        return torch.from_numpy(sequences[np.arange(sequences.shape[0])])

    def store_table(self, table: "Table") -> Tensor:
        return self.store(self.of_table(table)[1])

    def example_rows(self, table: "Table") -> "Table":
        """Of each sequence, the last row that has a target."""
        from dlzoo.data.readers.long_tables import target_rows

        table = table.without_empty_rows()
        return table[target_rows(table, self._orders(table), self.step_targets)]

    def of_table(self, table: "Table") -> tuple[list[str], Ragged]:
        """The groups, as they first appear."""
        if not len(table := table.without_empty_rows()):
            raise DlzooError(f"{table.source} has no rows.")
        names, _, rows = zip(*self._orders(table), strict=True)
        steps = self.of_step.store_table(table).numpy()[np.concatenate(rows)]
        return list(names), Ragged(steps, np.array([*map(len, rows)]))

    def _orders(self, table: "Table") -> list[Any]:
        from dlzoo.data.readers.timeline import in_order

        return in_order(table, self.date, self.date_format, self.group)[0]

    def _ragged(self, raw: Any) -> Ragged:
        if isinstance(raw, Ragged):
            return raw
        if isinstance(raw, str | PathLike):
            return next(self.blocks(Path(raw)))[1]
        if self.named and hasattr(raw, "columns"):
            from dlzoo.data.readers.table import Table

            return self.of_table(Table.of_frame(raw, self.reading()))[1]
        if self.of_step.categories:
            raise DlzooError(
                "This run has categories. Give it a long table's file, or a DataFrame."
            )
        raw, columns = np.asarray(raw) if hasattr(raw, "iloc") else raw, len(self.of_step.columns)
        step = np.shape(raw[0]) if hasattr(raw, "__len__") and len(raw) else None
        is_one = step in (None, (), (columns,)) or (len(step or ()) == 1 and columns > 1)
        sequences = Ragged.of([raw] if is_one else raw)
        if sequences.steps.shape[1] != columns:
            raise DlzooError(
                f"This run takes sequences of shape (time, {columns}), but the input's steps have "
                f"{sequences.steps.shape[1]} values."
            )
        if self.missing_numbers:
            sequences = Ragged.of([raw] if is_one else raw, self.missing_numbers)
        return replace(sequences, steps=self.of_step.store(sequences.steps).numpy())
