"""Trainers that pretrain one layer at a time, and then fine-tune the whole."""

from typing import Any, ClassVar

from torch import nn

from dlzoo import rules
from dlzoo.config.stages import GreedySettings, UpDownTrainerSettings
from dlzoo.data.splits import Data
from dlzoo.errors import DlzooError
from dlzoo.models.stack import Pretrained
from dlzoo.tasks import Task, task_for
from dlzoo.trainers.trainer import Trainer
from dlzoo.training.stage import Stage


class Greedy(Trainer):
    """Each layer learns from the mean states of those below it. Backpropagation comes last."""

    Settings: ClassVar[Any] = GreedySettings

    def stages(self, model: nn.Module, task: Task, data: Data) -> list[Stage]:
        return [*self.pretraining(model, data), self.finetuning(task, data)]

    def pretraining(self, model: nn.Module, data: Data) -> list[Stage]:
        parts = list(getattr(model, "pretrained_layers", list)())
        if not parts:
            raise DlzooError(
                "This model has no layers to pretrain. Use trainer=backprop, or give the model a "
                "method pretrained_layers()."
            )
        finish = getattr(model, "unroll", None)
        return [
            self._pretraining(f"pretrain/{depth}", settings, part, data, finish)
            for depth, (settings, part) in enumerate(
                zip(self.settings.for_layers(len(parts)), parts, strict=True), start=1
            )
        ]

    def finetuning(self, task: Task, data: Data, **details: Any) -> Stage:
        return self.backprop_stage(
            "finetune", self.settings.finetune, task, data, "trainer.finetune", **details
        )

    def _pretraining(
        self, name: str, settings: Any, part: Pretrained, data: Data, finish: Any
    ) -> Stage:
        task, lr_key = task_for(part.layer, data.spec), "lr"
        if getattr(part.layer, "has_linear_code", False):
            # On tables, base rates made the code no better, and sometimes much worse.
            for_code = {"lr": settings.code_lr, "base_rates": False}
            settings, lr_key = settings.model_copy(update=for_code), "code_lr"
        return self.stage(
            name,
            settings,
            task,
            data,
            task.pretraining_rule(settings),
            "trainer.pretrain",
            lr_key=lr_key,
            scored=task_for(part.scored, data.spec),
            transform=part.inputs,
            finish=finish,
            needs_targets=part.needs_targets,
        )


class UpDown(Greedy):
    """The same pretraining, and then the up-down algorithm."""

    Settings = UpDownTrainerSettings

    def finetuning(self, task: Task, data: Data, **details: Any) -> Stage:
        if not hasattr(task.model, "wake"):
            raise DlzooError(
                "Up-down needs a belief net. Set model._target_=dlzoo.models.BeliefNet."
            )
        return self.stage(
            "finetune", self.settings.finetune, task, data, rules.UpDown, "trainer.finetune"
        )
