"""Images of 0s and 1s, on which an RBM has a true likelihood."""

import io
from dataclasses import replace
from pathlib import Path
from typing import Literal

import numpy as np
import torch

from dlzoo.data.builtin.handwriting import mnist
from dlzoo.data.download import Source, fetch
from dlzoo.data.specs.spec import Spec
from dlzoo.data.splits import Data, Split, hold_out
from dlzoo.errors import DlzooError
from dlzoo.runtime.random import generator

SHA256 = "512a8b88e0e9510606deb9372af3b0fa884e02f1ee9422e7116ad416650553e1"  # of the pixels


def binarised(data: Data, how: Literal["threshold", "sampled"]) -> Data:
    """Sampled, held-out images are drawn once and for all, and training images at each use."""
    if data.spec.units != "binary":
        raise DlzooError(f"dataset.binarize={how} needs values from 0 to 1. Leave it at none.")

    if how == "sampled":
        data = replace(
            data, val=drawn(data.val, data.spec, "val"), test=drawn(data.test, data.spec, "test")
        )
    return replace(data, spec=replace(data.spec, binarisation=how))


def drawn(split: Split, spec: Spec, name: str) -> Split:
    return Split(spec.drawn(split.x, generator("binarisation", name)), split.y)


def binarized_mnist(
    data_dir: Path,
    mirrors: list[str],
    train_on: Literal["fixed", "sampled"],
    grey_mirrors: list[str],
    val_size: float,
) -> Data:
    """The one draw of Salakhutdinov & Murray 2008, which always gives the test split."""
    source = Source("randomly_binarized_mnist.mat", mirrors, _pixels, SHA256)
    [pixels] = fetch(data_dir / "binarized_mnist", [source])
    images = torch.tensor(np.frombuffer(pixels, np.uint8)).view(-1, 1, 28, 28) * 255
    test = Split(images[60_000:])
    spec = Spec((1, 28, 28), "binary", white=255, binarisation=train_on)
    if train_on == "fixed":
        return Data(spec, *hold_out(Split(images[:60_000]), val_size), test)
    grey = binarised(mnist(data_dir, grey_mirrors, val_size), "sampled")
    return Data(spec, Split(grey.train.x), Split(grey.val.x), test, poolable=False)


def _pixels(file: bytes) -> bytes:
    """The training images and then the test images, upright."""
    from scipy.io import loadmat

    stored = loadmat(io.BytesIO(file))
    images = np.concatenate([stored["x_trn"].T, stored["x_tst"].T]).astype(np.uint8)
    return images.reshape(-1, 28, 28).transpose(0, 2, 1).tobytes()
