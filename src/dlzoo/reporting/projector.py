"""An autoencoder's codes for TensorBoard's embedding projector."""

import shutil
from pathlib import Path
from typing import Any

import torch
from torch import Tensor
from torch.utils.tensorboard import SummaryWriter

from dlzoo.data.specs.spec import Spec
from dlzoo.data.splits import Data

POINTS = 2000


@torch.no_grad()
def add_codes(writer: SummaryWriter, model: Any, data: Data) -> None:
    spec, split = data.spec, data.shown.sample(POINTS)
    x = spec.prepare(split.x)
    # A run killed at its very end has written these once already, which the writer won't accept.
    shutil.rmtree(Path(writer.get_logdir(), "00000"), ignore_errors=True)
    writer.add_embedding(
        model.encode(x).cpu(),
        metadata=None if split.y is None else [_label(spec, y) for y in split.y],
        label_img=spec.restore(x).cpu()
        if spec.is_image and spec.shape[1] == spec.shape[2]
        else None,
        tag="codes",
    )


def _label(spec: Spec, y: Tensor) -> str:
    if y.is_floating_point():
        return f"{spec.in_own_units(y)[0]:.4g}"
    return " ".join(spec.name_of(int(y)).split())  # the projector's file is divided by tabs
