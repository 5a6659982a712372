"""Which models, data sets and trainers work together, as their config files declare."""

from dlzoo.config.catalog import Catalog
from dlzoo.config.schema import Config, Model
from dlzoo.errors import DlzooError


def pairings(catalog: Catalog) -> list[tuple[str, str]]:
    """Every (model, data set) that can train."""
    default = Model.model_fields["needs"].default
    needs = {m: catalog.section("model", m).get("needs", default) for m in catalog.files("model")}
    has = {d: catalog.section("dataset", d).get("has", []) for d in catalog.files("dataset")}
    return [(m, d) for m in needs for d in has if set(needs[m]) <= set(has[d])]


def check_pairing(config: Config, catalog: Catalog) -> None:
    model, dataset = config.model, config.dataset
    if config.trainer.name not in model.trainers:
        trainers = " or ".join(f"trainer={name}" for name in model.trainers)
        raise DlzooError(
            f"model={model.name} can't be trained by trainer={config.trainer.name}. Use {trainers}."
        )
    if lacking := [need for need in model.needs if need not in dataset.has]:
        pairs = pairings(catalog)
        raise DlzooError(
            f"model={model.name} needs {' and '.join(lacking)}, which dataset={dataset.name} lacks."
            f"\n  {model.name} works on: {', '.join(d for m, d in pairs if m == model.name)}"
            f"\n  {dataset.name} works with: {', '.join(m for m, d in pairs if d == dataset.name)}"
        )
    if config.augment.active and "images" not in dataset.has:
        raise DlzooError(
            f"augment distorts images, which dataset={dataset.name} lacks. Leave its settings at 0."
        )
