"""The networks that began deep learning: true to their papers, and fast."""

from __future__ import annotations

import random
from functools import cache
from importlib import import_module
from pathlib import Path
from typing import TYPE_CHECKING, Any

from dlzoo.errors import Diverged, DlzooError

if TYPE_CHECKING:
    from collections.abc import Sequence

    from dlzoo.models.units import Units
    from dlzoo.rules.rule import Rule
    from dlzoo.runs.run import Run
    from dlzoo.samplers.sampler import Sampler
    from dlzoo.tasks.task import Task
    from dlzoo.trainers.trainer import Trainer
    from dlzoo.training.callbacks import Callback

__all__ = [
    "Callback",
    "Diverged",
    "DlzooError",
    "Rule",
    "Sampler",
    "Task",
    "Trainer",
    "Units",
    "fit",
    "load",
]
_BASE_CLASSES = {
    "Callback": "training.callbacks",
    "Rule": "rules.rule",
    "Sampler": "samplers.sampler",
    "Task": "tasks.task",
    "Trainer": "trainers.trainer",
    "Units": "models.units",
}

# Imports sit inside the functions so that a mistake in the settings is reported before torch loads.


def fit(
    *overrides: str,
    data: Any = None,
    callbacks: Sequence[Callback] = (),
    config_dir: str | Path | None = None,
    config_path: str | Path | None = None,
    config_name: str | None = None,
    trust: bool = False,
    **settings: Any,
) -> Run:
    """Train a model, or continue one with `resume=RUN`, and return the finished run.

    Args:
        overrides: settings as on the command line, such as "model.hidden=[64,64]".
        data: x, (x, y), a DataFrame or a torch Dataset. Give it again to resume.
        callbacks: instances of `Callback`. Give them again to resume.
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
        from dlzoo.runs.fitting import JobContext, resume

        return resume(request, trust, JobContext(data=data, callbacks=callbacks))
    catalog = Catalog(config_dir, config_path, config_name)
    if data is not None and not catalog.run:
        words = [word for word in words if word not in ("dataset=arrays", "dataset=table")]
        words.insert(0, "dataset=memory")
    config = Composer(catalog, trust=trust).compose(words)
    if data is not None and config.dataset.dotted_name != "dlzoo.data.in_memory":
        raise DlzooError(f"Give either data= or dataset={config.dataset.name}, not both.")

    from dlzoo.runs.fitting import JobContext, start
    from dlzoo.runs.repeating import repeat

    context = JobContext(data=data, callbacks=callbacks)
    return repeat(catalog.run, config, context) if catalog.run else start(config, context)


def load(folder: str | Path, *, device: str = "cpu", trust: bool = False) -> Run:
    """Open a finished run. With `trust`, it may import code from outside dlzoo and torch."""
    _import_rich()

    from dlzoo.runs.run import Run

    return Run.load(folder, device=device, trust=trust)


def __getattr__(name: str) -> Any:
    if name not in _BASE_CLASSES:
        raise AttributeError(f"module 'dlzoo' has no attribute '{name}'")
    return getattr(import_module(f"dlzoo.{_BASE_CLASSES[name]}"), name)


@cache
def _import_rich() -> None:
    """Importing it draws one number from Python's `random`, which belongs to the caller."""
    state = random.getstate()
    import_module("rich.style")
    random.setstate(state)
