"""From overrides to a checked config."""

import re
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any, cast

import hydra
import yaml
from hydra.core.global_hydra import GlobalHydra
from hydra.errors import HydraException
from omegaconf import OmegaConf
from omegaconf.errors import OmegaConfBaseException

from dlzoo.config import schema
from dlzoo.config.catalog import BUILT_IN, GROUPS, Catalog
from dlzoo.config.overrides import VERBATIM_KEYS, for_hydra, read_options, split, verbatim_value
from dlzoo.config.pairings import check_pairing, check_trainer
from dlzoo.config.paths import absolute
from dlzoo.errors import DlzooError, unknown


@dataclass(frozen=True)
class Resume:
    """A run to continue, with the only settings that may change on the way."""

    folder: str
    changes: dict[str, str]


def read_request(words: Sequence[str], config_dir: str | Path | None) -> schema.Config | Resume:
    keys = [split(word)[0] for word in words]
    if "resume" not in keys:
        return compose(words, config_dir)
    if fixed := [key for key in keys if key not in ("resume", *schema.MOVABLE)]:
        raise DlzooError(
            f"A resumed run keeps its settings, so leave out {', '.join(fixed)}. "
            "To train on from its weights with other settings, use init_from=RUN."
        )
    options = read_options(words, ["resume"], schema.MOVABLE)
    return Resume(options.pop("resume"), options)


def compose(words: Sequence[str], config_dir: str | Path | None = None) -> schema.Config:
    """Later wins: the groups' defaults, recipes, the experiment, then `words`."""
    catalog = Catalog(config_dir)
    groups, settings, verbatim = [], [], {}
    for word in words:
        key, value = split(word)
        if key == "workers" or key.startswith(("hydra/launcher", "hydra.launcher")):
            raise DlzooError(f"{key} is for a sweep. Add -m, or use torchrun for one run.")
        if key.startswith(("hydra.", "hydra/")):
            raise DlzooError(f"dlzoo does not use {key}. A run's folder is output_dir=FOLDER.")
        if key in VERBATIM_KEYS:
            verbatim[key] = verbatim_value(key, value)
        elif key in GROUPS:
            if value == "null" and key in ("recipe", "experiment"):  # which Hydra would refuse
                groups += ["recipe=_none"] if key == "recipe" else []
            else:
                groups.append(for_hydra(f"{key}={value}"))
                catalog.require(key, value)
        else:
            settings.append(for_hydra(word))

    try:
        values = _run_hydra(groups + settings, catalog)
    except (HydraException, OmegaConfBaseException, yaml.YAMLError) as error:
        raise _explain(error, groups, catalog) from None
    for key, given in verbatim.items():
        *group, name = key.split(".")
        section = values[group[0]] if group else values
        if group and name not in section:
            raise DlzooError(
                f"dataset={section['name']} has no setting {name}. "
                "For a file of your own, add dataset=table, arrays, images, series or text."
            )
        section[name] = given
    dataset = values["dataset"]
    if dataset["name"] == "arrays" and dataset["target"] and absolute(dataset["target"]).is_file():
        dataset["target"] = str(absolute(dataset["target"]))
    check_trainer(values["model"], values["trainer"]["name"])
    config = schema.check(values)
    check_pairing(config, catalog)
    if config.dataset.arguments.get("path", "") is None:
        raise DlzooError(f"dataset={config.dataset.name} reads your file. Add dataset.path=FILE.")
    return config


@contextmanager
def own_hydra() -> Iterator[None]:
    """The caller may be a Hydra application too, so its state is put back afterwards."""
    callers = GlobalHydra.instance().hydra
    GlobalHydra.instance().clear()
    try:
        yield
    finally:
        GlobalHydra.instance().hydra = callers


def _run_hydra(overrides: list[str], catalog: Catalog) -> dict[str, Any]:
    if catalog.own is not None:
        overrides = [*overrides, f"hydra.searchpath=['file://{catalog.own.as_posix()}']"]
    with own_hydra(), hydra.initialize_config_dir(str(BUILT_IN), version_base="1.3"):
        composed = hydra.compose("config", overrides, return_hydra_config=True)

    choices = composed.hydra.runtime.choices
    own_keys = OmegaConf.masked_copy(composed, [str(key) for key in composed if key != "hydra"])
    values = cast(dict[str, Any], OmegaConf.to_container(own_keys, resolve=True))
    for group in ("model", "dataset", "trainer"):
        values[group] = {"name": choices[group]} | values.get(group, {})
    values["dataset"].pop("model_hidden", None)  # the model has read it
    pairing = "{model}_{dataset}_{trainer}".format_map(choices)
    wanted = {
        "recipe/any": "{model}_{trainer}".format_map(choices),
        "recipe/data": "{dataset}_{trainer}".format_map(choices),
        "recipe": pairing if "$" in (choices["recipe"] or "") else choices["recipe"],
    }
    recipes = [f"{group}/{name}" for group, name in wanted.items() if name in catalog.files(group)]
    return values | {"experiment": choices["experiment"], "recipes": recipes}


def _explain(error: Exception, groups: list[str], catalog: Catalog) -> DlzooError:
    if "${trainer}" in str(error):
        return DlzooError(
            "A model's config must name its trainer. Begin the file with these lines:\n"
            "  # @package _global_\n  defaults: [/trainer: backprop, _self_]"
        )
    if not (misspelt := re.match(r"Could not override '(.+?)'\.\nTo append", str(error))):
        return DlzooError(str(error).split("\n\nConfig search path")[0])
    key, known = misspelt[1], [*schema.dotted_keys(_run_hydra(groups, catalog)), "resume"]
    if elsewhere := [k for k in known if k.split(".")[-1] == key.split(".")[-1]]:
        return DlzooError(f"There is no setting '{key}' here. Use {' or '.join(elsewhere)}.")
    section = key.rpartition(".")[0]
    return unknown("setting", key, [k for k in known if k.rpartition(".")[0] == section] or known)
