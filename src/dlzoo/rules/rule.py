"""What the training loop asks of a rule."""

from abc import ABC, abstractmethod

from torch import Tensor


class Rule(ABC):
    @abstractmethod
    def __call__(self, x: Tensor, y: Tensor | None) -> Tensor:
        """Set the parameters' `.grad` for one batch, and return its loss, still on the device."""

    def state_dict(self) -> dict[str, Tensor]:
        """Whatever the rule carries from one batch to the next."""
        return {}

    def load_state_dict(self, state: dict[str, Tensor]) -> None:  # noqa: B027
        pass
