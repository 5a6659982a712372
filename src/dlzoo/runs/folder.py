"""The files of a run. Torch loads only where it is needed, so that a report need not wait."""

import csv
import io
import json
import platform
import tempfile
import time
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import asdict
from importlib.metadata import version
from pathlib import Path
from typing import TYPE_CHECKING, Any

import yaml
from filelock import FileLock, Timeout

from dlzoo.config import schema
from dlzoo.config.paths import absolute
from dlzoo.errors import DlzooError
from dlzoo.ranking import Ranking
from dlzoo.runs import migrations
from dlzoo.runtime.files import atomic_write, remove_partials, write_bytes

if TYPE_CHECKING:
    from dlzoo.data.specs.spec import Spec
    from dlzoo.runtime.processor import Kernels

FORMAT = 1
LIBRARIES = ("dlzoo", "torch", "numpy", "scikit-learn", "hydra-core")


class RunFolder:
    """A run exists once config.yaml does, and has finished once metrics.json does."""

    def __init__(self, path: str | Path) -> None:
        self.path = absolute(path)
        self.config = self.path / "config.yaml"
        self.about = self.path / "dlzoo.json"
        self.checkpoint = self.path / "checkpoint.pt"
        self.weights = self.path / "model.safetensors"
        self.pretrained = self.path / "pretrained.safetensors"
        self.kept = self.path / "kept"
        self.metrics = self.path / "metrics.json"
        self.history = self.path / "history.csv"
        self.evaluation = self.path / "evaluation.json"
        self.log = self.path / "train.log"
        self.tensorboard = self.path / "tensorboard"
        self.figures = self.path / "figures"

    @classmethod
    def existing(cls, path: str | Path) -> "RunFolder":
        folder = cls(path)
        folder.require_run()
        return folder

    def require_run(self) -> None:
        if not (self.config.is_file() and self.about.is_file()):
            raise DlzooError(
                f"{self.path} is not a run folder: it should hold config.yaml and dlzoo.json. "
                "Give the folder that training printed."
            )
        if (stored := read_json(self.about).get("format")) != FORMAT:
            raise DlzooError(
                f"{self.path} has format {stored}, and this dlzoo reads format {FORMAT}. "
                "Upgrade dlzoo."
            )

    def require_unused(self) -> None:
        if self.path.is_file():
            raise DlzooError(f"output_dir={self.path} is a file. Give a folder.")
        ours = (self.config, self.checkpoint, self.weights, self.metrics, self.history, self.log)
        for file in (
            *ours,
            self.pretrained,
            self.kept,
            self.evaluation,
            self.tensorboard,
            self.figures,
        ):
            if file.exists():
                raise DlzooError(
                    f"{self.path} already holds {file.name}, and a run never overwrites. "
                    "Choose another output_dir, or continue a run with resume=RUN."
                )

    @property
    def unfinished(self) -> bool:
        return self.config.exists() and not self.metrics.exists()

    @property
    def has_checkpoint(self) -> bool:
        return self.checkpoint.exists()

    def require_finished(self) -> None:
        if not self.metrics.exists():
            raise DlzooError(f"{self.path} has not finished training. Continue it with resume=RUN.")

    def require_no_links(self) -> None:
        """Through a link, a stranger's run could have its log added to any file of yours."""
        places = self.log, self.figures, self.kept, self.tensorboard, *self.tensorboard.rglob("*")
        if link := next((place for place in places if place.is_symlink()), None):
            raise DlzooError(f"{link} is a link, and training would write through it. Remove it.")

    @contextmanager
    def locked(self) -> Iterator[None]:
        self.path.mkdir(parents=True, exist_ok=True)
        try:
            lock = FileLock(self.path / ".lock").acquire(timeout=0)
        except Timeout:
            raise DlzooError(
                f"Another process is training in {self.path}. Wait for it, or use another folder."
            ) from None
        with lock:
            for file in (self.checkpoint, self.weights):
                remove_partials(file)
            yield

    def create(
        self, config: schema.Config, spec: "Spec", ranking: Ranking, machine: dict[str, Any]
    ) -> None:
        from dlzoo.data.specs.kinds import spec_as_dict

        self.require_unused()
        versions = {"python": platform.python_version()} | {n: version(n) for n in LIBRARIES}
        about = {
            "format": FORMAT,
            "versions": versions,
            "machine": machine,
            "ranking": asdict(ranking),
            "spec": spec_as_dict(spec),
        }
        write_json(self.about, about)
        text = yaml.safe_dump(config.as_dict(), sort_keys=False, allow_unicode=True)
        write_bytes(self.config, text.encode())

    def read_config(self) -> schema.Config:
        with reading(self.config):
            return schema.check(yaml.safe_load(self.config.read_bytes()))

    def read_spec(self) -> "Spec":
        from dlzoo.data.specs.kinds import spec_from_dict

        with reading(self.about):
            return spec_from_dict(json.loads(self.about.read_bytes())["spec"])

    def read_metrics(self) -> dict[str, Any]:
        return read_json(self.metrics)

    def read_ranking(self) -> Ranking:
        stored = read_json(self.about).get("ranking")
        with reading(self.about):
            return Ranking(**stored) if stored else migrations.ranking_of(list(self.read_metrics()))

    def copy_pretrained(self, source: Path) -> None:
        if (file := RunFolder(source).pretrained).exists():
            write_bytes(self.pretrained, file.read_bytes())

    def read_workforce(self) -> tuple[int, int]:
        """How many threads each rank began with, and how many ranks."""
        with reading(self.about):
            machine = json.loads(self.about.read_bytes())["machine"]
            return int(machine["threads"]), int(machine.get("ranks", 1))

    def read_kernels(self) -> "Kernels":
        from dlzoo.runtime.processor import Kernels

        with reading(self.about):
            machine = json.loads(self.about.read_bytes())["machine"]
            return Kernels(**machine.get("kernels", migrations.KERNELS))

    def write_checkpoint(self, state: dict[str, Any]) -> None:
        write_state(self.checkpoint, state)

    def read_checkpoint(self) -> dict[str, Any]:
        return read_state(self.checkpoint, "or delete it to train from the start")

    def write_history(self, rows: list[dict[str, Any]]) -> None:
        columns = dict.fromkeys(["stage", "epoch", *(key for row in rows for key in row)])
        writer = csv.DictWriter(text := io.StringIO(), list(columns))
        writer.writeheader()
        writer.writerows(rows)
        write_bytes(self.history, text.getvalue().encode())

    def read_history(self) -> list[dict[str, Any]]:
        with reading(self.history), self.history.open(encoding="utf-8", newline="") as file:
            return [
                {
                    key: cell if key == "stage" else json.loads(cell)
                    for key, cell in row.items()
                    if cell
                }
                for row in csv.DictReader(file)
            ]


