"""Config files, merged in the order that Hydra works out from their defaults lists.

`hydra.compose` reads every file again for each call, which is too slow for a grid. So this uses
the parts that it is made of.
"""

import pickle
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import yaml
from hydra import version
from hydra._internal.config_repository import CachingConfigRepository, ConfigRepository
from hydra._internal.defaults_list import create_defaults_list
from hydra._internal.utils import create_config_search_path
from hydra.core.config_search_path import ConfigSearchPath, SearchPathQuery
from hydra.core.default_element import ResultDefault
from hydra.core.global_hydra import GlobalHydra
from hydra.core.override_parser.types import Override
from omegaconf import DictConfig, OmegaConf

from dlzoo.config.catalog import BUILT_IN, Catalog
from dlzoo.config.overrides import parse
from dlzoo.config.paths import escaped
from dlzoo.errors import DlzooError

GLOBAL_HEADER = "Make its first line:  # @package _global_"
_HYDRA_LOCK = threading.RLock()


@contextmanager
def own_hydra() -> Iterator[None]:
    """Hydra's state is global. Threads take turns, and a caller's own state is put back."""
    with _HYDRA_LOCK:
        callers, callers_version = GlobalHydra.instance().hydra, version.getbase()
        GlobalHydra.instance().clear()
        version.setbase("1.3")
        try:
            yield
        finally:
            GlobalHydra.instance().hydra = callers
            version.VersionBase.instance().version_base = callers_version


def search_path(catalog: Catalog) -> ConfigSearchPath:
    path = create_config_search_path(None)
    for folder in catalog.folders:
        provider = "dlzoo" if folder == BUILT_IN else "yours"
        path.prepend(provider, f"file://{folder.as_posix()}", SearchPathQuery(provider="schema"))
    return path


class Merger:
    """It reads each file once, and merges each choice of files once. Use it within `own_hydra`."""

    def __init__(self, catalog: Catalog) -> None:
        self.catalog = catalog
        self._repository = CachingConfigRepository(ConfigRepository(search_path(catalog)))
        self._merged: dict[tuple[str, ...], bytes] = {}

    def chooses_file(self, override: Override) -> bool:
        is_group = self._repository.group_exists(override.key_or_group)
        return is_group and not isinstance(override.value(), dict)

    def merged(self, choices: tuple[str, ...]) -> DictConfig:
        """A new copy, with nothing resolved. `choices` are words such as model=dbn."""
        if choices not in self._merged:
            config = self._of_run(choices) if self.catalog.run else self._of_files(choices)
            OmegaConf.set_struct(config, True)
            self._merged[choices] = pickle.dumps(config)  # many times quicker than deepcopy
        return pickle.loads(self._merged[choices])

    @property
    def is_whole(self) -> bool:
        """Whether the primary file holds every setting, as a run's does, and includes no other."""
        return bool(self.catalog.run) or not self._load(self.catalog.primary_name).defaults_list

    def _of_run(self, choices: tuple[str, ...]) -> DictConfig:
        """Its values are final, so a `${` in a column's name is only text."""
        if choices:
            raise DlzooError(
                f"A run's config holds values and chooses no files, so leave out {choices[0]}. "
                "Change single settings, such as model.hidden."
            )
        values = yaml.safe_load(self.catalog.primary.read_bytes())
        if not (isinstance(values, dict) and {"model", "dataset", "trainer"} <= set(values)):
            raise DlzooError(f"{self.catalog.primary} is damaged. Restore it from a copy.")
        return OmegaConf.create(_as_text(values) | {"output_dir": None})

    def _of_files(self, choices: tuple[str, ...]) -> DictConfig:
        found = create_defaults_list(
            self._repository,
            self.catalog.primary_name,
            [parse(word) for word in choices],
            prepend_hydra=False,
            skip_missing=False,
        )
        config = OmegaConf.create()
        if self.catalog.primary.parent != BUILT_IN:  # a user's own need not repeat seed and so on
            config.merge_with(OmegaConf.load(BUILT_IN / "config.yaml"))
            del config["defaults"]
        for default in found.defaults:
            config.merge_with(self._placed(default))
        chosen = found.overrides.known_choices
        for group in ("model", "dataset", "trainer"):
            if not isinstance(config.get(group), DictConfig):
                raise self._lacking(group, chosen.get(group))
            config[group].setdefault("name", chosen.get(group))
        if not self.is_whole:
            for key in {"experiment", "recipes"} & set(config):
                raise DlzooError(f"A config file can't set {key}. Choose files under defaults.")
            config.experiment, config.recipes = chosen.get("experiment"), self._recipes(chosen)
        return config

    def _lacking(self, group: str, chosen: str | None) -> DlzooError:
        if chosen:
            return DlzooError(
                f"{group}={chosen} gives the {group} no settings. In a file that begins with "
                f"'# @package _global_', indent them under '{group}:'."
            )
        return DlzooError(
            f"{self.catalog.primary} chooses no {group}. Begin it with a line such as:\n"
            "  defaults: [config, override model: mlp, _self_]"
        )

    def _placed(self, default: ResultDefault) -> Any:
        """One file's settings, under the key where they belong."""
        settings, package = self._load(str(default.config_path)).config, default.package or ""
        if package.partition(".")[0] in ("experiment", "recipe"):
            if settings:
                raise DlzooError(
                    f"The settings in {default.config_path}.yaml would not apply. {GLOBAL_HEADER}"
                )
            return {}
        for key in reversed(package.split(".") if package else []):
            settings = {key: settings}
        return settings

    def _load(self, name: str) -> Any:
        return self._repository.load_config(name)

    def _recipes(self, chosen: dict[str, Any]) -> list[str]:
        """Those that exist. Hydra leaves their names as patterns, such as ${model}_${trainer}."""
        recipes = []
        for group in ("recipe/any", "recipe/data", "recipe"):
            name = (chosen.get(group) or "").replace("${", "{").format_map(chosen)
            if name in self.catalog.files(group):
                recipes.append(f"{group}/{name}")
        return recipes


def _as_text(value: Any) -> Any:
    if isinstance(value, dict):
        return {key: _as_text(item) for key, item in value.items()}
    if isinstance(value, list):
        return [_as_text(item) for item in value]
    return escaped(value) if isinstance(value, str) else value
