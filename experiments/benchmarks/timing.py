"""How the benchmarks measure: contenders in turn, after a warm-up, by the median."""

import gzip
import os
import platform
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path

import torch

from dlzoo.config.compose import compose
from dlzoo.data.download import data_folder
from dlzoo.data.splits import Data
from dlzoo.reporting import console
from dlzoo.runs import building, loading
from dlzoo.runs.folder import RunFolder
from dlzoo.runs.recorder import Recorder
from dlzoo.runtime.device import has_bfloat16
from dlzoo.training.loop import Training

REST = 0.2  # seconds, in which the threads of the last contender's libraries stop spinning


def announce(device: torch.device | None = None) -> None:
    if any(name in os.environ for name in ("OPENBLAS_CORETYPE", "OPENBLAS_L2_SIZE")):
        sys.exit("Unset OPENBLAS_CORETYPE and OPENBLAS_L2_SIZE: they handicap NumPy.")
    info = Path("/proc/cpuinfo")
    lines = info.read_text().splitlines() if info.exists() else []
    cpu = next((x.split(": ")[1] for x in lines if x.startswith("model name")), platform.machine())
    bfloat16 = "with" if has_bfloat16(torch.device("cpu")) else "without"
    print(
        f"{cpu} {bfloat16} bfloat16, {torch.get_num_threads()} threads, torch {torch.__version__}\n"
    )
    if device is not None and device.type == "cuda":
        print(f"{torch.cuda.get_device_name(device)}\n")
    console.log.setLevel("WARNING")


def race(
    contenders: dict[str, Callable[[], float]], rounds: int, warm_up: bool = True
) -> dict[str, float]:
    """The median of the seconds that each contender reports."""

    def after_a_rest(run: Callable[[], float]) -> float:
        time.sleep(REST)
        return run()

    turns = range(warm_up + rounds)
    seconds = [{name: after_a_rest(run) for name, run in contenders.items()} for _ in turns][
        warm_up:
    ]
    return {name: statistics.median(row[name] for row in seconds) for name in contenders}


def timed(work: Callable[[], object]) -> float:
    began = time.perf_counter()
    work()
    if torch.cuda.is_initialized():
        torch.cuda.synchronize()
    return time.perf_counter() - began


def command(folder: str | Path, *words: str) -> tuple[float, int]:
    """The seconds and the peak bytes of a process that runs in this folder."""
    began = time.perf_counter()
    process = subprocess.Popen(words, cwd=folder, stdout=subprocess.DEVNULL)
    _, status, usage = os.wait4(process.pid, 0)
    if status:
        sys.exit(f"{' '.join(map(str, words))} failed")
    return time.perf_counter() - began, usage.ru_maxrss * 1024


def unpack_mnist(root: str) -> None:
    """As torchvision wants it."""
    (raw := Path(root, "MNIST/raw")).mkdir(parents=True)
    for file in (data_folder(None) / "mnist").glob("*.gz"):
        (raw / file.stem).write_bytes(gzip.decompress(file.read_bytes()))


def load(*settings: str) -> Data:
    return loading.build_data(compose(["model=rbm", *settings]))


def dlzoo_epochs(data: Data, *settings: str) -> tuple[float, Training]:
    """The seconds that the real loop takes, with its scoring, TensorBoard and checkpoints."""
    config = compose([f"device={data.train.x.device}", *settings])
    training = building.build_training(config, data)
    with (
        tempfile.TemporaryDirectory() as path,
        Recorder(RunFolder(path), config, training, 0) as recorder,
    ):
        seconds = timed(lambda: training.run(recorder))
    return seconds, training


def print_row(*cells: object) -> None:
    print("| " + " | ".join(map(str, cells)) + " |", flush=True)


def print_header(*cells: str) -> None:
    print_row(*cells)
    print_row(*["---"] * len(cells))
