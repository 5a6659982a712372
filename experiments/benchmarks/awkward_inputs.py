"""CPU time and peak memory for awkward inputs, beside the same amount of ordinary input.

python experiments/benchmarks/awkward_inputs.py [CASE ...]

Each measurement has a process of its own. Memory is the growth of its peak, as Linux reports it.
"""

import logging
import os
import re
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path

import numpy as np
import openpyxl
import pandas as pd

import dlzoo
from dlzoo.config.compose import compose
from dlzoo.runs.loading import build_data

Job = Callable[[], object]
TEXT_RUN = Path(__file__).resolve().parents[2] / "tests/fixtures/format_1/lstm"
rng = np.random.default_rng(0)


def reading(path: str, *settings: str) -> Job:
    config = compose(["model=autoencoder", "dataset=table", f"dataset.path={path}", *settings])
    return lambda: build_data(config)


def numbers(rows: int, columns: int) -> pd.DataFrame:
    return pd.DataFrame(rng.normal(size=(rows, columns)).round(4)).add_prefix("gene")


def long_line(awkward: bool, scale: int) -> Job:
    """Predict from 999 short lines and one of 19,000 characters; or 1,000 lines of 24."""
    lengths = [5] * 999 * scale + [19_000 * scale] if awkward else [24] * 1000 * scale
    run, lines = dlzoo.load(TEXT_RUN), [("to be " * length)[:length] for length in lengths]
    return lambda: run.predict(lines)


def wide_table(awkward: bool, scale: int) -> Job:
    """Read a CSV of 60 x 2,000; or of 6,000 x 20."""
    frame = numbers(60, 2000 * scale) if awkward else numbers(6000 * scale, 20)
    frame.to_csv("x.csv", index=False)
    return reading("x.csv")


def against_pandas(awkward: bool, scale: int) -> Job:
    """Read a CSV of 60 x 2,000; or let pandas read the same file."""
    job = wide_table(True, scale)
    return job if awkward else lambda: pd.read_csv("x.csv")


def long_label(awkward: bool, scale: int) -> Job:
    """Read 20,000 rows and label them, with one label of 10,000 characters; or without."""
    labels = rng.choice(["yes", "no"], 20_000 * scale).astype(object)
    labels[7] = "x" * 10_000 if awkward else "x"
    numbers(len(labels), 4).assign(y=labels).to_csv("x.csv", index=False)
    read = reading("x.csv", "dataset.target=y")

    def job() -> object:
        spec = read().spec
        stored = spec.store("x.csv")
        return spec.answers(stored[:, :3], stored)

    return job


def far_cell(awkward: bool, scale: int) -> Job:
    """Read a workbook of 2,000 rows, with a space in the last row's column XFD; or without."""
    book = openpyxl.Workbook()
    for row in [list("abcd"), *numbers(2000 * scale - 1, 4).to_numpy().tolist()]:
        book.active.append(row)
    if awkward:
        book.active[f"XFD{2000 * scale}"] = " "
    book.save("x.xlsx")
    return reading("x.xlsx")


CASES = {c.__name__: c for c in (long_line, wide_table, against_pandas, long_label, far_cell)}


def megabytes(key: str) -> float:
    return int(re.findall(rf"{key}:\s*(\d+)", Path("/proc/self/status").read_text())[0]) / 1024


def measure(case: str, awkward: bool, scale: int) -> None:
    logging.disable()
    with tempfile.TemporaryDirectory() as folder:
        os.chdir(folder)
        numbers(20, 2).to_csv("small.csv"), reading("small.csv")()  # which imports the readers
        job = CASES[case](awkward, scale)
        Path("/proc/self/clear_refs").write_text("5")  # forget the peak so far
        before, start = megabytes("VmRSS"), time.process_time()
        job()
        print(f"{time.process_time() - start:.2f} s, {megabytes('VmHWM') - before:.0f} MB", end="")


def main() -> None:
    print("| Case | Size | Awkward | Ordinary |\n| --- | --- | --- | --- |")
    for case in sys.argv[1:] or CASES:
        for scale in (1, 10):
            commands = ([sys.executable, __file__, "--one", case, k, str(scale)] for k in "10")
            found = [subprocess.check_output(command, text=True) for command in commands]
            print(f"| {case} | {scale}x | {' | '.join(found)} |", flush=True)


if __name__ == "__main__":
    if sys.argv[1:2] == ["--one"]:
        measure(sys.argv[2], sys.argv[3] == "1", int(sys.argv[4]))
    else:
        main()
