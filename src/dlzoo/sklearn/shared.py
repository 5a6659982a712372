"""From an estimator's parameters to a finished training."""

from functools import cache
from numbers import Integral
from typing import Any

import numpy as np

from dlzoo.config import schema
from dlzoo.config.compose import compose
from dlzoo.errors import DlzooError
from dlzoo.training.loop import Observer
from dlzoo.training.stage import Stage


class Printer(Observer):
    def __init__(self, estimator: Any) -> None:
        self.name, self.verbose = type(estimator).__name__, estimator.verbose

    def epoch_ended(self, stage: Stage, row: dict[str, Any]) -> None:
        if self.verbose:
            scores = (f"{k} {v:.4g}" for k, v in row.items() if k.startswith(("train/", "val/")))
            print(f"[{self.name}] {stage.name}, epoch {row['epoch']}: {', '.join(scores)}")


def configured(model: str, changes: dict[str, Any], names: dict[str, str]) -> schema.Config:
    """The config of `model=MODEL dataset=arrays`, with these dotted keys changed.

    Args:
        names: the estimator's own for some of those keys, for messages.
    """
    values = _defaults(model).as_dict()
    for key, value in changes.items():
        *parents, name = key.split(".")
        section = values
        for parent in parents:
            section = section[parent]
        section[name] = np.asarray(value).tolist()  # a grid search gives numpy's numbers
    try:
        return schema.check(values)
    except DlzooError as error:
        key, _, complaint = str(error).partition(" ")
        raise DlzooError(f"{names.get(key, key)} {complaint}") from None


@cache
def _defaults(model: str) -> schema.Config:
    return compose([f"model={model}", "dataset=arrays", "dataset.path=unused"])


def seed_of(random_state: int | np.random.RandomState | None) -> int:
    """None is a fresh seed, and takes nothing from numpy's global generator."""
    if isinstance(random_state, np.random.RandomState):
        return int(random_state.randint(2**31))
    if random_state is None:
        return int(np.random.default_rng().integers(2**31))
    if not isinstance(random_state, Integral):
        raise ValueError(f"random_state should be a whole number, not {random_state!r}.")
    return int(random_state)
