"""Which models, data sets and trainers work together, as their config files declare."""

from collections import defaultdict
from itertools import permutations
from typing import Any

from dlzoo.config.catalog import Catalog
from dlzoo.config.schema import Config, Model
from dlzoo.config.stages import BUILT_IN
from dlzoo.errors import DlzooError


def pairings(catalog: Catalog) -> dict[tuple[str, str], list[str]]:
    """For each model and each of its trainers, the data sets that it can train on."""
    usual = {key: Model.model_fields[key].default for key in ("needs", "trainers")}
    datasets = {name: catalog.section("dataset", name) for name in catalog.files("dataset")}
    found = {}
    for name in catalog.files("model"):
        own = usual | catalog.section("model", name)
        for trainer in own["trainers"]:
            has_recipe = (recipe := f"{name}_{trainer}") in catalog.files("recipe/any")
            model = own | (catalog.section("recipe/any", recipe) if has_recipe else {}).get(
                "model", {}
            )
            found[name, trainer] = [
                dataset
                for dataset, offers in datasets.items()
                if not (_lacking(model, offers) or _lacking(offers, model))
            ]
    return found


def pairings_table(catalog: Catalog) -> str:
    """In Markdown. Models that take the same trainers and data share a row."""
    trainers, rows = defaultdict(list), defaultdict(list)
    for (model, trainer), datasets in pairings(catalog).items():
        trainers[model, tuple(datasets)].append(trainer)
    for (model, shared), names in trainers.items():
        rows[tuple(names), shared].append(model)
    lines = ["| `model=` | `trainer=`, the default first | `dataset=` |", "| --- | --- | --- |"]
    for columns, models in rows.items():
        cells = (", ".join(f"`{name}`" for name in column) for column in (models, *columns))
        lines.append(f"| {' | '.join(cells)} |")
    return "\n".join(lines)


def _lacking(one: dict[str, Any], other: dict[str, Any]) -> str:
    """What one side needs, and the other does not have."""
    has = other.get("has", [])
    wants = [need for need in one.get("needs", []) if need not in has]
    return " and ".join(
        wants + [f"inputs other than {k}" for k in one.get("not_for", []) if k in has]
    )


def check_trainer(model: dict[str, Any], section: dict[str, Any]) -> None:
    """Before the schema, which would complain of the settings that the model has for its own.

    A file that builds on a built-in trainer suits the same models. A user's own class suits any.
    """
    trainer, suited = section["name"], model.get("trainers", Model.model_fields["trainers"].default)
    kind, _ = BUILT_IN.get(section.get("_target_", ""), (None, None))
    if kind and kind not in suited and trainer not in suited:
        trainers = " or ".join(f"trainer={name}" for name in suited)
        raise DlzooError(
            f"model={model['name']} can't be trained by trainer={trainer}. Use {trainers}."
        )


def check_pairing(config: Config, catalog: Catalog) -> None:
    model, dataset = config.model, config.dataset
    sides = {f"model={model.name}": dict(model), f"dataset={dataset.name}": dict(dataset)}
    for one, other in permutations(sides):
        if lacking := _lacking(sides[one], sides[other]):
            pairs = pairings(catalog)
            models = dict.fromkeys(name for name, by in pairs if dataset.name in pairs[name, by])
            datasets = pairs.get((model.name, config.trainer.name), [])
            raise DlzooError(
                f"{one} needs {lacking}, which {other} lacks.\n"
                f"  {model.name} works on: {', '.join(datasets)}\n"
                f"  {dataset.name} works with: {', '.join(models)}"
            )
    if config.augment.active and "images" not in dataset.has:
        raise DlzooError(
            f"augment distorts images, which dataset={dataset.name} lacks. Leave its settings at 0."
        )
