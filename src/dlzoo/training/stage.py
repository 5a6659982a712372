"""One stretch of training."""

import math
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cached_property

import torch
from torch import Tensor, nn

from dlzoo.config.stages import StageSettings
from dlzoo.data.splits import Data, Split
from dlzoo.errors import DlzooError
from dlzoo.evaluation.tracking import Tracker
from dlzoo.rules import Rule
from dlzoo.tasks import Task
from dlzoo.training.weighting import with_balanced_classes


@dataclass(frozen=True)
class Stage:
    """A rule, what it trains, and for how long.

    Attributes:
        key: where its settings are in the config, for messages.
        task: of the part that is in training.
        scored: of the network, from the data's inputs on, that validation measures.
        lr_key: which of the settings gave `lr`.
        transform: from the data's inputs and targets to the rule's inputs, if they differ.
        finish: runs once when the stage has ended.
        needs_targets: if not, it learns from the unlabelled examples too.
    """

    name: str
    key: str
    settings: StageSettings
    examples: int
    dtype: torch.dtype
    rule: Rule
    task: Task
    scored: Task
    fewest_auto_epochs: int = 10
    lr_key: str = "lr"
    transform: Callable[[Tensor, Tensor | None], Tensor] | None = None
    finish: Callable[[], None] | None = None
    needs_targets: bool = True

    def source(self, data: Data) -> Split:
        return data.train if self.needs_targets else data.inputs

    @property
    def model(self) -> nn.Module:
        """The part that is in training."""
        return self.task.model

    @property
    def tracker(self) -> Tracker | None:
        """What follows an RBM's log Z through this stage."""
        tracker = self.task.tracker
        return tracker if tracker is not None and tracker.is_on else None

    @property
    def lr(self) -> float:
        return float(self.settings.lr)

    @property
    def precision(self) -> str:
        return str(self.dtype).removeprefix("torch.")

    @cached_property
    def parameters(self) -> dict[str, nn.Parameter]:
        """Those that learn."""
        named, frozen = dict(self.model.named_parameters()), tuple(self.settings.freeze)
        for start in frozen:
            if not any(name.startswith(start) for name in named):
                raise DlzooError(
                    f"{self.key}.freeze names {start}, but no parameter begins so. "
                    f"Stage {self.name} has: {', '.join(named)}."
                )
        learning = {n: p for n, p in named.items() if p.requires_grad and not n.startswith(frozen)}
        if not learning:
            raise DlzooError(f"Nothing is left to learn in stage {self.name}. Freeze less.")
        return learning

    @contextmanager
    def freezing(self) -> Iterator[None]:
        learning = set(self.parameters.values())
        frozen = [p for p in self.model.parameters() if p.requires_grad and p not in learning]
        for parameter in frozen:
            parameter.requires_grad_(False)
        try:
            yield
        finally:
            for parameter in frozen:
                parameter.requires_grad_(True)

    def set_training_mode(self) -> None:
        """A frozen batch norm keeps its statistics too."""
        self.model.train()
        for name, module in self.model.named_modules() if self.settings.freeze else ():
            is_frozen = f"{name}.weight" not in self.parameters and getattr(module, "affine", False)
            if is_frozen and hasattr(module, "running_mean"):
                module.eval()

    def primary_key(self, row: dict[str, float]) -> str:
        """Of the metric that says how well the stage goes."""
        ranking = self.scored.ranking
        return ranking.key(row, "val") or ranking.key(row, "train") or "loss"

    def watched_key(self, row: dict[str, float]) -> str:
        """Of the metric that early stopping and a scheduler go by."""
        by_nll = self.settings.watch == "nll" and "val/nll" in row
        name = "nll" if by_nll else self.scored.ranking.primary
        choices = [f"val/weighted_{name}", "val/nll" if by_nll else self.scored.stopping_key]
        return next((key for key in choices if key and key in row), self.primary_key(row))

    def weighted(self, split: Split) -> Split:
        """With the weights that its examples have in this stage."""
        is_balanced = self.settings.balances_classes and len(split)
        return with_balanced_classes(split) if is_balanced else split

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