def unique_folder(name: str) -> Path:
    """A new folder under outputs/, which no other process can have been given."""
    Path("outputs").mkdir(exist_ok=True)
    made = Path(tempfile.mkdtemp(prefix=time.strftime(f"%Y%m%d-%H%M%S-{name}-"), dir="outputs"))
    made.chmod(made.parent.stat().st_mode)  # mkdtemp makes it private
    return made.absolute()


@contextmanager
def reading(path: Path, otherwise: str = "or train again") -> Iterator[None]:
    """Turn any parser's complaint into one about the file."""
    try:
        yield
    except Exception as error:
        reason = str(error).partition("\n")[0].partition(". ")[0].rstrip(".")
        raise DlzooError(
            f"Can't read {path}: {reason}. Restore it from a copy, {otherwise}."
        ) from None


def read_json(path: Path) -> dict[str, Any]:
    with reading(path):
        return dict(json.loads(path.read_bytes()))


def write_json(path: Path, values: dict[str, Any]) -> None:
    write_bytes(path, (json.dumps(values, indent=2, ensure_ascii=False) + "\n").encode())


def read_state(path: Path, otherwise: str) -> dict[str, Any]:
    import torch

    with reading(path, otherwise):
        return torch.load(path, map_location="cpu", weights_only=True)


def write_state(path: Path, state: dict[str, Any]) -> None:
    import torch

    # Through memory, since torch.save would report a full disk as an obscure RuntimeError.
    torch.save(state, buffer := io.BytesIO())
    with atomic_write(path) as file:
        file.write(buffer.getbuffer())
