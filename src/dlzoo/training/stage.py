"""One stretch of training."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property

import torch
from torch import Tensor, nn

from dlzoo.config.schema import StageSettings
from dlzoo.data.splits import Split
from dlzoo.rules.rule import Rule


@dataclass(frozen=True)
class Stage:
    """A rule, what it trains, and for how long.

    Attributes:
        key: where its settings are in the config, for messages.
        lr_key: which of those settings gave `lr`.
        trained: the module whose parameters change.
        scored: the network, from the data's inputs on, that validation measures.
        transform: from the data's inputs to the rule's, if they differ.
        monitor: further measures after each epoch, from samples of training and validation data.
        finish: runs once when the stage has ended.
    """

    name: str
    key: str
    settings: StageSettings
    lr: float
    examples: int
    dtype: torch.dtype
    rule: Rule
    trained: nn.Module
    scored: nn.Module
    fewest_auto_epochs: int = 10
    lr_key: str = "lr"
    transform: Callable[[Tensor], Tensor] | None = None
    monitor: Callable[[Split, Split], dict[str, float]] | None = None
    finish: Callable[[], None] | None = None

    @property
    def precision(self) -> str:
        return str(self.dtype).removeprefix("torch.")

    @property
    def parameters(self) -> dict[str, nn.Parameter]:
        return {name: p for name, p in self.trained.named_parameters() if p.requires_grad}

    @property
    def steps_per_epoch(self) -> int:
        return math.ceil(self.examples / int(self.settings.batch_size))

    @property
    def epochs(self) -> int:
        if self.settings.epochs == "auto":  # small data sets need more passes for as many updates
            updates = self.settings.updates
            enough = min(round(updates / self.steps_per_epoch), updates // 10)
            return max(enough, self.fewest_auto_epochs)
        return self.settings.epochs

    @cached_property
    def steps(self) -> int:
        return self.epochs * self.steps_per_epoch
