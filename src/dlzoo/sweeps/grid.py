"""A job for every combination of the values that were given."""

import logging
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, fields
from functools import cached_property, lru_cache, partial
from itertools import count
from pathlib import Path
from typing import Any

from dlzoo.config import schema
from dlzoo.config.compose import Composer, read_resume
from dlzoo.config.overrides import PATH_KEYS, grid
from dlzoo.config.paths import for_shell, short
from dlzoo.config.sameness import essentials
from dlzoo.config.targets import refuse_foreign_code
from dlzoo.errors import DlzooError
from dlzoo.runs.folder import read_json, reading
from dlzoo.sweeps import report
from dlzoo.sweeps.folder import SweepFolder, require_one_place
from dlzoo.sweeps.inputs import require_unchanged_data, require_unchanged_weights
from dlzoo.sweeps.jobs import loaded, run_job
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
        entry = {field.name: getattr(self, field.name) for field in fields(self)}
        return entry | {"config": self.config and self.config.as_dict()}

    @cached_property
    def identity(self) -> str:
        if self.config is None:
            return repr(sorted(self.words))
        settings = sorted(essentials(self.config.flat()).items())
        return repr([(k, Path(v).resolve() if v and k in PATH_KEYS else v) for k, v in settings])


def start(words: Sequence[str], composer: Composer) -> None:
    """Jobs that the folder has already keep their numbers, and new ones are added."""
    launcher, words = Launcher.taken_from(words)
    jobs = _checked_jobs(words, composer)
    output_dir = next(job.config.output_dir for job in jobs if job.config)
    sweep = SweepFolder.made(output_dir, "sweep")
    with sweep.lock("plan"):
        stored = _stored_jobs(sweep)
        _require_same_inputs(sweep, stored, jobs, {})
        known = {job.identity: job for job in stored}
        for number, _ in enumerate({job.identity for job in jobs} - set(known), len(known)):
            sweep.job(number).require_unused()
        known |= {job.identity: job for job in jobs}
        sweep.write_plan("grid", jobs=[job.as_dict() for job in known.values()])
    numbers = dict(zip(known, count()))
    _run(sweep, {numbers[job.identity]: job for job in jobs}, {}, launcher)


def resume(words: Sequence[str], trust: bool) -> None:
    launcher, words = Launcher.taken_from(words)
    request = read_resume(words)
    assert request is not None
    if request.longer:
        raise DlzooError("A sweep keeps its settings. Give more epochs to its runs one by one.")
    jobs = dict(enumerate(_stored_jobs(sweep := SweepFolder(request.folder))))
    for key in request.changes.keys() & {"dataset.path", "dataset.test_path"}:
        if len({job.config.flat().get(key) for job in jobs.values() if job.config}) > 1:
            raise DlzooError(
                "This sweep reads several files. Put them back, or resume its runs singly."
            )
    for config in filter(None, (job.config for job in jobs.values())):
        config.moved(request.changes)  # which refuses a path for data that has none
        if not trust:
            refuse_foreign_code(config)
    stored = list(jobs.values())
    _require_same_inputs(sweep, stored, stored, request.changes)
    _run(sweep, jobs, request.changes, launcher)


def preview(words: Sequence[str], composer: Composer) -> list[Job]:
    """The jobs that `start` would run."""
    return _checked_jobs(Launcher.taken_from(words)[1], composer)


def _require_same_inputs(
    sweep: SweepFolder, stored: list[Job], asked: list[Job], changes: dict[str, str]
) -> None:
    """A job is known by its settings, which stay the same when a file that they name changes."""
    loaded.clear()
    begun = []
    trusted = {repr(job.config.dataset) for job in asked if job.config}
    for number, job in enumerate(stored):
        if job.config is None or not (folder := sweep.job(number)).about.exists():
            continue
        with suppress(DlzooError):  # the folder may be a stranger's, whose code must not run
            if repr(job.config.dataset) not in trusted:
                refuse_foreign_code(job.config)
            begun.append((folder, job.configure(changes)))
    require_unchanged_weights(begun)
    require_unchanged_data(begun)


def _checked_jobs(words: Sequence[str], composer: Composer) -> list[Job]:
    """A value that no job can take is a mistake, and stops all. An unlucky pairing stops itself."""
    jobs, combinations = [], grid(words)
    if len(combinations) > 300:
        log.info(f"Checking the settings of {len(combinations):,} jobs")
    for combination in combinations:
        try:
            jobs.append(Job(combination, composer.compose(combination)))
        except DlzooError as error:
            jobs.append(Job(combination, None, str(error)))
    require_one_place([job.config for job in jobs if job.config])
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
    device = next(job.configure(changes).device for job in jobs.values() if job.config)
    launcher = launcher.for_device(device)
    common = set.intersection(*(set(job.words) for job in jobs.values()))
    try:
        _launch(sweep, partial(_work, sweep, changes, common), waiting, launcher)
    except (KeyboardInterrupt, SystemExit):
        go_on = for_shell(f"resume={short(sweep.path)}")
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
