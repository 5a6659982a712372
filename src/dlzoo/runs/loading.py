"""From a config to its data."""

import inspect
from collections.abc import Callable
from dataclasses import fields, replace
from pathlib import Path
from typing import Any

from dlzoo.config import targets
from dlzoo.config.schema import Config
from dlzoo.config.sections import Target
from dlzoo.data import in_memory, table
from dlzoo.data.builtin.binary import binarised
from dlzoo.data.download import data_folder
from dlzoo.data.specs.spec import Spec
from dlzoo.data.splits import Data
from dlzoo.data.user.few_labels import with_hidden_labels
from dlzoo.data.user.labelled import with_test_file
from dlzoo.data.user.sequences import long_table
from dlzoo.data.user.splitting import Splitting
from dlzoo.errors import DlzooError
from dlzoo.runs.folder import RunFolder
from dlzoo.runtime import memory

OF_TARGETS = ("classes", "values", "value_means", "value_scales", "value_names")
OF_SPLITTING = {field.name for field in fields(Splitting)}


def build_data(config: Config, stored: Spec | None = None, given: Any = None) -> Data:
    """With the `stored` spec of a run, a user's data is read as that run read it, and checked.

    Args:
        given: the data itself, if it came from Python.
    """
    stored = stored if stored and stored.is_own else None
    data = _read(config, stored, given)
    if stored:
        require_same_data(config, replace(stored, digest=data.spec.digest), stored)
        return _as_set(replace(data, spec=stored), stored.binarisation)
    return _as_set(data, config.dataset.binarize)


def require_same_data(config: Config, found: Spec, stored: Spec) -> None:
    path, test_path = (config.dataset.arguments.get(key) for key in ("path", "test_path"))
    name = path or f"The data of dataset={config.dataset.name}"
    name += f" or {test_path}" if test_path else ""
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
    spec = replace(before, digest=data.spec.digest, content_digest=data.spec.content_digest)
    return _as_set(replace(data, spec=spec), config.dataset.binarize)


def _read(config: Config, stored: Spec | None, given: Any) -> Data:
    settings = config.dataset.arguments
    offers: dict[str, Any] = {"data_dir": data_folder(config.data_dir), "stored": stored}
    offers |= {"needs": config.model.needs, "has": config.model.has}
    with memory.explaining_shortage(f"in dataset={config.dataset.name}", "Use less of the data."):
        function = targets.locate(config.dataset, "dataset")
        if function is table and "sequences" in config.model.needs:
            function = long_table
        if function is in_memory:
            if given is None:
                raise DlzooError("dataset=memory takes its data from Python. Give it as data=...")
            offers["data"] = given
        takes_it_itself = "test_path" in inspect.signature(function).parameters
        if takes_it_itself or not (test_path := settings.pop("test_path", None)):
            return _called(config, function, settings, offers)
        data = _called(config, function, settings | {"test_size": 0}, offers)
        return with_test_file(data, stored or data.spec, Path(test_path), settings)


def _called(
    config: Config, function: Callable[..., Any], settings: dict[str, Any], offers: dict[str, Any]
) -> Data:
    """The data set's function gets the settings that it takes, and dlzoo applies the others.

    A user's function may give anything that `data=` takes, and leave the split to dlzoo.
    """
    named, built_in = inspect.signature(function).parameters, config.dataset.is_built_in
    of_reading = {*inspect.signature(in_memory).parameters, *OF_SPLITTING}
    left = {"folds", "fold", "seed", "labels"} if built_in else of_reading
    if built_in and any(p.kind is p.VAR_KEYWORD for p in named.values()):
        left = set()
    own = {key: value for key, value in settings.items() if key in named or key not in left}
    section = Target.model_validate({"_target_": config.dataset.dotted_name, **own})
    found = targets.call(section, "dataset", by=function, **offers)
    if not isinstance(found, Data):
        reading = {key: value for key, value in settings.items() if key in of_reading}
        return in_memory(found, stored=offers["stored"], needs=offers["needs"], **reading)
    left_over = {key: settings[key] for key in (settings.keys() & OF_SPLITTING) - own.keys()}
    if left_over.get("folds"):
        splitting = {key: value for key, value in settings.items() if key in OF_SPLITTING}
        found = Splitting(**splitting).in_folds(found)
    if left_over.get("labels"):
        found = with_hidden_labels(found, left_over["labels"], settings.get("seed", 0))
    if built_in and left_over.get("seed") and not (settings.get("folds") or settings.get("labels")):
        raise DlzooError(
            f"dataset={config.dataset.name} has one fixed split, so dataset.seed would change "
            "nothing. Add dataset.folds=5, or vary the run's own seed."
        )
    return found


def _as_set(data: Data, binarize: Any) -> Data:
    spec = data.spec
    if spec.is_own:
        content_digest = spec.content_digest or spec.digest
        spec = replace(spec, binarisation="none", base_rates=None, content_digest=content_digest)
    data = replace(data, spec=spec).with_counts()
    return data if binarize == "none" else binarised(data, binarize)
