"""Which of two runs or epochs is better. A run stores this, so that reports need no model."""

from collections.abc import Collection
from dataclasses import dataclass

OF_CLASS = "_of_"  # joins a metric to one class's label, as in test/recall_of_cat


@dataclass(frozen=True)
class Ranking:
    """Metrics are named without their split, as in "error".

    Attributes:
        primary: the one that early stopping, searches, reports and the console go by.
        rising: those of which more is better.
    """

    primary: str
    rising: list[str]

    def key(self, keys: Collection[str], split: str = "val") -> str | None:
        """The primary metric's key in this split. If the split lacks it, then its first metric."""
        own = [key for key in keys if key.startswith(f"{split}/")]
        return (
            f"{split}/{self.primary}" if f"{split}/{self.primary}" in own else next(iter(own), None)
        )

    def cost(self, key: str, value: float) -> float:
        """Lower is better."""
        name = key.partition(OF_CLASS)[0].rpartition("/")[2]
        return -value if name in self.rising else value
