"""The user's folder of images."""

import hashlib
import logging
from collections.abc import Iterator
from dataclasses import dataclass
from os import PathLike
from pathlib import Path
from typing import Any, Literal

import numpy as np
import torch
from torch import Tensor

from dlzoo.data.spec import Block, Spec
from dlzoo.data.splits import Data, Split
from dlzoo.data.targets import split_with_targets
from dlzoo.errors import DlzooError

LARGEST_KEPT, USUAL_SIDE = 64, 32  # pixels
FILES_JUDGED, FILES_AT_ONCE = 200, 1000
HELD_OUT = ("test", "val", "valid", "validation")
log = logging.getLogger(__name__)


@dataclass(frozen=True)
class PictureSpec(Spec):
    """Images that may also come as files, folders or PIL images, of any size and mode."""

    def blocks(self, path: Path) -> Iterator[Block]:
        from dlzoo.data.readers.pictures import SUFFIXES, picture_files

        if path.is_file() and path.suffix.lower() not in SUFFIXES:
            yield from super().blocks(path)
            return
        files, folder = ([path], path.parent) if path.is_file() else (picture_files(path), path)
        for start in range(0, len(files), FILES_AT_ONCE):
            some = files[start : start + FILES_AT_ONCE]
            yield {"file": [file.relative_to(folder).as_posix() for file in some]}, some

    def store(self, raw: Any) -> Tensor:
        from PIL import Image

        from dlzoo.data.readers.pictures import pixels_of, read_pictures

        if isinstance(raw, str | PathLike):
            return torch.cat([self.store(block) for _, block in self.blocks(Path(raw))])
        listed: list[Any] = (
            [raw] if isinstance(raw, Image.Image) else raw if isinstance(raw, list) else []
        )
        if listed and isinstance(listed[0], str | PathLike):
            raw = read_pictures([Path(file) for file in listed], self.shape)
        elif listed and isinstance(listed[0], Image.Image):
            raw = np.stack([pixels_of(image, self.shape) for image in listed])
        return super().store(raw)


def images(
    path: str,
    side: int | Literal["auto"],
    colour: bool | Literal["auto"],
    val_size: float,
    test_size: float,
    seed: int,
) -> Data:
    """Each folder within `path` is a class; or `path` has a train and a test folder of those."""
    from dlzoo.data.readers.pictures import picture_files, read_pictures

    root = Path(path)
    files = picture_files(root)
    parts = [file.relative_to(root).parts for file in files]
    tops, test_count = {part[0].lower() for part in parts}, 0
    if "train" in tops and tops <= {"train", *HELD_OUT}:
        test = next((name for name in HELD_OUT if name in tops), None)
        order = sorted(range(len(files)), key=lambda n: parts[n][0].lower() == test)
        test_count = sum(part[0].lower() == test for part in parts)
        files, parts = [files[n] for n in order], [parts[n][1:] for n in order]
    if len(files) < 10:
        raise DlzooError(f"{root} has {len(files)} images, and needs 10 or more.")
    classes = {part[0] for part in parts if len(part) > 1}
    loose = [file for file, part in zip(files, parts, strict=True) if len(part) == 1]
    if len(classes) > 1 and loose:
        raise DlzooError(f"{loose[0]} is in no class's folder. Move it into one, or away.")
    labels = np.array([part[0] for part in parts]) if len(classes) > 1 else None
    rows, y, fields = split_with_targets(
        len(files), labels, "classification", val_size, test_size, seed, test_count
    )
    shape = _shape([files[n] for n in rows[0][:FILES_JUDGED]], side, colour)
    x = torch.from_numpy(read_pictures(files, shape))
    digest = hashlib.sha256(x.numpy().data)
    digest.update(repr(labels is not None and labels.tolist()).encode())
    labelled = f"in {len(classes)} classes" if y is not None else "without labels"
    log.info(f"Read {len(files):,} images {labelled}, as {'x'.join(map(str, shape))}")
    train, val, test_split = (Split(x, y)[torch.from_numpy(part)] for part in rows)
    spec = PictureSpec(shape, "binary", 255, digest=digest.hexdigest(), **fields)
    return Data(spec, train, val, test_split)


def _shape(files: list[Path], side: int | str, colour: bool | str) -> tuple[int, int, int]:
    from dlzoo.data.readers.pictures import opened, read_pictures

    sizes = set()
    for file in files:
        with opened(file) as image:
            sizes.add(image.size)
    if colour == "auto":
        colour = bool(np.ptp(read_pictures(files, (3, 8, 8)), axis=1).max() > 8)
    if isinstance(side, int):
        sizes = {(side, side)}
    elif len(sizes) > 1 or max(map(max, sizes)) > LARGEST_KEPT:
        sizes = {(USUAL_SIDE, USUAL_SIDE)}
    [(width, height)] = sizes
    return 3 if colour else 1, height, width
