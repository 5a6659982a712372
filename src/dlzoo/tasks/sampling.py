"""What every task's `sample` shares: its seed, and the checks of its settings."""

import inspect
from collections.abc import Callable
from functools import wraps
from numbers import Integral, Real
from typing import Any

from dlzoo.errors import DlzooError
from dlzoo.evaluation.inference import inferring
from dlzoo.runtime.random import seeded

LEAST = {"n": 1, "steps": 1, "frames": 1, "top_k": 1, "temperature": 0}


def sampled(draw: Callable[..., Any]) -> Callable[..., Any]:
    """Settings that are None keep their defaults."""
    offered = list(inspect.signature(draw).parameters)[1:]

    @wraps(draw)
    def checked(task: Any, seed: int = 0, **how: Any) -> Any:
        how = {key: value for key, value in how.items() if value is not None}
        for key, value in how.items():
            if key not in offered:
                taken = ", ".join(offered)
                raise DlzooError(f"This run's samples take {taken} and seed, not {key}.")
            if key in LEAST and not isinstance(value, Real if key == "temperature" else Integral):
                raise DlzooError(f"{key} should be a whole number, not {value!r}.")
            if key in LEAST and not value >= LEAST[key]:
                raise DlzooError(f"{key} should be {LEAST[key]} or more, not {value}.")
        with inferring(), seeded("sample", seed, device=next(task.model.parameters()).device):
            return draw(task, **how)

    return checked
