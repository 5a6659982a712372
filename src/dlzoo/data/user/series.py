"""The user's time series, as windows and the values that follow them."""

import hashlib
import logging
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal

import numpy as np
import torch

from dlzoo.data.readers.reading import Reading
from dlzoo.data.specs.forecasting import SeriesSpec
from dlzoo.data.splits import Data, Split, training_count
from dlzoo.data.stored_rows import StoredRows
from dlzoo.data.user.ranges import Ranges
from dlzoo.errors import DlzooError

if TYPE_CHECKING:
    from pandas import DataFrame

    from dlzoo.data.readers.table import Table

LONGEST_AUTO_WINDOW = 48
log = logging.getLogger(__name__)


def series(
    path: str,
    encoding: str,
    header: int | Literal["auto"],
    target: str | None,
    inputs: list[str],
    date: str | None,
    date_format: str | None,
    decimal: str | None,
    window: int | Literal["auto"],
    horizon: int,
    val_size: float,
    test_size: float,
    sheet: str | None = None,
    missing: Sequence[str] = (),
    stored: SeriesSpec | None = None,
) -> Data:
    """The last rows are the test split, and those before them validate.

    A window belongs to the split of the rows that it forecasts, and may reach back beyond it.
    """
    from dlzoo.data.readers.roles import with_notation  # pandas is slow to import
    from dlzoo.data.readers.table_files import read_table
    from dlzoo.data.readers.timeline import find_date, timeline

    how = Reading(encoding, decimal=decimal, missing=[*map(str, missing)])
    how = stored.reading(encoding=encoding) if stored else how
    names = [target] if target else []
    how = replace(how, header=header, names=names, spelt=None, sheet=sheet, every_row=False)
    table = read_table(Path(path), how)
    if stored:
        columns, date, date_format = stored.columns, stored.date, stored.date_format
    else:
        named = [table.column_named(name) for name in names + inputs]
        date = find_date(table, named) if date == "auto" else date
        first = [] if target else [_only_target(table, [date or "", *named])]
        columns = list(dict.fromkeys(first + named))
        table = with_notation(table, columns)
    frame, date_format = timeline(table, columns, date, date_format)
    if empty := [name for name in columns if not frame[name].count()]:
        raise DlzooError(f"Column {empty[0]} of {path} has no values. Choose another.")
    frame = _once_begun(frame)
    _describe(frame, date)
    values = frame.ffill().to_numpy()

    window = min(max(len(values) // 6, 2), LONGEST_AUTO_WINDOW) if window == "auto" else window
    too_short = DlzooError(
        f"{path} has {len(values):,} rows, too few to train, validate and test with "
        f"dataset.window={window} and dataset.horizon={horizon}. Lower those, or use more rows."
    )
    if len(values) < window + 2 * horizon + 2:
        raise too_short
    test_start = training_count(len(values), test_size, "test_size")
    val_start = training_count(test_start, val_size)
    if val_start < window + horizon:
        raise too_short
    spec = replace(
        _fitted(values[:val_start], window, horizon),
        digest=hashlib.sha256(frame.to_numpy().tobytes()).hexdigest(),
        columns=columns,
        date=date,
        date_format=date_format,
    ).read_as(table.how, table.separator)
    if not stored:
        Ranges.of(StoredRows(frame.to_numpy(), np.arange(len(frame)))).describe(columns)
        spec.describe_notation()
    bounds = (window, val_start), (val_start, test_start), (test_start, len(values))
    (train, _), (val, _), (test, times) = parts = [_windows(frame, spec, *ends) for ends in bounds]
    if any(end > start and not len(p[0]) for (start, end), p in zip(bounds, parts, strict=True)):
        raise too_short
    return Data(spec, train, val, test, times, poolable=False)


def every_window(source: Any, spec: Any, **how: Any) -> Split:
    """Of another file or DataFrame, to score a run's forecasts of it."""
    frame, (window, _) = spec.timeline(source, **how), spec.shape
    if len(frame.ffill().dropna()) < window + spec.values:
        raise DlzooError(f"To score a forecast, give {window + spec.values} rows or more.")
    frame = _once_begun(frame)
    return _windows(frame, spec, window, len(frame))[0]


def _once_begun(frame: "DataFrame") -> "DataFrame":
    """From the row at which every column has had a value."""
    return frame.loc[frame.ffill().dropna().index[0] :]


def _windows(
    frame: "DataFrame", spec: SeriesSpec, start: int, end: int
) -> tuple[Split, np.ndarray]:
    """The examples that forecast these rows, and when each one's first target falls."""
    window, horizon = spec.shape[0], spec.values or 1
    values, known = frame.ffill().to_numpy(), torch.tensor(frame.iloc[:, 0].notna().to_numpy())
    # Views: example i is rows i to i + window, and the horizon after them.
    examples = spec.standardised(values).unfold(0, window + horizon, 1).transpose(1, 2)
    scorable = known[window:].unfold(0, horizon, 1).all(dim=1)  # a filled value is no target
    rows = slice(start - window, max(end - window - horizon + 1, start - window))
    kept = slice(None) if scorable[rows].all() else scorable[rows].numpy()
    x, future = examples[rows][kept].split([window, horizon], dim=1)
    pieces = zip(future[..., 0].split(10_000), x.split(10_000), strict=True)
    y = torch.cat([spec.outputs_for(*piece) for piece in pieces])
    return Split(x, y), frame.index.to_numpy()[window:][rows][kept]


def _only_target(table: "Table", taken: list[str]) -> str:
    from dlzoo.data.readers.roles import is_numeric

    used = {part.casefold() for name in taken for part in (name, *name.split("+"))}
    numeric = [c for c in table.names if c.casefold() not in used and is_numeric(table, c)]
    if len(numeric) != 1:
        raise DlzooError(
            f"Name the column to forecast with dataset.target=COLUMN. "
            f"{table.source} has: {', '.join(table.names)}."
        )
    return numeric[0]


def _describe(frame: "DataFrame", date: str | None) -> None:
    order = (
        f"in order of {date}, {frame.index[0]} to {frame.index[-1]}" if date else "as they stand"
    )
    log.info(
        f"Forecasting {frame.columns[0]} from {len(frame):,} rows {order.replace(' 00:00:00', '')}"
    )
    for name, count in frame.isna().sum().items():
        if count:
            log.info(f"{name} lacks {count:,} values: each takes the one before, and is not scored")


def _fitted(training: np.ndarray, window: int, horizon: int) -> SeriesSpec:
    spreads = np.where(training.std(axis=0) > 0, training.std(axis=0), 1)
    steps = np.diff(training / spreads, axis=0).std(axis=0)
    early, _, late = np.array_split(training / spreads, 3)
    # A trend moves the mean; a random walk's steps are small beside the range that it covers.
    steady = np.flatnonzero((abs(late.mean(axis=0) - early.mean(axis=0)) < 0.5) & (steps > 0.2))
    return SeriesSpec(
        (window, training.shape[1] + len(steady)),
        "gaussian",
        values=horizon,
        centres=training.mean(axis=0).tolist(),
        spreads=spreads.tolist(),
        least_units=np.maximum(0.1 * steps, 1e-4).tolist(),
        steady=steady.tolist(),
    )
