"""The networks that began deep learning: true to their papers, and fast."""

from __future__ import annotations

from pathlib import Path
from typing import TYPE_CHECKING

from dlzoo.errors import Diverged, DlzooError

if TYPE_CHECKING:
    from dlzoo.runs.run import Run

__all__ = ["Diverged", "DlzooError", "fit", "load"]

# Imports sit inside the functions so that a mistake in the settings is reported before torch loads.


def fit(*overrides: str, config_dir: str | Path | None = None, trust: bool = False) -> Run:
    """Train a model, or continue one with `resume=RUN`, and return the finished run.

    Args:
        overrides: settings as on the command line, such as "model=dbn".
        config_dir: a folder of your own config files.
        trust: let a resumed run import code from outside dlzoo and torch.
    """
    from dlzoo.config.compose import Resume, read_request

    request = read_request(overrides, config_dir)

    from dlzoo.runs import fitting

    if isinstance(request, Resume):
        return fitting.resume(request, trust)
    return fitting.start(request)


def load(folder: str | Path, *, device: str = "cpu", trust: bool = False) -> Run:
    """Open a finished run. With `trust`, it may import code from outside dlzoo and torch."""
    from dlzoo.runs.run import Run

    return Run.load(folder, device=device, trust=trust)
