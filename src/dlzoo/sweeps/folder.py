"""A sweep's folder: what was asked for, and a numbered run folder for each job."""

import traceback
from pathlib import Path
from typing import Any, Literal

from filelock import FileLock

from dlzoo.config.paths import absolute
from dlzoo.config.schema import Config
from dlzoo.errors import Diverged, DlzooError
from dlzoo.runs.folder import RunFolder, read_json, unique_folder, write_json
from dlzoo.runtime.files import write_bytes

FORMAT = 1
State = Literal["finished", "pruned", "diverged", "failed", "unfinished"]


class Pruned(Exception):
    """A search has stopped a trial that was doing badly."""


class JobFolder(RunFolder):
    """A run folder that also says why it will not finish, if that is so."""

    def __init__(self, path: str | Path) -> None:
        super().__init__(path)
        self.ending = self.path / "stopped.txt"
        self.first_weights = self.path / "init_from.sha256"

    @property
    def state(self) -> State:
        if self.metrics.exists():
            return "finished"
        states: tuple[State, ...] = ("pruned", "diverged", "failed")
        return next((state for state in states if self.reason.startswith(state)), "unfinished")

    @property
    def reason(self) -> str:
        """The first line of why it stopped, which begins with its state."""
        return self.ending.read_text("utf-8").partition("\n")[0] if self.ending.exists() else ""

    def record(self, error: Exception, words: list[str]) -> None:
        state = {Pruned: "pruned", Diverged: "diverged"}.get(type(error), "failed")
        said = error if isinstance(error, DlzooError | Pruned) else repr(error)
        trace = traceback.format_exception(error) if state != "pruned" else []
        self.path.mkdir(parents=True, exist_ok=True)
        text = f"{state}: {said}\n\nSettings: {' '.join(words)}\n\n{''.join(trace)}"
        write_bytes(self.ending, text.encode(errors="backslashreplace"))


class SweepFolder:
    def __init__(self, path: str | Path) -> None:
        self.path = absolute(path)
        self.plan = self.path / "sweep.json"
        self.stages = self.path / ".stages"
        self.launcher = self.path / ".launcher"

    @classmethod
    def made(cls, output_dir: str | None, name: str) -> "SweepFolder":
        folder = cls(output_dir or unique_folder(name))
        if folder.path.is_file() or RunFolder(folder.path).about.exists():
            raise DlzooError(
                f"output_dir={folder.path} is a file or a run. Give the sweep its own."
            )
        folder.path.mkdir(parents=True, exist_ok=True)
        return folder

    def job(self, number: int) -> JobFolder:
        if (path := self.path / str(number)).is_symlink():
            raise DlzooError(f"{path} is a link, and training would write through it. Remove it.")
        return JobFolder(path)

    def lock(self, name: object) -> FileLock:
        """The system frees it when its holder dies, however that happens."""
        return FileLock(self.path / ".locks" / f"{name}.lock")

    def read_plan(self, kind: Literal["grid", "search"]) -> dict[str, Any]:
        """Empty, if this is a new sweep."""
        if not self.plan.exists():
            return {}
        plan = read_json(self.plan)
        if plan.get("format") != FORMAT:
            raise DlzooError(
                f"{self.path} has format {plan.get('format')}, and this dlzoo reads sweeps of "
                f"format {FORMAT}. Upgrade dlzoo."
            )
        if plan.get("kind") != kind:
            command = "search" if kind == "grid" else "train"
            raise DlzooError(
                f"{self.path} holds a {plan.get('kind')}. Continue it by dlzoo {command} "
                "resume=FOLDER, or choose another output_dir."
            )
        return {key: plan[key] for key in plan.keys() - {"format", "kind"}}

    def write_plan(self, kind: Literal["grid", "search"], **plan: Any) -> None:
        write_json(self.plan, {"format": FORMAT, "kind": kind, **plan})


def require_one_place(configs: list[Config]) -> None:
    if len({config.output_dir for config in configs}) > 1:
        raise DlzooError(
            "A sweep has one output_dir, with a numbered folder for each job, so its name can't "
            "use a setting that varies. Leave that ${...} out."
        )
    if len({(config.device, config.data_dir) for config in configs}) > 1:
        raise DlzooError("A sweep has one device and one data_dir. For GPUs, add workers=N.")
