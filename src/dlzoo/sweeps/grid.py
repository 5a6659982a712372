"""A job for every combination of the values that were given."""

import logging
import shlex
from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache, partial
from itertools import count
from pathlib import Path
from typing import Any

from dlzoo.config import schema
from dlzoo.config.compose import Resume, compose, read_request
from dlzoo.config.overrides import PATH_KEYS, grid
from dlzoo.config.paths import short
from dlzoo.config.targets import refuse_foreign_code
from dlzoo.errors import DlzooError
from dlzoo.runs.folder import read_json, reading
from dlzoo.sweeps import report
from dlzoo.sweeps.folder import SweepFolder
from dlzoo.sweeps.jobs import run_job
from dlzoo.sweeps.launching import Launcher, WorkerDied
from dlzoo.sweeps.workers import Task

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Job:
    """Its words, and their config; or else why they have none."""

    words: list[str]
    config: schema.Config | None
    refusal: str = ""

    @classmethod
    def stored(cls, entry: dict[str, Any]) -> "Job":
        config = entry["config"] and schema.check(entry["config"])
        return cls(entry["words"], config, entry["refusal"])

    def configure(self, changes: dict[str, str]) -> schema.Config:
        if self.config is None:
            raise DlzooError(self.refusal)
        return self.config.moved(changes)

    def as_dict(self) -> dict[str, Any]:
        return vars(self) | {"config": self.config and self.config.as_dict()}

    @property
    def identity(self) -> str:
        if self.config is None:
            return repr(sorted(self.words))
        settings = sorted(self.config.flat().items())
        return repr([(k, Path(v).resolve() if v and k in PATH_KEYS else v) for k, v in settings])


def start(words: Sequence[str], config_dir: str | None) -> None:
    """Jobs that the folder has already keep their numbers, and new ones are added."""
    launcher, words = Launcher.taken_from(words)
    jobs = _checked_jobs(words, config_dir)
    output_dir = next(job.config.output_dir for job in jobs if job.config)
    sweep = SweepFolder.made(output_dir, "sweep")
    with sweep.lock("plan"):
        known = {job.identity: job for job in _stored_jobs(sweep)}
        for number, _ in enumerate({job.identity for job in jobs} - set(known), len(known)):
            sweep.job(number).require_unused()
        known |= {job.identity: job for job in jobs}
        sweep.write_plan("grid", jobs=[job.as_dict() for job in known.values()])
    numbers = dict(zip(known, count()))
    _run(sweep, {numbers[job.identity]: job for job in jobs}, {}, launcher)


def resume(words: Sequence[str], trust: bool) -> None:
    launcher, words = Launcher.taken_from(words)
    request = read_request(words, None)
    assert isinstance(request, Resume)
    jobs = dict(enumerate(_stored_jobs(sweep := SweepFolder(request.folder))))
    files = {job.config.flat().get("dataset.path") for job in jobs.values() if job.config}
    if len(files) > 1 and "dataset.path" in request.changes:
        raise DlzooError(
            "This sweep reads several files. Put them back, or resume its runs singly."
        )
    for config in filter(None, (job.config for job in jobs.values())):
        config.moved(request.changes)  # which refuses a path for data that has none
        if not trust:
            refuse_foreign_code(config)
    _run(sweep, jobs, request.changes, launcher)


def _checked_jobs(words: Sequence[str], config_dir: str | None) -> list[Job]:
    """A value that no job can take is a mistake, and stops all. An unlucky pairing stops itself."""
    jobs, combinations = [], grid(words)
    if len(combinations) > 30:
        log.info(f"Checking the settings of {len(combinations):,} jobs")
    for combination in combinations:
        try:
            jobs.append(Job(combination, compose(combination, config_dir)))
        except DlzooError as error:
            jobs.append(Job(combination, None, str(error)))
    if (
        len({tuple(getattr(job.config, k) for k in schema.PLACES) for job in jobs if job.config})
        > 1
    ):
        raise DlzooError(
            "A sweep has one device, data_dir and output_dir. For GPUs, add workers=N."
        )
    taken = {word for job in jobs if job.config for word in job.words}
    for job in jobs:
        if job.config is None and not (taken and taken.issuperset(job.words)):
            raise DlzooError(job.refusal)
    return jobs


def _stored_jobs(sweep: SweepFolder) -> list[Job]:
    stored = sweep.read_plan("grid").get("jobs", [])
    with reading(sweep.plan, "or choose another output_dir"):
        return list(map(Job.stored, stored))


def _run(
    sweep: SweepFolder, jobs: dict[int, Job], changes: dict[str, str], launcher: Launcher
) -> None:
    # Divergence would only come again. A failure may have been the machine's, so it is tried anew.
    waiting = [n for n in jobs if sweep.job(n).state not in ("finished", "diverged")]
    log.info(f"{len(jobs)} jobs in {short(sweep.path)}, of which {len(waiting)} are still to run")
    for number in waiting:
        sweep.job(number).ending.unlink(missing_ok=True)
    common = set.intersection(*(set(job.words) for job in jobs.values()))
    try:
        _launch(sweep, partial(_work, sweep, changes, common), waiting, launcher)
    except (KeyboardInterrupt, SystemExit):
        go_on = shlex.quote(f"resume={short(sweep.path)}")
        log.info(f"The sweep has stopped. To continue it: python -m dlzoo.train {go_on}")
        raise
    if any(sweep.job(number).state == "finished" for number in jobs):
        report.publish(sweep.path)
    if lost := [folder for folder in map(sweep.job, jobs) if folder.state != "finished"]:
        states = " or ".join(sorted({folder.state for folder in lost}))
        lines = [f"{short(folder.ending)}  {folder.reason}" for folder in lost]
        raise DlzooError("\n  ".join([f"{len(lost)} of {len(jobs)} jobs {states}:", *lines]))


def _launch(sweep: SweepFolder, work: Task, numbers: list[int], by: Launcher) -> None:
    """One death takes other workers with it, so each job that had begun is then tried alone."""
    while numbers := [number for number in numbers if sweep.job(number).state == "unfinished"]:
        try:
            by.run(work, numbers, sweep)
        except WorkerDied as death:
            if len(numbers) == 1:
                sweep.job(numbers[0]).record(death, _job(sweep, numbers[0]).words)
                continue
            log.info("A worker has died. Its job goes on from the last checkpoint.")
            for suspect in [n for n in numbers if sweep.job(n).path.exists()] or numbers[:1]:
                _launch(sweep, work, [suspect], by)


def _work(sweep: SweepFolder, changes: dict[str, str], common: set[str], number: int) -> None:
    job = _job(sweep, number)
    varied = " ".join(word for word in job.words if word not in common)
    with sweep.lock(number):  # a worker from an earlier launch may still be at it
        if sweep.job(number).state == "unfinished":
            sweep.job(number).path.mkdir(exist_ok=True)
            log.info(f"\nJob {number}: {varied}")
            folder = run_job(sweep, number, job.words, partial(job.configure, changes))
            print(f"Job {number} {report.outcome(folder)}  ({varied})", flush=True)


def _job(sweep: SweepFolder, number: int) -> Job:
    return Job.stored(_entries(sweep.plan, sweep.plan.stat().st_mtime_ns)[number])


@lru_cache(maxsize=1)
def _entries(plan: Path, version: int) -> list[dict[str, Any]]:
    """Read once by each worker, rather than sent with every task."""
    return read_json(plan)["jobs"]
