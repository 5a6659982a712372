"""The config files on offer: built in, and from the user's own folder."""

from pathlib import Path
from typing import Any

import yaml

from dlzoo.config.paths import absolute
from dlzoo.errors import DlzooError, unknown

_PACKAGED = Path(__file__).parents[1] / "configs"
BUILT_IN = _PACKAGED if _PACKAGED.is_dir() else Path(__file__).parents[3] / "configs"
GROUPS = ("model", "dataset", "trainer", "experiment", "recipe")


class Catalog:
    def __init__(self, config_dir: str | Path | None = None) -> None:
        self.own = None if config_dir is None else absolute(config_dir)
        if self.own is None:
            return
        if not self.own.is_dir():
            raise DlzooError(f"--config-dir {self.own} is not a folder.")
        for file in self.own.rglob("*.yaml"):
            # Hydra would silently take the built-in one.
            if (BUILT_IN / file.relative_to(self.own)).exists():
                raise DlzooError(f"{file} has the name of a built-in config. Rename it.")

    def files(self, group: str) -> dict[str, Path]:
        folders = [BUILT_IN] if self.own is None else [BUILT_IN, self.own]
        files = (file for folder in folders for file in (folder / group).glob("[!_]*.yaml"))
        return {file.stem: file for file in sorted(files)}

    def require(self, group: str, name: str) -> None:
        if name not in self.files(group):
            raise unknown(group, name, self.files(group))

    def section(self, group: str, name: str) -> dict[str, Any]:
        """The settings that one file gives its own group."""
        values = yaml.safe_load(self.files(group)[name].read_text(encoding="utf-8"))
        return values.get(group, values)

    def summary(self, group: str, name: str) -> str:
        """The file's first comment."""
        lines = self.files(group)[name].read_text(encoding="utf-8").splitlines()
        comments = (line[2:] for line in lines if line.startswith("# ") and "@package" not in line)
        return next(comments, "")
