"""The trainer of a deep Boltzmann machine."""

from typing import Any

from dlzoo.config.stages import BoltzmannSettings
from dlzoo.data.splits import Data
from dlzoo.rules import MeanField
from dlzoo.tasks import Task, task_for
from dlzoo.tasks.boltzmann import DeepDensity
from dlzoo.trainers.layerwise import Greedy
from dlzoo.training.stage import Stage


class Boltzmann(Greedy):
    """Any greedy pretraining, then all layers together, and last the classifier if there is one."""

    Settings = BoltzmannSettings

    def stages(self, model: Any, task: Task, data: Data) -> list[Stage]:
        density = DeepDensity(model, data.spec)
        joint = self.stage("joint", self.settings, density, data, MeanField, finish=model.unroll)
        stages = [*self.pretraining(model, data), joint]
        if model.classifier is None:
            return stages
        of_classifier = task_for(model.classifier, data.spec)
        details = {"scored": task, "transform": model.classifier_inputs}
        return [*stages, self.finetuning(of_classifier, data, **details)]
