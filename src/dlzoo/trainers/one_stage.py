"""Trainers that train the whole model at once."""

from torch import nn

from dlzoo.config.stages import BackpropSettings, ContrastiveSettings, StageSettings
from dlzoo.data.splits import Data
from dlzoo.rules import ContrastiveDivergence, ErrorCorrection
from dlzoo.tasks import Task
from dlzoo.trainers.trainer import Trainer
from dlzoo.training.stage import Stage


class Backprop(Trainer):
    Settings = BackpropSettings

    def initialise(self, task: Task, data: Data) -> None:
        if self.settings.base_rates:
            task.start_at_base_rates(data.train)

    def stages(self, model: nn.Module, task: Task, data: Data) -> list[Stage]:
        return [self.stage("train", self.settings, task, data, task.backprop_rule(self.settings))]


class Contrastive(Trainer):
    Settings = ContrastiveSettings

    def stages(self, model: nn.Module, task: Task, data: Data) -> list[Stage]:
        return [self.stage("train", self.settings, task, data, ContrastiveDivergence)]


class Perceptron(Trainer):
    Settings = StageSettings

    def stages(self, model: nn.Module, task: Task, data: Data) -> list[Stage]:
        return [self.stage("train", self.settings, task, data, ErrorCorrection)]
