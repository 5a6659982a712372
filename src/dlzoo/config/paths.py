"""Paths as people type them."""

import os
from pathlib import Path


def absolute(path: str | Path) -> Path:
    # Path.expanduser would raise on a name such as "~draft", which is nobody's home.
    return Path(os.path.expanduser(path)).absolute()  # noqa: PTH111


def short(path: Path) -> str:
    """For messages: from the current folder, if it lies within that."""
    return str(path.relative_to(Path.cwd()) if path.is_relative_to(Path.cwd()) else path)
