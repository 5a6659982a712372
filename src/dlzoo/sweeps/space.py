"""Search spaces: YAML files whose values are in Hydra's notation for sweeps."""

from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple

import yaml
from hydra.core.override_parser.types import IntervalSweep
from omegaconf._utils import get_yaml_loader

from dlzoo.config.catalog import Catalog
from dlzoo.config.overrides import as_typed, choices, is_sweep, parse
from dlzoo.config.paths import absolute
from dlzoo.config.schema import Config
from dlzoo.errors import DlzooError
from dlzoo.runtime.files import read_text

if TYPE_CHECKING:
    from optuna import Trial

Space = dict[str, str]  # from a setting to the values that it may take
NOTATION = "interval(0,0.5), tag(log,interval(0.001,0.1)), choice(a,b) or range(1,5)"


def usual_space(config: Config, catalog: Catalog) -> str:
    """That of the model's family; for any other model or trainer, the optimizer's own settings."""
    family = config.model.dotted_name.rpartition(".")[2].lower()
    pretraining_skipped = config.trainer.name == "backprop" != config.model.trainers[0]
    built_in = config.model.dotted_name.startswith("dlzoo.")
    for name in [family, config.model.name] if built_in else [config.model.name]:
        if name in catalog.files("search") and not pretraining_skipped:
            return name
    return "backprop"


def read_space(name: str, catalog: Catalog) -> Space:
    """`name` is one in configs/search, or a file's path."""
    if Path(name).suffix.lower() in (".yaml", ".yml"):
        path = absolute(name)
    else:
        catalog.require("search", name)
        path = catalog.files("search")[name]
    try:
        entries = yaml.load(text := read_text(path), yaml.BaseLoader)  # which leaves values as text
        yaml.load(text, get_yaml_loader())  # which refuses a setting that comes twice
    except yaml.YAMLError as error:
        raise DlzooError(f"{path} is not YAML: {' '.join(str(error).split())}") from None
    if not (entries and isinstance(entries, dict)):
        raise DlzooError(f"{path} should have lines such as trainer.lr: interval(0.001,0.01)")
    space = _dotted(entries)
    for key, values in space.items():
        if not is_sweep(f"{key}={values}"):
            raise DlzooError(f"In {path}, {key}: {values} offers no choice. Write {NOTATION}.")
    return space


def _dotted(entries: dict[str, Any], prefix: str = "") -> Space:
    space: Space = {}
    for key, values in entries.items():
        if isinstance(values, dict):
            space |= _dotted(values, f"{prefix}{key}.")
        else:
            space[prefix + key] = as_typed(values)[1:-1] if isinstance(values, list) else values
    return space


def suggest(space: Space, trial: "Trial") -> dict[str, Any]:
    """The trial's point. One that has values already keeps them."""
    point: dict[str, Any] = {}
    for key, values in space.items():
        if span := _interval(key, values):
            draw: Any = trial.suggest_int if isinstance(span.start, int) else trial.suggest_float
            point[key] = draw(key, span.start, span.end, log=span.log)
        else:
            options = [word.partition("=")[2] for word in choices(f"{key}={values}")]
            point[key] = trial.suggest_categorical(key, options)
    return point


def corners(space: Space) -> list[list[str]]:
    """The words for every setting at its first value, and at its last."""
    ends = []
    for key, values in space.items():
        if (interval := _interval(key, values)) is None:
            options = choices(f"{key}={values}")
        else:
            options = [f"{key}={end!r}" for end in interval[:2]]
        ends.append((options[0], options[-1]))
    return [list(corner) for corner in zip(*ends, strict=True)]


def words_for(point: dict[str, Any]) -> list[str]:
    """Numbers are rounded before they are used, so that the command that repeats them is short."""
    return [f"{k}={f'{v:.3g}' if isinstance(v, float) else v}" for k, v in point.items()]


def split_words(words: Sequence[str]) -> tuple[list[str], Space]:
    """Those that fix a setting, and the space that the others span."""
    searched = [word.partition("=") for word in words if is_sweep(word)]
    return [w for w in words if not is_sweep(w)], {key: values for key, _, values in searched}


class Interval(NamedTuple):
    start: float
    end: float
    log: bool


def _interval(key: str, values: str) -> Interval | None:
    sweep: Any = parse(f"{key}={values}").value() if "interval(" in values else None
    if not isinstance(sweep, IntervalSweep):
        return None
    kind = int if "int(" in values else float
    interval = Interval(kind(sweep.start or 0), kind(sweep.end or 0), "log" in sweep.tags)
    if not interval.start < interval.end or (interval.log and interval.start <= 0):
        raise DlzooError(f"{key}={values} should rise, and on a log scale should start above 0.")
    return interval
