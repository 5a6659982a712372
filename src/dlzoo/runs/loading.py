"""From a config to its data."""

import inspect
from dataclasses import replace
from pathlib import Path
from typing import Any

from dlzoo.config import targets
from dlzoo.config.schema import Config
from dlzoo.config.sections import Target
from dlzoo.data import in_memory
from dlzoo.data.builtin.binary import binarised
from dlzoo.data.download import data_folder
from dlzoo.data.specs.spec import Spec
from dlzoo.data.splits import Data
from dlzoo.errors import DlzooError
from dlzoo.runs.folder import RunFolder
from dlzoo.runtime import memory

OF_TARGETS = ("classes", "values", "value_means", "value_scales")


def build_data(config: Config, stored: Spec | None = None, given: Any = None) -> Data:
    """With the `stored` spec of a run, a user's data is read as that run read it, and checked.

    Args:
        given: the data itself, if it came from Python.
    """
    stored = stored if stored and stored.is_own else None
    data = _read(config, stored, given)
    if stored:
        require_same_data(config, replace(stored, digest=data.spec.digest), stored)
        data = replace(data, spec=stored)
    return _as_set(config, data)


def require_same_data(config: Config, found: Spec, stored: Spec) -> None:
    path = config.dataset.arguments.get("path")
    name = path or f"The data of dataset={config.dataset.name}"
    if stored.digest != found.digest:
        raise DlzooError(
            f"{name} has changed since this run began. Give the original"
            f"{' as dataset.path=FILE' if path else ''}, or train a new run on it."
        )
    if stored.is_own and found.decisions != stored.decisions:
        raise DlzooError(f"{name} is now read otherwise than when this run began. Train a new run.")


def prepared_as_before(config: Config, data: Data, given: Any = None) -> Data:
    """If `init_from` is a run on the same columns, they keep the scales that its weights know."""
    if not (config.init_from and Path(config.init_from).is_dir()):
        return data
    source = RunFolder.existing(config.init_from)
    before, now = source.read_spec(), data.spec
    if not before.has_inputs_of(now):
        return data
    same_target = source.read_config().dataset.arguments.get("target") == (
        config.dataset.arguments.get("target")
    )
    if not (same_target and now.values and now.values == before.values):
        before = replace(before, **{field: getattr(now, field) for field in OF_TARGETS})
    data = _read(config, before, given)
    return _as_set(config, replace(data, spec=replace(before, digest=data.spec.digest)))


def _read(config: Config, stored: Spec | None, given: Any) -> Data:
    """A user's function may give anything that `data=` takes, and leave the split to dlzoo."""
    section: Target = config.dataset
    offers: dict[str, Any] = {"data_dir": data_folder(config.data_dir), "stored": stored}
    with memory.explaining_shortage(f"in dataset={config.dataset.name}", "Use less of the data."):
        function = targets.locate(section, "dataset")
        if function is in_memory:
            if given is None:
                raise DlzooError("dataset=memory takes its data from Python. Give it as data=...")
            return targets.call(section, "dataset", data=given, **offers)
        arguments, named = section.arguments, inspect.signature(function).parameters
        reading = {
            k: v for k, v in arguments.items() if k in inspect.signature(in_memory).parameters
        }
        if not section.dotted_name.startswith("dlzoo."):
            own = {k: v for k, v in arguments.items() if k in named or k not in reading}
            section = targets.naming(function, **own)
        found = targets.call(section, "dataset", by=function, **offers)
        return found if isinstance(found, Data) else in_memory(found, stored=stored, **reading)


def _as_set(config: Config, data: Data) -> Data:
    if data.spec.is_own:
        data = replace(data, spec=replace(data.spec, binarisation="none", base_rates=None))
    return data if (how := config.dataset.binarize) == "none" else binarised(data, how)
