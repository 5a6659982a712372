"""Finding and calling the code that a config names by `_target_`."""

import inspect
import pkgutil
from collections.abc import Callable, Iterator
from typing import Any, get_args

from hydra.utils import instantiate

from dlzoo.config.schema import Config
from dlzoo.config.sections import Target
from dlzoo.config.stages import Decay
from dlzoo.errors import DlzooError, unknown

# The module whose public names a stored run may use for each kind of setting.
HOMES = {
    "model": "dlzoo.models",
    "dataset": "dlzoo.data",
    "trainer": "dlzoo.trainers",
    "rule": "dlzoo.rules",
    "sampler": "dlzoo.samplers",
    "visible_units": "dlzoo.models.units",
    "hidden_units": "dlzoo.models.units",
    "optimizer": "torch.optim",
    "schedule": "torch.optim.lr_scheduler",
}
_OF_STAGE = ("rule", "sampler", "optimizer", "schedule")
_HOLDS = {
    "": ("model", "dataset", "trainer"),
    "model": ("visible_units", "hidden_units"),
    "trainer": ("pretrain", "finetune", *_OF_STAGE),
    "pretrain": _OF_STAGE,
    "finetune": _OF_STAGE,
}


def locate(section: Target, kind: str) -> Callable[..., Any]:
    module, _, name = section.dotted_name.rpartition(".")
    if module == HOMES.get(kind):
        home = pkgutil.resolve_name(module)
        classes_only = module.startswith("torch")  # torch also exports helpers from there
        names = [n for n in home.__all__ if n[0].isupper() or not classes_only]
        names = [n for n in names if n not in ("Optimizer", "LRScheduler")]  # only base classes
        offered = {n.lower(): getattr(home, n) for n in names}
        if name.lower() not in offered:
            own = list(get_args(Decay)) if kind == "schedule" else []
            raise unknown(kind, name, own + [found.__name__ for found in offered.values()])
        return offered[name.lower()]
    try:
        return pkgutil.resolve_name(section.dotted_name)
    except (ImportError, AttributeError, ValueError) as error:
        raise DlzooError(
            f"Can't import the {kind} {section.dotted_name}: {error}. "
            "Check the name, and that its folder is the current one or on PYTHONPATH."
        ) from None


def call(
    section: Target, kind: str, *positional: Any, by: Callable | None = None, **offers: Any
) -> Any:
    """Call a target with its configured arguments, and with those `offers` that it names.

    Args:
        by: stands in for the target, and has its signature.
    """
    target = by or locate(section, kind)
    parameters = inspect.signature(target).parameters
    open_ended = any(p.kind is p.VAR_KEYWORD for p in parameters.values())
    for name in section.arguments:
        if name not in parameters and not open_ended:
            raise unknown(f"{kind} setting", name, parameters)
    built_in = section.dotted_name.rpartition(".")[0] == HOMES.get(kind)
    given = {name: _made(value, name) for name, value in section.arguments.items()}
    arguments = {name: offers[name] for name in offers if name in parameters} | given
    try:
        inspect.signature(target).bind(*positional, **arguments)
    except TypeError as error:
        raise DlzooError(f"The {kind} {section.dotted_name} is {error}. Set it.") from None
    try:
        return target(*positional, **arguments)
    except (TypeError, ValueError) as error:
        if isinstance(error, DlzooError) or not built_in:
            raise  # in the user's own code, the traceback is the help
        raise DlzooError(
            f"The {kind} {section.dotted_name} refuses its settings: {error}"
        ) from None


def naming(target: Any, /, **arguments: Any) -> Target:
    """The section that would name this class or function."""
    name = f"{target.__module__}.{target.__qualname__}"
    return Target.model_validate({"_target_": name, **arguments})


def foreign_code(config: Config) -> list[str]:
    """What the config names that is not part of dlzoo or torch.optim."""
    named = _targets(config.as_dict(), "")
    return [target for kind, target in named if target.rpartition(".")[0] != HOMES.get(kind)]


def refuse_foreign_code(config: Config) -> None:
    """A run folder may come from anyone, so opening it must not import what it likes."""
    if foreign := foreign_code(config):
        raise DlzooError(
            f"This run needs {foreign[0]}, which is not part of dlzoo, and importing it runs its "
            "code. If you trust the run, pass --trust (in Python, trust=True)."
        )


def _made(value: Any, key: str) -> Any:
    """An argument, with whatever it names by `_target_` built."""
    if isinstance(value, list):
        return [_made(item, key) for item in value]
    if not isinstance(value, dict):
        return value
    if "_target_" not in value:
        return {name: _made(item, name) for name, item in value.items()}
    if key.endswith("_units"):
        return call(Target.model_validate(value), key)
    return instantiate(value, _convert_="all")


def _targets(value: Any, key: str) -> Iterator[tuple[str, str]]:
    """Each dotted name, with the kind of thing that it should be."""
    if isinstance(value, list):
        for item in value:
            yield from _targets(item, key)
    elif isinstance(value, dict):
        if "_target_" in value:
            yield key, str(value["_target_"])
        for name, item in value.items():
            # Only dlzoo's own sections are looked up among its public names.
            yield from _targets(item, name if name in _HOLDS.get(key, ()) else "?")
