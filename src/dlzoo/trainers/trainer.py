"""What every trainer has, and how a stage is made from its settings."""

import inspect
import logging
from abc import ABC, abstractmethod
from collections.abc import Callable
from typing import Any, ClassVar

import torch
from torch import nn

from dlzoo.config import schema, targets
from dlzoo.config.sections import Section
from dlzoo.config.stages import BackpropSettings, StageSettings
from dlzoo.data.splits import Data
from dlzoo.errors import DlzooError
from dlzoo.rules import Rule
from dlzoo.runtime import distributed
from dlzoo.runtime.device import choose_dtype
from dlzoo.tasks import Task
from dlzoo.training.stage import Stage

log = logging.getLogger(__name__)


class Trainer(ABC):
    """`settings` are the config's, as an instance of the class's `Settings`."""

    Settings: ClassVar[type[Section]] = BackpropSettings
    settings: Any
    precision: str

    @abstractmethod
    def stages(self, model: nn.Module, task: Task, data: Data) -> list[Stage]:
        """In the order that they run."""

    def initialise(self, task: Task, data: Data) -> None:
        """Set whichever first weights depend on the data. Those of `init_from` come after."""

    def stage(
        self,
        name: str,
        settings: StageSettings,
        task: Task,
        data: Data,
        rule: Callable[..., Rule],
        key: str = "trainer",
        **details: Any,
    ) -> Stage:
        """A stage that trains the task's model by this rule, unless its settings name another."""
        if settings.patience and not len(data.val):
            log.info(f"With no validation data, {key}.patience is off and the last epoch is kept.")
            settings = settings.model_copy(update={"patience": None})
        if settings.balances_classes and not task.has_classes:
            raise DlzooError(f"{key}.class_weight is for classifiers. Set it to null.")
        settings = settings.settled(task.usual_rate)
        section = settings.rule or targets.naming(rule)
        rule = targets.locate(settings.rule, "rule") if settings.rule else rule
        dtype = self._dtype(task.model, settings, rule, data.train.x.device)
        offers = {"model": task.model, "task": task, "settings": settings, "dtype": dtype}
        offers |= {"batch_mean": distributed.batch_mean, "precision": self.precision}
        made = targets.call(section, "rule", by=rule, **offers)
        if not isinstance(made, Rule):
            raise DlzooError(
                f"{key}.rule={section.dotted_name} should be a subclass of dlzoo.Rule."
            )
        details.setdefault("scored", task)
        # One pass over a long text is many updates.
        details.setdefault("fewest_auto_epochs", 1 if data.train.consecutive else 10)
        # With few labels an epoch is as long as with all, so that the same recipes serve.
        needs_targets = details.setdefault("needs_targets", task.needs_targets)
        whole = data.has_few_labels or made.takes_unlabelled or not needs_targets
        examples = len(data.inputs if whole else data.train)
        return Stage(name, key, settings, examples, dtype, made, task, **details)

    def backprop_stage(
        self, name: str, settings: Any, task: Task, data: Data, key: str = "trainer", **details: Any
    ) -> Stage:
        """By the rule that the task chooses, with `consistency: auto` decided from the data."""
        if settings.consistency == "auto":
            helps = data.has_few_labels and task.has_probabilities and not settings.rule
            settings = settings.model_copy(update={"consistency": float(helps)})
        return self.stage(name, settings, task, data, task.backprop_rule(settings), key, **details)

    def _dtype(
        self, model: nn.Module, settings: Any, rule: Callable[..., Rule], device: torch.device
    ) -> torch.dtype:
        """Code that does not ask for the precision gets float32."""
        own_sampler = not isinstance(getattr(settings, "sampler", ""), str)
        if own_sampler or "dtype" not in inspect.signature(rule).parameters:
            return torch.float32
        work = int(settings.batch_size) * sum(p.numel() for p in model.parameters())
        return choose_dtype(self.precision, device, work)


def make_trainer(section: schema.Trainer, precision: str) -> Trainer:
    """The keys that its constructor names are its own arguments, and the others its settings."""
    kind: Any = targets.locate(section, "trainer")
    if not (inspect.isclass(kind) and issubclass(kind, Trainer)):
        raise DlzooError(f"trainer._target_={section.dotted_name} should be a dlzoo.Trainer.")
    values = section.arguments
    own = {key: values.pop(key) for key in inspect.signature(kind).parameters if key in values}
    trainer = targets.call(targets.naming(kind, **own), "trainer", by=kind)
    trainer.settings = schema.check_section(kind.Settings, values, "trainer")
    trainer.precision = precision
    return trainer
