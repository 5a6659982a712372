"""Patches of the Olivetti faces, after Hinton & Salakhutdinov 2006."""

import io
import math
from pathlib import Path

import numpy as np
import torch
from torch import Tensor

from dlzoo.data.augment import affine_maps, pixel_centres, read_at
from dlzoo.data.download import Source, fetch
from dlzoo.data.specs.spec import Spec
from dlzoo.data.splits import Data, Split, training_count
from dlzoo.runtime.random import generator

SHA256 = "b119468c2f13775df12d3950e7c96644811647a6e10d30617777f245bf9b2f8b"  # of the pixels
FILE_SHA256 = "b612fb967f2dc77c9c62d3e1266e0c73d5fca46a4b8906c18e454d41af987794"  # as published
PHOTOS_EACH, TRAINING_PEOPLE, SIDE = 10, 30, 25


def faces(data_dir: Path, mirrors: list[str], patches: int, val_size: float) -> Data:
    """`patches` from each photo. Nobody is in two splits, so val_size rounds up to whole people."""
    source = Source("olivettifaces.mat", mirrors, _pixels, SHA256, FILE_SHA256)
    [pixels] = fetch(data_dir / "olivetti", [source])
    photos = torch.tensor(np.frombuffer(pixels, np.uint8)).view(400, 64, 64).mT
    x = torch.cat([_patches(photo, patches, number) for number, photo in enumerate(photos)])
    each = PHOTOS_EACH * patches
    everyone = Split(x, torch.arange(len(x)) // each)  # the person only colours pictures

    test_start = TRAINING_PEOPLE * each
    val_start = max(training_count(test_start, val_size) // each, 1) * each
    train = everyone[:val_start]
    # Each pixel is centred, and one factor makes the mean variance 1.
    variance, mean = torch.var_mean(train.x.flatten(1) / 255, dim=0)
    spec = Spec((1, SIDE, SIDE), "gaussian", 255, mean.tolist(), variance.mean().sqrt().item())
    return Data(spec, train, everyone[val_start:test_start], everyone[test_start:], poolable=False)


def _pixels(file: bytes) -> bytes:
    from scipy.io import loadmat

    return loadmat(io.BytesIO(file))["faces"].T.astype(np.uint8).tobytes()


def _patches(photo: Tensor, count: int, number: int) -> Tensor:
    """The photo's middle, turned by up to 90° and shrunk 1.4 to 1.8 times."""
    turn, shrink = torch.rand(2, count, generator=generator("faces", number))
    size, zero = 1.4 + 0.4 * shrink, torch.zeros(count)
    maps = affine_maps((turn - 0.5) * math.pi, (size, size), zero, (zero, zero))
    places = (maps @ pixel_centres(SIDE, SIDE, photo.device)).view(count, 2, SIDE, SIDE)
    return read_at(photo.float().expand(count, 1, -1, -1), places, "bilinear").round().byte()
