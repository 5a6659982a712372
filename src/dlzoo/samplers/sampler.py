"""What every sampler offers."""

from abc import ABC, abstractmethod

from torch import Tensor

from dlzoo.kernels.products import reusing_weights


class Sampler(ABC):
    """Markov chains, one to a row. `chains` holds all of their state, whatever their length."""

    def __init__(self) -> None:
        self.chains: dict[str, Tensor] = {}

    @property
    def visible(self) -> Tensor:
        """(chains, units) current draws from the target."""
        return self.chains["visible"]

    @abstractmethod
    def init(self, v: Tensor, hidden_drive: Tensor | None = None) -> None:
        """Start one chain at each row. A caller that has an RBM's drive can save it a product."""

    @abstractmethod
    def step(self) -> None:
        """Move every chain once."""

    def run(self, steps: int) -> None:
        with reusing_weights(steps):
            for _ in range(steps):
                self.step()

    def move(self, chain: int, v: Tensor) -> None:
        """Put one chain in another state."""
        self.chains["visible"] = self.chains["visible"].clone()
        self.visible[chain] = v

    def rates(self) -> dict[str, float]:
        """How often moves were accepted since this was last asked."""
        return {}

    def _count(self, accepted: Tensor) -> None:
        """Keep the share of accepted moves, along the last axis."""
        share = accepted.float().mean(dim=-1)
        self.chains["accepted"] = self.chains.get("accepted", 0) + share
        self.chains["tries"] = self.chains.get("tries", share.new_zeros(())) + 1

    def _take_shares(self) -> list[float]:
        if "tries" not in self.chains:
            return []
        return (self.chains.pop("accepted") / self.chains.pop("tries")).flatten().tolist()
