"""From a config to its data, its model and its training."""

from dataclasses import replace
from typing import Any

from torch import nn

from dlzoo.config import targets
from dlzoo.config.schema import Config
from dlzoo.data.builtin.binary import binarised
from dlzoo.data.builtin.strings import StringSpec
from dlzoo.data.download import data_folder
from dlzoo.data.specs.columns import TableSpec
from dlzoo.data.specs.spec import Spec
from dlzoo.data.splits import Data
from dlzoo.errors import DlzooError
from dlzoo.models import RBM, BeliefNet
from dlzoo.runs.weights import initialise_from
from dlzoo.runtime import memory
from dlzoo.runtime.device import choose_device
from dlzoo.runtime.random import seeded
from dlzoo.training.adapting import adapted
from dlzoo.training.loop import Training
from dlzoo.training.trainers import plan

COPIES_IN_TRAINING = 4  # weights, gradients, the optimizer's state and a checkpoint, at the least


def build_data(config: Config, stored: Spec | None = None) -> Data:
    """With the `stored` spec of a run, a user's data is read as that run read it, and checked."""
    stored = stored if stored and stored.is_own else None
    with memory.explaining_shortage(f"in dataset={config.dataset.name}", "Use less of the data."):
        folder = data_folder(config.data_dir)
        data = targets.call(config.dataset, "dataset", data_dir=folder, stored=stored)
    if stored:
        require_same_data(config, replace(stored, digest=data.spec.digest), stored)
        data = replace(data, spec=replace(stored, binarisation="none", base_rates=None))
    return data if (how := config.dataset.binarize) == "none" else binarised(data, how)


def require_same_data(config: Config, found: Spec, stored: Spec) -> None:
    name = config.dataset.arguments.get("path", f"dataset={config.dataset.name}")
    if stored.digest != found.digest:
        raise DlzooError(
            f"{name} has changed since this run began. Give the original as dataset.path=FILE, "
            "or train a new run on it."
        )
    if stored.is_own and found.decisions != stored.decisions:
        raise DlzooError(f"{name} is now read otherwise than when this run began. Train a new run.")


def build_model(config: Config, spec: Spec, copies: int = 1) -> nn.Module:
    """The model takes whichever of the data's sizes it names, if so many `copies` of it fit."""
    sizes: dict[str, Any] = {"inputs": spec.inputs, "outputs": spec.outputs, "shape": spec.shape}
    if isinstance(spec, StringSpec):
        sizes["steps"] = spec.longest + 1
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
        model = targets.call(config.model, "model", **sizes, visible_units=spec.units)
    if not isinstance(model, nn.Module):
        raise DlzooError(
            f"model._target_={config.model.dotted_name} should give a torch.nn.Module."
        )
    return model


def prepare(config: Config) -> Training:
    """A fresh training, with no run folder."""
    data = build_data(config)
    return build_training(adapted(config, data), data, initialise=True)


def build_training(
    config: Config, data: Data, initialise: bool = False, scored: bool = True
) -> Training:
    """Of an `adapted` config. With `initialise`, the model takes any weights of `init_from`."""
    if "images" in _needs(config):
        data = replace(data, spec=data.spec.as_square_images())
    _check_needs(config, data.spec)
    device, model = choose_device(config.device), build_model(config, data.spec, COPIES_IN_TRAINING)
    if initialise and config.init_from:
        initialise_from(config.init_from, model)
    with memory.explaining_shortage(f"on {device}", "Use a smaller model, or device=cpu."):
        model, data = model.to(device), data.to(device)
    if isinstance(model, RBM | BeliefNet) and scored:
        data = data.with_base_rates()
    stages = plan(model, config.trainer, data, config.precision)
    return Training(model, stages, data, config.augment, config.seed, scored)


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
        "sequences": (isinstance(spec, TableSpec), "images or dataset=series. Try model=mlp"),
    }
    if config.dataset.name == "images":
        lacks["targets"] = lacks["classes"] = (not spec.classes, "a folder for each class")
    for need in _needs(config):
        if spec.is_own and need in lacks and lacks[need][0]:
            raise DlzooError(f"model={config.model.name}, as it is set, needs {lacks[need][1]}.")
