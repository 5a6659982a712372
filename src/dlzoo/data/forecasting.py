"""How a window of a time series becomes a network's inputs, and its outputs a forecast."""

from dataclasses import dataclass, field
from os import PathLike
from pathlib import Path
from typing import Any

import numpy as np
import torch
from torch import Tensor

from dlzoo.data.spec import Spec, as_numbers
from dlzoo.errors import DlzooError


@dataclass(frozen=True)
class SeriesSpec(Spec):
    """Stored examples are (window, columns) of standardised values, the target's first.

    A network sees each column as its distance from the window's last value, in units of the
    window's own spread, and forecasts in the same terms. So a level that training never reached
    is nothing new, and an output of 0 is the last-value forecast. It also sees the standardised
    level of each column that is steady.

    Attributes:
        columns, date, date_format, decimal: how to read the user's file.
        centres, spreads: each column's mean and standard deviation in the training split.
        least_units: added to a window's spread, which may be 0.
        steady: the columns that showed no trend in the training split.
    """

    columns: list[str] = field(default_factory=list)
    date: str | None = None
    date_format: str | None = None
    decimal: str | None = None
    centres: list[float] = field(default_factory=list)
    spreads: list[float] = field(default_factory=list)
    least_units: list[float] = field(default_factory=list)
    steady: list[int] = field(default_factory=list)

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

    def read(self, path: Path) -> Any:
        return super().read(path) if path.suffix.lower() == ".npy" else self.history(path)

    def history(self, source: Any) -> Any:
        """A file's or a DataFrame's columns in order of date, as a DataFrame."""
        from dlzoo.data.tables import Table, read_table
        from dlzoo.data.timeline import timeline

        is_file = isinstance(source, str | PathLike)
        table = read_table(Path(source)) if is_file else Table.of_frame(source)
        formats = (self.date_format, self.decimal) if is_file else (None, None)
        return timeline(table, self.columns, self.date, *formats)

    def store(self, raw: Any) -> Tensor:
        """The last window of a file, a DataFrame, or an array of rows from oldest to newest."""
        if isinstance(raw, str | PathLike) or hasattr(raw, "columns"):
            raw = self.history(raw).ffill().dropna().to_numpy()
        values, window = as_numbers(raw), self.shape[0]
        values = values[:, None] if values.ndim == 1 else values
        if values.shape[1:] != (len(self.columns),) or len(values) < window:
            raise DlzooError(
                f"A forecast needs the last {window} rows or more of {', '.join(self.columns)}, "
                f"but the input has shape {values.shape}."
            )
        return self.standardised(values[None, -window:].astype(float))
