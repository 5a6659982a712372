"""From overrides to a checked config."""

import re
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Any, cast

import yaml
from hydra._internal.config_loader_impl import ConfigLoaderImpl
from hydra.core.utils import setup_globals
from hydra.errors import HydraException
from omegaconf import DictConfig, OmegaConf
from omegaconf.errors import OmegaConfBaseException

from dlzoo.config import schema
from dlzoo.config.catalog import GROUPS, Catalog
from dlzoo.config.merging import GLOBAL_HEADER, Merger, own_hydra
from dlzoo.config.overrides import (
    HYDRAS_FOLDERS,
    PATH_KEYS,
    VERBATIM_KEYS,
    for_hydra,
    parse,
    read_options,
    split,
    take_numbers,
    unresolved,
)
from dlzoo.config.pairings import check_pairing, check_trainer
from dlzoo.config.paths import absolute
from dlzoo.config.targets import refuse_foreign_code
from dlzoo.errors import DlzooError, unknown

LAST_EPOCHS = ("trainer.epochs", "trainer.finetune.epochs")


@dataclass(frozen=True)
class Resume:
    """A run to continue, with the only settings that may change on the way.

    Attributes:
        longer: for a finished run, the key and the new number of its last stage's epochs.
    """

    folder: str
    changes: dict[str, str]
    longer: tuple[str, int] | None = None


def read_resume(words: Sequence[str]) -> Resume | None:
    keys = [split(word)[0] for word in words]
    if "resume" not in keys:
        return None
    epochs = next((key for key in keys if key in LAST_EPOCHS), None)
    free = [*schema.MOVABLE, epochs, "output_dir"] if epochs else list(schema.MOVABLE)
    if fixed := [key for key in keys if key not in ("resume", *free)]:
        raise DlzooError(
            f"A resumed run keeps its settings, so leave out {', '.join(fixed)}. "
            "To train on from its weights with other settings, use init_from=RUN."
        )
    options = read_options(words, ["resume"], free)
    longer = (epochs, take_numbers(options, {epochs: int})[epochs]) if epochs else None
    changes = {key: value for key, value in options.items() if key not in ("resume", epochs)}
    return Resume(options["resume"], changes, longer)


def compose(words: Sequence[str], config_dir: str | Path | None = None) -> schema.Config:
    return Composer(Catalog(config_dir)).compose(words)


