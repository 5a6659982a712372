"""Life in a worker's process: its GPU, its silence, and its end when the sweep's has come."""

import os
import signal
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from functools import cache
from itertools import count
from pathlib import Path

import psutil
from filelock import FileLock, Timeout
from omegaconf import DictConfig

from dlzoo.runs import console
from dlzoo.runtime.garbage import collect_seldom
from dlzoo.sweeps import jobs

Task = Callable[[int], None]


@dataclass(frozen=True)
class WorkerPool:
    """The workers on the launching machine.

    Attributes:
        folder: theirs for one launch.
        launcher: the process that started them.
    """

    folder: Path
    launcher: int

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
    collect_seldom()
    if pool is not None:
        take_gpu(pool.folder)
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
def take_gpu(places: Path) -> FileLock | None:
    """Each worker holds the first free place for as long as it lives, and that place's GPU."""
    import torch

    jobs.loaded.clear()  # joblib keeps its workers from one launch to the next
    for place in count() if (gpus := torch.cuda.device_count()) else ():
        with suppress(Timeout):
            (lock := FileLock(places / str(place))).acquire(timeout=0)
            torch.cuda.set_device(place % gpus)
            return lock
    return None
