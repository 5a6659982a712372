"""What the commands write."""

from pathlib import Path
from typing import Any, BinaryIO

import numpy as np
import torch

from dlzoo.data.arrays import read_rows, write_rows
from dlzoo.data.forecasting import SeriesSpec
from dlzoo.data.spec import Spec
from dlzoo.data.tokens import TextSpec
from dlzoo.errors import DlzooError
from dlzoo.runs.run import Run
from dlzoo.runtime.files import atomic_write, write_bytes

GIF_FRAMES = 50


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


def write_sample(run: Run, how: dict[str, Any], source: str | None, target: Path | None) -> None:
    run.require("sample")
    spec, suffix = run.spec, target and target.suffix.lower()
    is_text = isinstance(spec, TextSpec)
    pictures = [".png", ".gif"] if spec.is_image else [".png"] * spec.stepwise
    suffixes = [".txt"] if is_text else [*pictures, ".npy", ".csv"]
    if suffix not in suffixes and (target or not is_text):
        raise DlzooError(f"For this run, give an output=FILE that ends in {' or '.join(suffixes)}.")
    given = read_rows(Path(source), gaps=True) if source else None
    sample = run.sample(**how, given=given, frames=GIF_FRAMES if suffix == ".gif" else None)
    if target is None:
        print(sample)
        return
    target.parent.mkdir(parents=True, exist_ok=True)
    if is_text:
        write_bytes(target, sample.encode())
    elif suffix in pictures:
        with atomic_write(target) as file:
            _draw(sample, spec, file, animated=suffix == ".gif")
    else:
        write_rows(target, sample.reshape(len(sample), -1) if suffix == ".csv" else sample, "value")
    print(f"Wrote {target}")


def _draw(sample: np.ndarray, spec: Spec, file: BinaryIO, animated: bool) -> None:
    from dlzoo.runs.figures import samples, sequences  # matplotlib is slow to import

    if spec.stepwise:
        sequences.piano_roll(torch.from_numpy(sample)).savefig(file, format="png")
    elif animated:
        first, *rest = (samples.picture(images, spec) for images in sample)
        first.save(file, "gif", save_all=True, append_images=rest, duration=120, loop=0)
    else:
        samples.picture(sample, spec).save(file, "png")