class Composer:
    """Makes the configs of one command. They all get the same value from `${now:...}`.

    Args:
        sweep: whether they are a sweep's jobs, whose `output_dir` is then the sweep's folder.
        trust: let a run's config name code from outside dlzoo and torch.
    """

    def __init__(self, catalog: Catalog, sweep: bool = False, trust: bool = False) -> None:
        self.catalog, self.trust = catalog, trust
        self.folder_key = "hydra.sweep.dir" if sweep else "hydra.run.dir"
        self._resolvers_cache: dict[str, Any] = defaultdict(dict)
        self._require = cache(catalog.require)
        with own_hydra():
            setup_globals()
            self._merger = Merger(catalog)

    def compose(self, words: Sequence[str]) -> schema.Config:
        """Later wins: the groups' defaults, recipes, the experiment, then `words`."""
        with own_hydra():
            choices, settings = self.translate(words)
            try:
                values = self._values(self._merger.merged(choices), settings)
            except (HydraException, OmegaConfBaseException, yaml.YAMLError) as error:
                raise self._explain(error, choices) from None
            except RecursionError:
                raise DlzooError(
                    f"{self.catalog.primary}, or a file that it names, includes itself. Rename it."
                ) from None
        _anchor_paths(values)
        check_trainer(values["model"], values["trainer"])
        config = schema.check(values)
        if self.suspicious:
            refuse_foreign_code(config)
        check_pairing(config, self.catalog)
        if config.dataset.arguments.get("path", "") is None:
            raise DlzooError(
                f"dataset={config.dataset.name} reads your file. Add dataset.path=FILE."
            )
        return config

    @property
    def suspicious(self) -> bool:
        """A run's config, or a copy of one, may come from anyone."""
        return self._merger.is_whole and not self.trust

    def translate(self, words: Sequence[str]) -> tuple[tuple[str, ...], list[str]]:
        """In Hydra's grammar: the words that choose files, and those that set values."""
        choices, settings = [], []
        keys = {split(word)[0] for word in words}
        for word in words:
            key, value = split(word)
            if key == self.folder_key:
                settings.append(for_hydra(f"output_dir={value}"))
            elif key in HYDRAS_FOLDERS and self.folder_key in keys:
                continue  # a script may give both, for use with and without -m
            elif key == "workers" or key.startswith(("hydra.", "hydra/")):
                raise _not_used(key, self.folder_key)
            elif key in ("recipe", "experiment") and value == "null":  # which Hydra would refuse
                if key == "recipe":
                    choices.append("recipe=_none")
            elif key in GROUPS:
                choices.append(for_hydra(f"{key}={value}"))
                self._require(key, value)
            elif self._merger.chooses_file(parse(spelt := for_hydra(word))):
                choices.append(spelt)
            elif self.catalog.run and not key.startswith("~"):  # it may be older than the setting
                settings.append(f"++{spelt.lstrip('+')}")
            else:
                settings.append(spelt)
        return tuple(choices), settings

    def _values(self, config: DictConfig, settings: list[str]) -> dict[str, Any]:
        ConfigLoaderImpl._apply_overrides_to_config([parse(word) for word in settings], config)
        variables = [str(key) for key in config if key not in schema.Config.model_fields]
        if "hydra" in variables:
            self._take_folder(config)
        for name in variables:
            if name != "hydra":
                _require_used(name, config)
        OmegaConf.set_cache(config, self._resolvers_cache)
        values = cast(dict[str, Any], OmegaConf.to_container(config, resolve=True))
        self._resolvers_cache = OmegaConf.get_cache(config)
        values["dataset"].pop("model_hidden", None)  # the model has read it
        return {key: value for key, value in values.items() if key not in variables}

    def _take_folder(self, config: DictConfig) -> None:
        """Of a file's `hydra:` section, only the folders have a meaning here."""
        given = schema.flattened({"hydra": OmegaConf.to_container(config.hydra)})
        for key in given:
            if key not in HYDRAS_FOLDERS:
                raise _not_used(key, self.folder_key)
        if config.output_dir is None:
            config.output_dir = given.get(self.folder_key)

    def _explain(self, error: Exception, choices: tuple[str, ...]) -> DlzooError:
        message = str(error).split("\n\nConfig search path")[0]
        if "${trainer}" in message:
            return DlzooError(
                "A model's config must name its trainer. Begin the file with these lines:\n"
                "  # @package _global_\n  defaults: [/trainer: backprop, _self_]"
            )
        if headless := re.match(r"In '(.+?)': Could not override '.+@(experiment|recipe)", message):
            return DlzooError(f"The choices in {headless[1]}.yaml would not apply. {GLOBAL_HEADER}")
        if hydras := re.search(r"Could not override '(hydra/\w+)", message):
            return _not_used(hydras[1], self.folder_key)
        if isinstance(error, OmegaConfBaseException) and "nterpolation" in type(error).__name__:
            return unresolved(error)
        if not (misspelt := re.match(r"Could not override '(.+?)'\.\nTo append", message)):
            return DlzooError(message)
        key = misspelt[1]
        values = cast(dict[str, Any], OmegaConf.to_container(self._merger.merged(choices)))
        values["dataset"].pop("model_hidden", None)
        section, _, name = key.rpartition(".")
        if key in VERBATIM_KEYS:
            return DlzooError(
                f"dataset={values['dataset']['name']} has no setting {name}. "
                "For a file of your own, add dataset=table, arrays, images, series or text."
            )
        known = [*schema.dotted_keys(values), "resume"]
        if elsewhere := [k for k in known if k.rpartition(".")[2] == name]:
            return DlzooError(f"There is no setting '{key}' here. Use {' or '.join(elsewhere)}.")
        beside = [k for k in known if k.rpartition(".")[0] == section]
        return unknown("setting", key, beside or known)


def _require_used(name: str, config: DictConfig) -> None:
    """A new top-level key that nothing refers to would change nothing, so it is a mistake."""
    reference = re.compile(rf"\$\{{(\s*|[^}}]*[:,]\s*)\.*{re.escape(name)}\b")
    if not reference.search(str(OmegaConf.to_container(config))):
        mistake = unknown("setting", name, schema.Config.model_fields)
        raise DlzooError(f"{mistake} A key of your own must be used somewhere, as ${{{name}}}.")


def _anchor_paths(values: dict[str, Any]) -> None:
    """Only now, since `${oc.env:HOME}/runs` does not look absolute until it is resolved."""
    for key in PATH_KEYS:
        group, _, name = key.rpartition(".")
        section = values[group] if group else values
        if isinstance(section.get(name), str | int | float):
            section[name] = str(absolute(str(section[name])))
    dataset = values["dataset"]
    target = dataset.get("target")
    if dataset["name"] == "arrays" and isinstance(target, str) and absolute(target).is_file():
        dataset["target"] = str(absolute(target))


def _not_used(key: str, folder_key: str) -> DlzooError:
    if key == "workers" or key.startswith(("hydra/launcher", "hydra.launcher")):
        return DlzooError(
            f"{key} is for a sweep's command line. Give it there, with -m. "
            "For one run on several processes, use torchrun."
        )
    if key.startswith(("hydra/sweeper", "hydra.sweeper")):
        return DlzooError(f"dlzoo does not use {key}. Use dlzoo search, or train -m for a grid.")
    return DlzooError(
        f"dlzoo does not use {key} here. The folder is output_dir=FOLDER, or {folder_key}=FOLDER."
    )
