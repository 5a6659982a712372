"""Life in a worker's process: its GPU, its silence, and its end when the sweep's has come."""

import os
import signal
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from functools import cache
from itertools import cycle
from pathlib import Path

import psutil
from filelock import FileLock, Timeout
from omegaconf import DictConfig

from dlzoo.reporting import console
from dlzoo.runtime.allocation import own_this_process
from dlzoo.sweeps import jobs

VISIBLE_GPUS = "CUDA_VISIBLE_DEVICES"
Task = Callable[[int], None]


@dataclass(frozen=True)
class WorkerPool:
    """The workers on the launching machine.

    Attributes:
        folder: theirs for one launch.
        launcher: the process that started them.
        wants_gpus: false under device=cpu.
        visible_gpus: the launcher's CUDA_VISIBLE_DEVICES.
    """

    folder: Path
    launcher: int
    wants_gpus: bool
    visible_gpus: str | None

    def dismiss(self) -> None:
        (self.folder / "dismissed").touch()

    @property
    def orphaned(self) -> bool:
        with suppress(psutil.NoSuchProcess):
            return psutil.Process(self.launcher).status() == psutil.STATUS_ZOMBIE
        return True

    @property
    def dismissed(self) -> bool:
        return (self.folder / "dismissed").exists() or self.orphaned


def in_worker(task: Task, pool: WorkerPool | None, config: DictConfig) -> None:
    """Without a pool, it is on a cluster, which has given it its GPU."""
    own_this_process()
    if pool is not None:
        join(pool)
    with console.keeping_to_files():  # or the workers' lines would be mixed up
        task(config.number)


def under_joblib(task: Task, pool: WorkerPool, config: DictConfig) -> None:
    """A stop is not passed up, since joblib would kill the other workers before they had saved."""
    try:
        if not pool.dismissed:
            with _stopping_when_dismissed(pool):
                in_worker(task, pool, config)
    except KeyboardInterrupt:
        pass
    if pool.orphaned:
        os._exit(1)


@contextmanager
def _stopping_when_dismissed(pool: WorkerPool) -> Iterator[None]:
    def watch() -> None:
        while not done.wait(0.5):
            if pool.dismissed:
                return signal.raise_signal(signal.SIGTERM)

    done, stops = threading.Event(), (signal.SIGINT, signal.SIGTERM)
    before = {number: signal.signal(number, signal.default_int_handler) for number in stops}
    (watcher := threading.Thread(target=watch, daemon=True)).start()
    try:
        yield
    finally:
        done.set()
        watcher.join()
        for number, handler in before.items():
            signal.signal(number, handler)


@cache
def join(pool: WorkerPool) -> FileLock | None:
    """Once in each worker, which keeps the lock on its GPU for as long as it lives."""
    jobs.loaded.clear()  # joblib keeps its workers from one launch to the next
    if not pool.wants_gpus:
        return None
    if os.environ.get(VISIBLE_GPUS) == "":  # submitit hides all that it was not asked for
        del os.environ[VISIBLE_GPUS]
        if pool.visible_gpus is not None:
            os.environ[VISIBLE_GPUS] = pool.visible_gpus
    return take_gpu(pool.folder)


def take_gpu(places: Path) -> FileLock | None:
    """Take the first free place, and that place's GPU."""
    import torch

    from dlzoo.runtime.device import working_gpus

    for place, gpu in enumerate(cycle(working_gpus())):
        with suppress(Timeout):
            (lock := FileLock(places / str(place))).acquire(timeout=0)
            torch.cuda.set_device(gpu)
            return lock
    return None
