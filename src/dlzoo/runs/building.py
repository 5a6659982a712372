"""From a config and its data to its model and its training."""

from collections.abc import Sequence
from dataclasses import replace

from torch import nn

from dlzoo.config import targets
from dlzoo.config.schema import Config
from dlzoo.data.specs.spec import Spec
from dlzoo.data.splits import Data
from dlzoo.errors import DlzooError
from dlzoo.runs.loading import build_data, prepared_as_before
from dlzoo.runs.views import as_the_model_reads
from dlzoo.runs.weights import initialise_from, stored_classes
from dlzoo.runtime import memory
from dlzoo.runtime.device import choose_device
from dlzoo.runtime.random import seeded
from dlzoo.tasks import equip, task_for
from dlzoo.trainers.trainer import make_trainer
from dlzoo.training.auto_sizes import adapted
from dlzoo.training.callbacks import Callback
from dlzoo.training.feasibility import check_batches
from dlzoo.training.loop import Training

COPIES_IN_TRAINING = 4  # weights, gradients, the optimizer's state and a checkpoint, at the least


def build_model(config: Config, spec: Spec, copies: int = 1) -> nn.Module:
    """The model takes whichever of the data's sizes it names, if so many `copies` of it fit."""
    visible_units = config.model.arguments.get("visible_units")
    if spec.units == "gaussian" and visible_units in ("binary", "softmax", "noisy_relu"):
        raise DlzooError("Real values need Gaussian visible units. Leave model.visible_units out.")
    if visible_units == "categorical":
        raise DlzooError(
            f"Categorical visible units need one-hot groups, which dataset={config.dataset.name} "
            "lacks. Leave model.visible_units out."
        )
    what, mend = (
        f"model={config.model.name}, as it is set,",
        "Lower model.hidden, or its other sizes.",
    )
    with seeded(config.seed, "weights"), memory.Budget(copies, what, mend):
        model = targets.call(config.model, "model", **spec.sizes, visible_units=spec.units)
    if not isinstance(model, nn.Module):
        raise DlzooError(
            f"model._target_={config.model.dotted_name} should give a torch.nn.Module."
        )
    equip(model, spec)
    return model


def prepare(config: Config) -> Training:
    """A fresh training, with no run folder."""
    data = prepared_as_before(config, build_data(config))
    return build_training(adapted(config, data), data, initialise=True)


def build_training(
    config: Config,
    data: Data,
    callbacks: Sequence[Callback] = (),
    initialise: bool = False,
    scored: bool = True,
) -> Training:
    """Of an `adapted` config. With `initialise`, the model takes any weights of `init_from`."""
    if "images" in _needs(config):
        data = replace(data, spec=data.spec.as_square_images())
    data = as_the_model_reads(config, data)
    _check_needs(config, data.spec)
    trainer, device = make_trainer(config.trainer, config.precision), choose_device(config.device)
    model = build_model(config, data.spec, COPIES_IN_TRAINING)
    task = task_for(model, data.spec)
    trainer.initialise(task, data)
    if initialise and config.init_from:
        initialise_from(config.init_from, model, fresh=_for_other_classes(config, data.spec, model))
    with memory.explaining_shortage(f"on {device}", "Use a smaller model, or device=cpu."):
        model, data = model.to(device), data.to(device)
    if task.generates or hasattr(model, "as_generative"):
        data = data.with_base_rates() if scored else data
        task.spec = data.spec
    with seeded(config.seed, "rules", device=device):
        stages = [stage for stage in trainer.stages(model, task, data) if stage.epochs]
        named = [targets.call(section, "callback") for section in config.callbacks.values()]
    for stage in stages:
        check_batches(stage, data)
    return Training(task, stages, data, config.augment, config.seed, [*named, *callbacks], scored)


def _for_other_classes(config: Config, spec: Spec, model: nn.Module) -> set[str]:
    """If `init_from` knew other classes, the arrays whose size depends on the classes."""
    before = stored_classes(str(config.init_from), unknown=spec.classes)
    if before == spec.classes or not spec.outputs:
        return set()
    wider = replace(spec, classes=list(range(spec.outputs + 1)))
    own, others = model.state_dict(), build_model(config, wider).state_dict()
    return {name for name in own if own[name].shape != others[name].shape}


def _needs(config: Config) -> list[str]:
    return [*config.model.needs, "images"] if config.augment.active else config.model.needs


def _check_needs(config: Config, spec: Spec) -> None:
    """What a user's file has is known only once it has been read."""
    lacks = {
        "targets": (not spec.outputs, "a target. Set dataset.target, or use model=autoencoder"),
        "classes": (not spec.classes, "class labels. See dataset.target and dataset.task"),
        "images": (
            not spec.is_image,
            "images, but these rows are not squares of pixels. Try model=mlp",
        ),
        "sequences": (
            len(spec.shape) == 1 and not spec.stepwise,
            "sequences or images, such as an array of (examples, time, features). Try model=mlp",
        ),
    }
    if config.dataset.name == "images":
        lacks["targets"] = lacks["classes"] = (not spec.classes, "a folder for each class")
    for need in _needs(config):
        if spec.is_own and need in lacks and lacks[need][0]:
            raise DlzooError(f"model={config.model.name}, as it is set, needs {lacks[need][1]}.")
