"""Paths as people type them."""

import os
import re
import shlex
import subprocess
import sys
from pathlib import Path


def absolute(path: str | Path) -> Path:
    # Path.expanduser would raise on a name such as "~draft", which is nobody's home.
    return Path(os.path.expanduser(path)).absolute()  # noqa: PTH111


def short(path: Path) -> str:
    """For messages: from the current folder, if it lies within that."""
    return str(path.relative_to(Path.cwd()) if path.is_relative_to(Path.cwd()) else path)


def escaped(text: str) -> str:
    """So that OmegaConf reads any `${` in it as plain text."""
    return re.sub(r"(\\*)\$\{", r"\1\1\\${", text)


def for_shell(*words: str) -> str:
    """For messages: words that can be pasted into this system's shell."""
    return subprocess.list2cmdline(words) if sys.platform == "win32" else shlex.join(words)
