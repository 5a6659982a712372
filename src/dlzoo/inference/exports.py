"""What the commands write."""

from pathlib import Path
from typing import Any, BinaryIO

import numpy as np
import torch

from dlzoo.data.readers.fasta import as_fasta
from dlzoo.data.specs.forecasting import SeriesSpec
from dlzoo.data.specs.spec import Spec
from dlzoo.data.specs.tokens import TextSpec
from dlzoo.errors import DlzooError
from dlzoo.reporting.writers import Columns, numbered, write_csv, write_npy
from dlzoo.runs.run import Run
from dlzoo.runtime.files import atomic_write, write_bytes

GIF_FRAMES = 50


def write_answers(run: Run, command: str, source: Path, target: Path, **how: str) -> None:
    """`predict` or `encode` a file, a block at a time. An autoencoder or RBM predicts anomaly."""
    method = "anomaly" if command == "predict" and "anomaly" in run.abilities else command
    run.require(method)
    spec = run.spec.for_anomalies() if method == "anomaly" else run.spec
    blocks = spec.blocks(source, **how)
    if target.suffix.lower() == ".npy":
        answers = (getattr(run, method)(examples) for _, examples in blocks)
        if method == "predict" and spec.classes and spec.labels.dtype == object:
            raise DlzooError("This run's labels are too long for an .npy. Write a .csv.")
        rows = write_npy(target, answers)
    else:
        rows = write_csv(target, (_columns(run, method, *block) for block in blocks))
    print(f"Wrote {rows:,} {'row' if rows == 1 else 'rows'} to {target}")


def _columns(run: Run, method: str, carried: dict[str, list[str]], examples: Any) -> Columns:
    answers: Columns = {}
    by_heading = (
        {"code": run.encode(examples)} if method == "encode" else run.task.columns(run, examples)
    )
    for heading, values in by_heading.items():
        if heading == "prediction" and (names := run.spec.value_names):
            answers |= {f"{heading}_{name}": values[:, n] for n, name in enumerate(names)}
        else:
            answers |= numbered(heading, values)
    if method == "encode" and isinstance(run.spec, SeriesSpec):  # one code for each series
        group, steps = getattr(run.spec, "group", None), getattr(run.spec, "horizon", 1)
        carried = {group: carried[group][::steps]} if group else {}
    return {f"{name}_in" if name in answers else name: carried[name] for name in carried} | answers


def write_sample(run: Run, how: dict[str, Any], source: str | None, target: Path | None) -> None:
    run.require("sample")
    spec, suffix = run.spec, target and target.suffix.lower()
    is_text = isinstance(spec, TextSpec)
    pictures = [".png"] if spec.stepwise else []
    if spec.is_image:
        pictures = [".png", ".gif"]
    suffixes = [".txt"] if is_text else [*pictures, ".npy", ".csv"]
    if spec.site_letters:
        suffixes = [".fasta", ".fa", ".npy"]
    if suffix not in suffixes and (target or not is_text):
        raise DlzooError(f"For this run, give an output=FILE that ends in {' or '.join(suffixes)}.")
    sample = run.sample(**how, given=source, frames=GIF_FRAMES if suffix == ".gif" else None)
    if target is None:
        print(sample)
        return
    target.parent.mkdir(parents=True, exist_ok=True)
    if is_text:
        write_bytes(target, sample.encode())
    elif suffix in pictures:
        with atomic_write(target) as file:
            _draw(sample, spec, file, animated=suffix == ".gif")
    elif suffix == ".npy":
        write_npy(target, [sample])
    elif spec.site_letters:
        write_bytes(target, as_fasta((f"sample_{n + 1}" for n in range(len(sample))), sample))
    elif spec.named:
        write_csv(target, [dict(zip(spec.columns, sample.T, strict=True))])
    else:
        write_csv(target, [numbered("value", sample)])
    print(f"Wrote {target}")


def _draw(sample: np.ndarray, spec: Spec, file: BinaryIO, animated: bool) -> None:
    from dlzoo.figures import samples, sequences  # matplotlib is slow to import

    if spec.stepwise:
        sequences.piano_roll(torch.from_numpy(sample)).savefig(file, format="png")
    elif animated:
        first, *rest = (samples.picture(images, spec) for images in sample)
        first.save(file, "gif", save_all=True, append_images=rest, duration=120, loop=0)
    else:
        samples.picture(sample, spec).save(file, "png")
