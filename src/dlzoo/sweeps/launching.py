"""Where a sweep's tasks run: in this process, or through one of Hydra's launchers."""

import logging
import os
import shutil
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, replace
from functools import partial
from importlib.util import find_spec
from pathlib import Path
from subprocess import CalledProcessError
from tempfile import TemporaryDirectory
from typing import Any
from unittest.mock import patch

import hydra
from hydra._internal.callbacks import Callbacks
from hydra.core.global_hydra import GlobalHydra
from hydra.core.plugins import Plugins
from hydra.errors import HydraException
from hydra.types import HydraContext
from omegaconf import DictConfig

from dlzoo.config.merging import own_hydra
from dlzoo.config.overrides import quoted, split, take_numbers
from dlzoo.config.paths import escaped
from dlzoo.errors import DlzooError, unknown
from dlzoo.runs.signals import StopRequest
from dlzoo.sweeps import jobs
from dlzoo.sweeps.folder import SweepFolder
from dlzoo.sweeps.workers import VISIBLE_GPUS, Task, WorkerPool, in_worker, under_joblib

LAUNCHERS = ("basic", "joblib", "submitit_local", "submitit_slurm")
log = logging.getLogger(__name__)


class WorkerDied(Exception):
    """It was killed, or it crashed, so it could record nothing."""


