"""How a window of a time series becomes a network's inputs, and its outputs a forecast."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from os import PathLike
from pathlib import Path
from typing import Any

import numpy as np
import torch
from torch import Tensor

from dlzoo.data.readers.rows import holds_arrays, read_arrays
from dlzoo.data.specs.spec import Block, as_numbers
from dlzoo.data.specs.written import WrittenSpec
from dlzoo.errors import DlzooError


@dataclass(frozen=True)
class SeriesSpec(WrittenSpec, kind="series"):
    """Stored examples are (window, columns) of standardised values, the target's first.

    A network sees each column as its distance from the window's last value, in units of the
    window's own spread, and forecasts in the same terms. So a level that training never reached
    is nothing new, and an output of 0 is the last-value forecast. It also sees the standardised
    level of each column that is steady.

    Attributes:
        date, date_format: how to read the user's file.
        centres, spreads: each column's mean and standard deviation in the training split.
        least_units: added to a window's spread, which may be 0.
        steady: the columns that showed no trend in the training split.
    """

    date: str | None = None
    date_format: str | None = None
    centres: list[float] = field(default_factory=list)
    spreads: list[float] = field(default_factory=list)
    least_units: list[float] = field(default_factory=list)
    steady: list[int] = field(default_factory=list)

    @property
    def task(self) -> str:
        return "forecast"

    def units_of(self, windows: Tensor) -> Tensor:
        """(batch, 1, columns)"""
        centred = windows - windows.mean(dim=1, keepdim=True)
        spread = centred.square().mean(dim=1, keepdim=True).sqrt()
        return spread + windows.new_tensor(self.least_units)

    def prepare(self, stored: Tensor, dtype: torch.dtype = torch.float32) -> Tensor:
        relative = (stored - stored[:, -1:]) / self.units_of(stored)
        return torch.cat([relative, stored[..., self.steady].asinh()], dim=2).to(dtype)

    def outputs_for(self, future: Tensor, stored: Tensor) -> Tensor:
        """The (batch, horizon) outputs that would forecast these standardised values."""
        return (future - stored[:, -1:, 0]) / self.units_of(stored)[..., 0]

    def forecasts(self, outputs: Tensor, stored: Tensor) -> Tensor:
        """(batch, horizon) values in the file's own units, in float64."""
        future = stored[:, -1:, 0] + outputs * self.units_of(stored)[..., 0]
        return future.double() * self.spreads[0] + self.centres[0]

    def standardised(self, values: np.ndarray) -> Tensor:
        return torch.from_numpy((values - self.centres) / self.spreads).float()

    def answers(self, outputs: Tensor, stored: Tensor) -> np.ndarray:
        return self.forecasts(outputs, stored)[0].numpy()

    def blocks(self, path: Path, **how: Any) -> Iterator[Block]:
        """The whole series, with the dates of its forecast."""
        if holds_arrays(path):
            yield {}, next(iter(read_arrays(path).values()))
            return
        from dlzoo.data.readers.dates import following

        history = self.history(path, **how)
        rows, dates = history.to_numpy(), history.index.to_series()
        self.store(rows)  # which refuses a history that is too short
        yield {self.date: following(dates, self.values or 1)} if self.date else {}, rows

    def history(self, source: Any, **how: Any) -> Any:
        """The `timeline` to its last target, with each gap filled by the value before it."""
        frame = self.timeline(source, **how)
        return frame[frame[self.columns[0]].bfill().notna()].ffill().dropna()

    def timeline(self, source: Any, **how: Any) -> Any:
        """The columns of a file, a DataFrame or a Series in order of date."""
        from dlzoo.data.readers.table import Table
        from dlzoo.data.readers.table_files import read_table
        from dlzoo.data.readers.timeline import timeline

        reading = self.reading(spelt=None, every_row=False, **how)
        if isinstance(source, str | PathLike):
            table = read_table(Path(source), reading)
        elif not hasattr(source, "iloc"):
            raise DlzooError("Give the series as a table's file, a DataFrame or a Series.")
        else:
            frame = source.to_frame(self.columns[0]) if source.ndim == 1 else source
            if frame.index.names == [None] and hasattr(frame.index, "year"):  # dates
                frame = frame.rename_axis(self.date)
            table = Table.of_frame(frame, reading)
        undated = getattr(source, "ndim", 2) == 1 and len(table.names) == 1
        date = None if undated else self.date
        return timeline(table, self.columns, date, self.date_format)[0]

    def store(self, raw: Any) -> Tensor:
        """The last window of what `history` takes, or of an array from oldest to newest."""
        if isinstance(raw, str | PathLike) or hasattr(raw, "iloc"):
            raw = self.history(raw).to_numpy()
        values, window = as_numbers(raw), self.shape[0]
        if np.isin(values, self.missing_numbers).any():
            raise DlzooError(f"The input has one of {self.missing}. Give a file or a DataFrame.")
        values = values[:, None] if values.ndim == 1 else values
        if values.shape[1:] != (len(self.columns),) or len(values) < window:
            raise DlzooError(
                f"A forecast needs the last {window} rows or more of {', '.join(self.columns)}, "
                f"but the input has shape {values.shape}."
            )
        return self.standardised(values[None, -window:].astype(float))
