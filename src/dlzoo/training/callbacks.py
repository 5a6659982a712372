"""Users' own code, called as training goes."""

from collections.abc import Sequence
from typing import Any

import torch

from dlzoo.errors import DlzooError
from dlzoo.runtime import distributed
from dlzoo.runtime.random import seeded
from dlzoo.training.stage import Stage


class Callback:
    """Its random draws do not change the run's. Of several ranks, only rank 0 calls it."""

    def stage_started(self, stage: Stage) -> None:
        """Called again if the run is resumed in this stage."""

    def epoch_ended(self, stage: Stage, row: dict[str, Any]) -> dict[str, float] | None:
        """Any numbers that it returns join the epoch's `row` of history."""
        return None

    def stage_ended(self, stage: Stage) -> None: ...

    def state_dict(self) -> dict[str, Any]:
        """Tensors and numbers to keep in each checkpoint."""
        return {}

    def load_state_dict(self, state: dict[str, Any]) -> None: ...


class Callbacks:
    """All of a run's, called as one.

    Attributes:
        metrics: the names of what they have returned.
    """

    def __init__(self, callbacks: Sequence[Callback], seed: int, device: torch.device) -> None:
        for callback in callbacks:
            if not isinstance(callback, Callback):
                raise DlzooError(f"{callback!r} should be an instance of dlzoo.Callback.")
        self.callbacks, self.seed, self.device = list(callbacks), seed, device
        self.metrics: list[str] = []

    def stage_started(self, stage: Stage) -> None:
        self._call("stage_started", stage, "start")

    def epoch_ended(self, stage: Stage, row: dict[str, Any]) -> dict[str, float]:
        added = self._call("epoch_ended", stage, row["epoch"], dict(row))
        if taken := added.keys() & row.keys():
            raise DlzooError(f"The history has {min(taken)} already. Rename the callback's metric.")
        self.metrics = list(dict.fromkeys([*self.metrics, *added]))
        return added

    def stage_ended(self, stage: Stage) -> None:
        self._call("stage_ended", stage, "end")

    def state_dict(self) -> dict[str, Any]:
        return {"metrics": self.metrics, "each": [c.state_dict() for c in self.callbacks]}

    def load_state_dict(self, state: dict[str, Any]) -> None:
        self.metrics = state["metrics"]
        if len(state["each"]) > len(self.callbacks):
            raise DlzooError("This run had more callbacks. Give them to dlzoo.fit again")
        for callback, own in zip(self.callbacks, state["each"], strict=False):
            callback.load_state_dict(own)

    def _call(self, method: str, stage: Stage, moment: object, *more: Any) -> dict[str, float]:
        def call_each() -> dict[str, float]:
            added: dict[str, Any] = {}
            with seeded(self.seed, "callbacks", stage.name, moment, device=self.device):
                for callback in self.callbacks:
                    added |= getattr(callback, method)(stage, *more) or {}
            return {name: _number(name, value) for name, value in added.items()}

        return distributed.by_leader(call_each) if self.callbacks else {}


def _number(name: str, value: Any) -> float:
    try:
        return float(value.detach() if isinstance(value, torch.Tensor) else value)
    except (TypeError, ValueError, RuntimeError):
        raise DlzooError(f"A callback's metric {name} should be one number.") from None
