"""The config files on offer: built in, and from the user's own folders."""

from pathlib import Path
from typing import Any

import yaml

from dlzoo.config.paths import absolute
from dlzoo.errors import DlzooError, unknown

_PACKAGED = Path(__file__).parents[1] / "configs"
BUILT_IN = _PACKAGED if _PACKAGED.is_dir() else Path(__file__).parents[3] / "configs"
GROUPS = ("model", "dataset", "trainer", "experiment", "recipe")
CONFIG_FLAGS = ("config_dir", "config_path", "config_name")


class Catalog:
    """The arguments are Hydra's `--config-dir`, `--config-path` and `--config-name`.

    Attributes:
        folders: where files are looked for, in order.
        primary: the file that composing starts from.
        run: the run folder that `primary` belongs to, if any.
    """

    def __init__(
        self,
        config_dir: str | Path | None = None,
        config_path: str | Path | None = None,
        config_name: str | None = None,
    ) -> None:
        first, last = _folder("--config-path", config_path), _folder("--config-dir", config_dir)
        self.folders = [folder for folder in (first, BUILT_IN, last) if folder]
        self.primary_name = (config_name or "config").removesuffix(".yaml")
        self.primary = self._find_primary([first] if first else self.folders)
        is_stored = self.primary.stem == "config" and self.primary.with_name("dlzoo.json").exists()
        self.run = self.primary.parent if is_stored else None
        self._sections: dict[tuple[str, str], dict[str, Any]] = {}
        for folder in self.folders:
            if folder not in (BUILT_IN, self.run):
                self._refuse_unread_files(folder)

    def files(self, group: str) -> dict[str, Path]:
        files = (file for folder in self.folders for file in (folder / group).glob("[!_]*.yaml"))
        return {file.stem: file for file in sorted(files)}

    def require(self, group: str, name: str) -> None:
        if name not in self.files(group):
            raise unknown(group, name, self.files(group))

    def section(self, group: str, name: str) -> dict[str, Any]:
        """The settings that one file gives its own group."""
        if (group, name) not in self._sections:
            values = yaml.safe_load(self.files(group)[name].read_text(encoding="utf-8"))
            self._sections[group, name] = values.get(group, values)
        return self._sections[group, name]

    def summary(self, group: str, name: str) -> str:
        """The file's first comment."""
        lines = self.files(group)[name].read_text(encoding="utf-8").splitlines()
        comments = (line[2:] for line in lines if line.startswith("# ") and "@package" not in line)
        return next(comments, "")

    def _find_primary(self, folders: list[Path]) -> Path:
        for folder in folders:
            if (file := folder / f"{self.primary_name}.yaml").is_file():
                return file
        raise DlzooError(
            f"There is no {self.primary_name}.yaml in {folders[-1]}. "
            "Give its folder as --config-path, and its name as --config-name."
        )

    def _refuse_unread_files(self, folder: Path) -> None:
        """Hydra would pass over each of these without a word."""
        for file in folder.rglob("*.yaml"):
            if file != self.primary and (BUILT_IN / file.relative_to(folder)).exists():
                raise DlzooError(f"{file} has the name of a built-in config. Rename it.")
        for group in GROUPS:
            for file in (folder / group).rglob("*.yml"):
                raise DlzooError(f"{file} would not be read. Rename it to end in .yaml.")
        for file in folder.glob("recipes/*.yaml"):
            raise DlzooError(f"{file} would not be read. Rename its folder to recipe.")
        for kind, group in (("any", "model"), ("data", "dataset")):
            trainers = self.files("trainer")
            names = {f"{name}_{trainer}" for name in self.files(group) for trainer in trainers}
            for file in folder.glob(f"recipe/{kind}/[!_]*.yaml"):
                if file.stem not in names:
                    raise DlzooError(
                        f"{file} would never apply. Name it {group.upper()}_TRAINER.yaml."
                    )


def _folder(flag: str, path: str | Path | None) -> Path | None:
    if path is None:
        return None
    if not (folder := absolute(path)).is_dir():
        raise DlzooError(f"{flag} {folder} is not a folder.")
    return folder
