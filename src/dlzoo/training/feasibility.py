"""Refusing a stage whose batches are too small to share out, or too large to hold."""

import math

from torch import nn

from dlzoo.data.splits import Data
from dlzoo.errors import DlzooError
from dlzoo.runtime import distributed, memory
from dlzoo.training.stage import Stage


def check_batches(stage: Stage, data: Data) -> None:
    setting, ranks = f"{stage.key}.batch_size", distributed.ranks
    smallest = stage.examples // stage.steps_per_epoch // ranks
    if not smallest:
        raise DlzooError(
            f"{ranks} ranks share each batch, and {setting}={stage.settings.batch_size} can leave "
            f"one with nothing. Raise it to {2 * ranks} or more."
        )
    if smallest < 2 and getattr(stage.model, "needs_batches", False):
        raise DlzooError(
            f"Batch norm on 1x1 maps needs {setting} of {3 * ranks} or more. "
            "Raise that, pool less, or set model.batch_norm=false."
        )
    memory.require(
        smallest * _values_for_each_example(stage, data) * stage.dtype.itemsize,
        f"A step of stage {stage.name}, with {setting}={stage.settings.batch_size},",
        "Lower that, or use a smaller model.",
        data.train.x.device,
    )


def _values_for_each_example(stage: Stage, data: Data) -> int:
    """At the least: every unit that has a bias holds its drive and its state."""
    model, shape = stage.model, data.spec.shape
    units = sum(p.numel() for p in stage.parameters.values() if p.ndim == 1)
    if steps := getattr(model, "steps_read", None):
        units *= steps
    elif first := next((m for m in model.modules() if isinstance(m, nn.Conv2d)), None):
        units += first.out_channels * math.prod(shape[1:]) // math.prod(first.stride)
    tempered = getattr(stage.settings, "sampler", None) == "tempering"
    return 2 * units * (getattr(stage.settings, "temperatures", 1) if tempered else 1)
