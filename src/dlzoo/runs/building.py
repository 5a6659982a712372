"""From a config to its data and its model."""

from torch import nn

from dlzoo.config import targets
from dlzoo.config.schema import Config
from dlzoo.data.download import data_folder
from dlzoo.data.spec import Spec
from dlzoo.data.splits import Data
from dlzoo.errors import DlzooError
from dlzoo.runtime.random import seeded


def build_data(config: Config) -> Data:
    return targets.call(config.dataset, "dataset", data_dir=data_folder(config.data_dir))


def build_model(config: Config, spec: Spec) -> nn.Module:
    """The model takes whichever of the data's sizes it names as arguments."""
    sizes = {"inputs": spec.inputs, "outputs": spec.outputs, "shape": spec.shape}
    if spec.units == "gaussian" and config.model.arguments.get("visible_units") in (
        "binary",
        "softmax",
    ):
        raise DlzooError("Real values need Gaussian visible units. Leave model.visible_units out.")
    with seeded(config.seed, "weights"):
        model = targets.call(config.model, "model", **sizes, visible_units=spec.units)
    if not isinstance(model, nn.Module):
        raise DlzooError(f"model._target_={config.model.target} should give a torch.nn.Module.")
    return model
