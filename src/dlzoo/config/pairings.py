"""Which models, data sets and trainers work together, as their config files declare."""

from itertools import permutations
from typing import Any

from dlzoo.config.catalog import Catalog
from dlzoo.config.schema import Config, Model
from dlzoo.errors import DlzooError


def pairings(catalog: Catalog) -> list[tuple[str, str]]:
    """Every (model, data set) that can train."""
    usual = {"needs": Model.model_fields["needs"].default}
    models = {name: usual | catalog.section("model", name) for name in catalog.files("model")}
    datasets = {name: catalog.section("dataset", name) for name in catalog.files("dataset")}
    return [
        (m, d)
        for m, model in models.items()
        for d, dataset in datasets.items()
        if not (_lacking(model, dataset) or _lacking(dataset, model))
    ]


def _lacking(one: dict[str, Any], other: dict[str, Any]) -> str:
    """What one side needs, and the other does not have."""
    return " and ".join(need for need in one.get("needs", []) if need not in other.get("has", []))


def check_pairing(config: Config, catalog: Catalog) -> None:
    model, dataset = config.model, config.dataset
    if config.trainer.name not in model.trainers:
        trainers = " or ".join(f"trainer={name}" for name in model.trainers)
        raise DlzooError(
            f"model={model.name} can't be trained by trainer={config.trainer.name}. Use {trainers}."
        )
    sides = {f"model={model.name}": dict(model), f"dataset={dataset.name}": dict(dataset)}
    for one, other in permutations(sides):
        if lacking := _lacking(sides[one], sides[other]):
            pairs = pairings(catalog)
            raise DlzooError(
                f"{one} needs {lacking}, which {other} lacks.\n"
                f"  {model.name} works on: {', '.join(d for m, d in pairs if m == model.name)}\n"
                f"  {dataset.name} works with: "
                + ", ".join(m for m, d in pairs if d == dataset.name)
            )
    if config.augment.active and "images" not in dataset.has:
        raise DlzooError(
            f"augment distorts images, which dataset={dataset.name} lacks. Leave its settings at 0."
        )