@dataclass(frozen=True)
class Launcher:
    """One of `LAUNCHERS`.

    Attributes:
        workers: how many work at once; None leaves that to the launcher.
        settings: overrides of `hydra.launcher`.
        wants_gpus: false under device=cpu.
    """

    name: str
    workers: int | None
    settings: list[str]
    wants_gpus: bool = True

    @classmethod
    def taken_from(cls, words: Sequence[str]) -> tuple["Launcher", list[str]]:
        """The launcher that some of the words ask for, and the other words."""
        if "TORCHELASTIC_RUN_ID" in os.environ:
            raise DlzooError(
                "torchrun is for one run. For a sweep, leave it out and add workers=N."
            )
        chosen: dict[str, str] = {}
        settings: list[str] = []
        rest: list[str] = []
        for word in words:
            key, value = split(word)
            if key in ("hydra/launcher", "workers", "hydra.launcher.n_jobs"):
                chosen["name" if "/" in key else "workers"] = value
            else:
                (settings if key.startswith("hydra.launcher.") else rest).append(word)
        workers = take_numbers(chosen, {"workers": int}).get("workers")
        if workers is not None and workers < 1 and workers != -1:
            raise DlzooError(f"workers should be 1 or more, or -1 for all cores, not {workers}.")
        name = chosen.get("name", "basic" if workers in (None, 1) else "joblib")
        launcher = cls(name, None if workers == -1 else workers, settings)
        launcher._check()
        return launcher, rest

    def for_device(self, device: str) -> "Launcher":
        keys = [split(word)[0] for word in self.settings]
        asks_for_gpus = any("gpus" in key or "gres" in key for key in keys)
        if self.name == "submitit_slurm" and device == "auto" and not asks_for_gpus:
            log.warning(
                "Slurm is asked for no GPU, so expect the jobs to train on CPUs. "
                "Add hydra.launcher.gpus_per_node=1, or device=cpu if you mean that."
            )
        return replace(self, wants_gpus=device != "cpu")

    def at_once(self, tasks: int) -> int:
        if self.name == "basic":
            return 1
        if self.name == "joblib" and not self.workers:
            return min(tasks, (_gpus() if self.wants_gpus else 0) or _cores())
        return min(tasks, self.workers or tasks)

    def run(self, task: Task, numbers: list[int], sweep: SweepFolder) -> None:
        """Raises `WorkerDied` if a task's process ends before the task does."""
        if self.name == "basic":
            try:
                for number in numbers:
                    task(number)
            finally:
                jobs.loaded.clear()
            return
        count = self.at_once(len(numbers))
        with ExitStack() as stack:
            folder = Path(stack.enter_context(TemporaryDirectory()))
            pool = WorkerPool(folder, os.getpid(), self.wants_gpus, os.environ.get(VISIBLE_GPUS))
            work = partial(in_worker, task, None)
            if self.name != "submitit_slurm":  # which shares out the cores and GPUs itself
                threads = os.environ.get("OMP_NUM_THREADS") or str(max(1, _cores() // count))
                stack.enter_context(patch.dict(os.environ, OMP_NUM_THREADS=threads))
                work = partial(in_worker, task, pool)
            if self.name == "joblib":
                stack.enter_context(StopRequest(on_signal=pool.dismiss))
                work = partial(under_joblib, task, pool)
            launcher = stack.enter_context(self._hydras(work, sweep.launcher, count))
            # Submitit's local mode starts all that it is given, and joblib has two workers or more.
            limited = self.name == "submitit_local" or (self.name == "joblib" and count == 1)
            size = count if limited else len(numbers)
            for first in range(0, len(numbers), size):
                self._launch(launcher, numbers[first : first + size])

    def _launch(self, launcher: Any, numbers: list[int]) -> None:
        if self.name == "joblib":
            from joblib.externals.loky.process_executor import BrokenProcessPool as Death
        else:
            from submitit.core.utils import UncompletedJobError as Death  # type: ignore[assignment]
        try:
            results = launcher.launch([[f"+number={n}"] for n in numbers], initial_job_idx=0)
        except Death as error:
            if isinstance(error.__cause__, CalledProcessError):
                raise DlzooError(f"Slurm refuses the jobs: {error}") from None
            raise WorkerDied("Its process was killed, or crashed.") from error
        for result in results:
            _ = result.return_value  # raises what the task did

    @contextmanager
    def _hydras(self, work: Callable[[DictConfig], None], folder: Path, workers: int) -> Iterator:
        """Hydra's launcher. Its jobs' configs hold only a number, so no path meets its grammar."""
        place = quoted(escaped(str(folder)))
        words = [f"hydra/launcher={self.name}", f"hydra.sweep.dir={place}", "hydra.sweep.subdir=."]
        words += ["hydra.output_subdir=null", "hydra/job_logging=none", "hydra/hydra_logging=none"]
        if self.name == "joblib":  # with 1 it would work in this process, and die with a job
            words += [f"hydra.launcher.n_jobs={max(workers, 2)}", "hydra.launcher.batch_size=1"]
        elif self.name == "submitit_slurm":
            words += [f"hydra.launcher.array_parallelism={workers}"]
            words += ["hydra.launcher.max_num_timeout=20"]  # a job goes on from its checkpoint
        else:
            words += ["hydra.launcher.timeout_min=1000000"]
        with own_hydra(), hydra.initialize(None, job_name="dlzoo", version_base="1.3"):
            try:
                config = hydra.compose(None, words + self.settings, return_hydra_config=True)
            except HydraException as error:
                reason = str(error).partition("\n")[0]
                raise DlzooError(
                    f"hydra/launcher={self.name} refuses its settings: {reason}"
                ) from None
            loader = GlobalHydra.instance().config_loader()
            context = HydraContext(config_loader=loader, callbacks=Callbacks(config))
            yield Plugins.instance().instantiate_launcher(context, work, config)

    def _check(self) -> None:
        if self.name not in LAUNCHERS:
            raise unknown("launcher", self.name, LAUNCHERS)
        if self.name == "basic":
            if self.settings or (self.workers or 1) > 1:
                raise DlzooError("Those settings need a launcher, such as hydra/launcher=joblib.")
            return
        if self.name != "joblib" and not find_spec("submitit"):
            raise DlzooError(
                'That launcher needs more libraries. Install them: pip install ".[slurm]"'
            )
        if self.name == "submitit_slurm" and not shutil.which("srun"):
            raise DlzooError("This machine has no Slurm. Use workers=N, or submitit_local.")
        with self._hydras(print, Path(), workers=1):  # which refuses wrong settings
            pass


def _cores() -> int:
    from joblib import cpu_count

    return cpu_count(only_physical_cores=True)


def _gpus() -> int:
    from dlzoo.runtime.device import working_gpus  # which imports torch

    return len(working_gpus())
