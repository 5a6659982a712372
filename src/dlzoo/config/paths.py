"""Paths as people type them."""

import os
from pathlib import Path


def absolute(path: str | Path) -> Path:
    # Path.expanduser would raise on a name such as "~draft", which is nobody's home.
    return Path(os.path.expanduser(path)).absolute()  # noqa: PTH111
