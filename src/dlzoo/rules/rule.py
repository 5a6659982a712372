"""What the training loop asks of a rule."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Sequence

import torch
from torch import Tensor

BatchMean = Callable[[Tensor, torch.dtype | None], Tensor]


def mean_row(x: Tensor, dtype: torch.dtype | None = None) -> Tensor:
    return x.mean(dim=0, dtype=dtype)


class Rule(ABC):
    """Its constructor gets whichever of `model`, `task`, `settings` and `dtype` it names.

    Attributes:
        adds_up: whether `.grad` is the sum over a batch's examples, and not their mean.
        replayable: whether all that it carries between batches is in `state_dict`, so that a GPU
            may replay its steps without their Python. Each subclass must say so for itself.
        takes_unlabelled: whether x may end with unlabelled examples, for which y has no rows.
    """

    adds_up = takes_unlabelled = False
    replayable = False

    @abstractmethod
    def __call__(self, x: Tensor, y: Tensor | None) -> Tensor:
        """Set the parameters' `.grad` for one batch, and return its loss, still on the device."""

    def descend(
        self, batches: Sequence[tuple[Tensor, Tensor | None]], rates: Iterable[float]
    ) -> list[Tensor]:
        """A shortcut under plain SGD: make these updates itself, and return each one's loss."""
        return []

    def start_epoch(self, x: Tensor, y: Tensor | None) -> None:
        """Called before an epoch's first batch, with some of the training examples."""

    def start_span(self, steps: range, x: Tensor, y: Tensor | None) -> None:
        """Called before each few updates, with their numbers and first batch. Never replayed."""

    def end_step(self) -> None:
        """Called after each update."""

    def end_epoch(self) -> None:
        """Called after its last batch, before the model is scored."""

    def rates(self) -> dict[str, float]:
        """How often its sampler's moves were accepted in this epoch."""
        return {}

    def usual_form(self) -> dict[str, Tensor]:
        """Those of the model's weights that it holds in another form during an epoch."""
        return {}

    def state_dict(self) -> dict[str, Tensor]:
        """Whatever the rule carries from one batch to the next."""
        return {}

    def load_state_dict(self, state: dict[str, Tensor]) -> None:
        """Take up what `state_dict` gave."""
