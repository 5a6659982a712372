"""What the commands write."""

from pathlib import Path
from typing import Any

import numpy as np
import torch

from dlzoo.data.arrays import write_rows
from dlzoo.data.forecasting import SeriesSpec
from dlzoo.errors import DlzooError
from dlzoo.runs.run import Run
from dlzoo.runtime.files import atomic_write, write_bytes


def write_answers(run: Run, command: str, source: Path, target: Path) -> None:
    """`run.predict` or `run.encode` of a file. A forecast's rows are dated, if the file's are."""
    examples: Any = run.spec.read(source)
    rows, labels = getattr(run, command)(examples), {}
    is_forecast = isinstance(run.spec, SeriesSpec) and command == "predict"
    if is_forecast and (date := getattr(getattr(examples, "index", None), "name", None)):
        from dlzoo.data.dates import following

        labels = {date: following(examples.index.to_series(), len(rows))}
    write_rows(target, rows, "prediction" if command == "predict" else "code", labels)
    print(f"Wrote {len(rows):,} row{'s' * (len(rows) != 1)} to {target}")


def write_sample(sample: str | np.ndarray, target: Path | None) -> None:
    if isinstance(sample, str) and target is None:
        print(sample)
        return
    suffixes = [".txt"] if isinstance(sample, str) else [".png", ".npy"]
    if target is None or target.suffix.lower() not in suffixes:
        raise DlzooError(f"For this run, give an output=FILE that ends in {' or '.join(suffixes)}.")
    target.parent.mkdir(parents=True, exist_ok=True)
    if isinstance(sample, str):
        write_bytes(target, sample.encode())
    elif target.suffix.lower() == ".npy":
        write_rows(target, sample, "")
    else:
        from dlzoo.runs.figures.sequences import piano_roll

        with atomic_write(target) as file:
            piano_roll(torch.from_numpy(sample)).savefig(file, format="png")
    print(f"Wrote {target}")
