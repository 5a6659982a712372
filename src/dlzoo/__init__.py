"""The networks that began deep learning: true to their papers, and fast."""

from __future__ import annotations

import random
from functools import cache
from importlib import import_module
from pathlib import Path
from typing import TYPE_CHECKING, Any

from dlzoo.errors import Diverged, DlzooError

if TYPE_CHECKING:
    from dlzoo.runs.run import Run

__all__ = ["Diverged", "DlzooError", "fit", "load"]

# Imports sit inside the functions so that a mistake in the settings is reported before torch loads.


def fit(
    *overrides: str,
    config_dir: str | Path | None = None,
    config_path: str | Path | None = None,
    config_name: str | None = None,
    trust: bool = False,
    **settings: Any,
) -> Run:
    """Train a model, or continue one with `resume=RUN`, and return the finished run.

    Args:
        overrides: settings as on the command line, such as "model.hidden=[64,64]".
        config_dir: a folder of your own config files.
        config_path: the folder of the file to start from. A run's folder repeats that run.
        config_name: that file's name, if it is not config.yaml.
        trust: let a stored run import code from outside dlzoo and torch.
        settings: top-level settings as keywords, such as `model="mlp", seed=1`.
    """
    from dlzoo.config.catalog import Catalog
    from dlzoo.config.compose import Composer, read_resume
    from dlzoo.config.overrides import as_words

    _import_rich()
    words = [*overrides, *as_words(settings)]
    if request := read_resume(words):
        from dlzoo.runs.fitting import resume

        return resume(request, trust)
    catalog = Catalog(config_dir, config_path, config_name)
    config = Composer(catalog, trust=trust).compose(words)

    from dlzoo.runs.fitting import start
    from dlzoo.runs.repeating import repeat

    return repeat(catalog.run, config) if catalog.run else start(config)


def load(folder: str | Path, *, device: str = "cpu", trust: bool = False) -> Run:
    """Open a finished run. With `trust`, it may import code from outside dlzoo and torch."""
    _import_rich()

    from dlzoo.runs.run import Run

    return Run.load(folder, device=device, trust=trust)


@cache
def _import_rich() -> None:
    """Importing it draws one number from Python's `random`, which belongs to the caller."""
    state = random.getstate()
    import_module("rich.style")
    random.setstate(state)
