"""Layer and batch sizes that suit the data, wherever a config leaves them at `auto`."""

import math

from dlzoo.config import schema
from dlzoo.data.specs.spec import Spec
from dlzoo.data.splits import Data


def adapted(config: schema.Config, data: Data) -> schema.Config:
    """The config with numbers in their place, as it is then stored."""
    values = config.as_dict()
    if values["model"].get("hidden") == "auto":
        values["model"]["hidden"] = _hidden(config, len(data.inputs), data.spec)
    trainer = values["trainer"]
    root = math.sqrt(len(data.inputs))
    batch_size = _power_of_two(0.7 * root, 16, 1024)
    if config.model.name == "rbm":  # it has as many chains as a batch has rows
        batch_size = max(batch_size, _power_of_two(3 * root, 64, 256))
    for stage in (trainer, trainer.get("pretrain", {}), trainer.get("finetune", {})):
        if (given := stage.get("batch_size")) == "auto":
            stage["batch_size"] = batch_size
        elif isinstance(given, list):
            stage["batch_size"] = [batch_size if size == "auto" else size for size in given]
    return schema.check(values)


def _hidden(config: schema.Config, examples: int, spec: Spec) -> list[int]:
    inputs = spec.inputs
    width = _power_of_two(max(2 * inputs, math.sqrt(examples)), 64, 256 if inputs < 500 else 512)
    name = config.model.name
    if name == "autoencoder":
        return [width, width // 2, min(max(round(math.sqrt(inputs)), 2), 30, inputs)]
    if name == "rbm":  # with too many units for its examples, it learns them by heart
        wanted = 4 * inputs / len(spec.site_letters) if spec.site_letters else 2 * inputs
        return [_power_of_two(min(max(wanted, 64), examples / 16), 32, 512)]
    if name == "mlp" and spec.is_flat:  # a third layer helps to fit the sharp bends in tables
        return [max(width, 128)] * 3
    return [width, width]


def _power_of_two(size: float, least: int, most: int) -> int:
    return min(max(2 ** round(math.log2(size)), least), most)
