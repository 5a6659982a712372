"""Trainers that train the whole model at once."""

from typing import Any

from torch import nn

from dlzoo.config.stages import BackpropSettings, ContrastiveSettings, StageSettings
from dlzoo.data.splits import Data
from dlzoo.rules import ErrorCorrection
from dlzoo.tasks import Task
from dlzoo.trainers.trainer import Trainer
from dlzoo.training.stage import Stage


class Backprop(Trainer):
    Settings = BackpropSettings

    def initialise(self, task: Task, data: Data) -> None:
        if self.settings.base_rates:
            task.start_at_base_rates(data.train)

    def stages(self, model: nn.Module, task: Task, data: Data) -> list[Stage]:
        return [self.backprop_stage("train", self.settings, task, data)]


class Contrastive(Trainer):
    Settings = ContrastiveSettings

    def initialise(self, task: Any, data: Data) -> None:
        """A rule of the user's own may take values for states, so it gets a variance of 1."""
        if data.spec.layout and self.settings.rule is None:
            task.model.covariance.start_at(data.spec.prepare(data.inputs.sample(1000).x[:]))

    def stages(self, model: nn.Module, task: Any, data: Data) -> list[Stage]:
        settings = self.settings
        stage = self.stage("train", settings, task, data, task.pretraining_rule(settings))
        if settings.tracking and task.tracker is not None:
            steps = settings.tracking * len(data.inputs) * (settings.gibbs_steps + 1)
            task.tracker.start(task.rates, steps, stage.dtype, settings.jumps)
        return [stage]


class Perceptron(Trainer):
    Settings = StageSettings

    def stages(self, model: nn.Module, task: Task, data: Data) -> list[Stage]:
        return [self.stage("train", self.settings, task, data, ErrorCorrection)]
