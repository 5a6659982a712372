"""From a config to its data and its model."""

from torch import nn

from dlzoo.config import targets
from dlzoo.config.schema import Config
from dlzoo.data.binary import binarised
from dlzoo.data.download import data_folder
from dlzoo.data.spec import Spec
from dlzoo.data.splits import Data
from dlzoo.data.strings import StringSpec
from dlzoo.errors import DlzooError
from dlzoo.runtime.random import seeded


def build_data(config: Config, stored: Spec | None = None) -> Data:
    """With a run's `stored` spec, a user's file must still hold what the run was trained on."""
    data = targets.call(config.dataset, "dataset", data_dir=data_folder(config.data_dir))
    if stored is not None and stored.digest != data.spec.digest:
        raise DlzooError(
            f"{config.dataset.arguments['path']} has changed since this run began. Give the "
            "original as dataset.path=FILE, or train a new run on it."
        )
    return data if (how := config.dataset.binarize) == "none" else binarised(data, how)


def build_model(config: Config, spec: Spec) -> nn.Module:
    """The model takes whichever of the data's sizes it names as arguments."""
    sizes = {"inputs": spec.inputs, "outputs": spec.outputs, "shape": spec.shape}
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
    with seeded(config.seed, "weights"):
        model = targets.call(config.model, "model", **sizes, visible_units=spec.units)
    if not isinstance(model, nn.Module):
        raise DlzooError(
            f"model._target_={config.model.dotted_name} should give a torch.nn.Module."
        )
    return model
