"""What a model learns from its data, how that is scored, and what the finished run can do."""

from collections.abc import Callable
from typing import Any

from torch import nn

from dlzoo.data.specs.spec import Spec
from dlzoo.tasks.boltzmann import boltzmann_task
from dlzoo.tasks.classify import Classify
from dlzoo.tasks.convolutional import Convolutional, ConvolutionalStack
from dlzoo.tasks.density import Density
from dlzoo.tasks.forecast import Forecast
from dlzoo.tasks.generative import Joint
from dlzoo.tasks.next_step import Grammar, NextFrame, NextToken
from dlzoo.tasks.reconstruct import Autoencode, Reconstruct
from dlzoo.tasks.regress import Regress
from dlzoo.tasks.task import Task
from dlzoo.tasks.transcribe import Transcribe
from dlzoo.tasks.watch import Watch

TASKS: dict[str, Callable[[Any, Spec], Task]] = {
    "autoencode": Autoencode,
    "boltzmann": boltzmann_task,
    "classify": Classify,
    "convolutional": Convolutional,
    "convolutional_stack": ConvolutionalStack,
    "density": Density,
    "forecast": Forecast,
    "grammar": Grammar,
    "joint": Joint,
    "next_frame": NextFrame,
    "next_token": NextToken,
    "reconstruct": Reconstruct,
    "regress": Regress,
    "transcribe": Transcribe,
}
# Where a model's own task takes another form on some kind of data.
TOGETHER: dict[tuple[Any, str], type[Task]] = {("autoencode", "forecast"): Watch}


def _maker(model: nn.Module, spec: Spec) -> Callable[[Any, Spec], Task]:
    """The model's `own_task`, if it has one, or else the data's. Either is a name or a class."""
    chosen: Any = getattr(model, "own_task", spec.task)
    chosen = TOGETHER.get((chosen, spec.task), chosen)
    return TASKS[chosen] if isinstance(chosen, str) else chosen


def task_for(model: nn.Module, spec: Spec) -> Task:
    return _maker(model, spec)(model, spec)


def equip(model: nn.Module, spec: Spec) -> None:
    """See `Task.equip`. A task that is chosen by a function adds nothing."""
    getattr(_maker(model, spec), "equip", Task.equip)(model, spec)
