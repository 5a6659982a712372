"""The user's folder of images."""

import hashlib
import logging
import re
from collections.abc import Iterator
from dataclasses import dataclass
from os import PathLike
from pathlib import Path
from typing import Any, Literal

import numpy as np
import torch
from torch import Tensor

from dlzoo.data.specs.spec import Block, Spec
from dlzoo.data.splits import Data, Split
from dlzoo.data.user.targets import split_with_targets
from dlzoo.errors import DlzooError

LARGEST_KEPT, USUAL_SIDE = 64, 32  # pixels
FILES_JUDGED, FILES_AT_ONCE = 200, 1000
SPLITS = {
    "train": r"(.*[ _-])?train(ing)?([ _-].*)?",
    "val": r"(.*[ _-])?val(id|idation)?([ _-].*)?",
    "test": r"(.*[ _-])?test(ing)?([ _-].*)?",
}
log = logging.getLogger(__name__)


@dataclass(frozen=True)
class PictureSpec(Spec):
    """Images that may also come as files, folders or PIL images, of any size and mode."""

    def blocks(self, path: Path, encoding: str = "utf-8") -> Iterator[Block]:
        from dlzoo.data.readers.pictures import SUFFIXES, picture_files

        if path.is_file() and path.suffix.lower() not in SUFFIXES:
            yield from super().blocks(path, encoding)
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
    files, parts, test_count = _by_split(root, files)
    if len(files) < 10:
        raise DlzooError(f"{root} has {len(files)} images, and needs 10 or more.")
    spellings = {part[0].casefold(): part[0] for part in reversed(parts) if len(part) > 1}
    classes = sorted(spellings.values())
    loose = [file for file, part in zip(files, parts, strict=True) if len(part) == 1]
    if len(classes) > 1 and loose:
        raise DlzooError(f"{loose[0]} is in no class's folder. Move it into one, or away.")
    labels = np.array([spellings[p[0].casefold()] for p in parts]) if len(classes) > 1 else None
    rows, y, fields = split_with_targets(
        len(files), labels, "classification", val_size, test_size, seed, test_count
    )
    shape = _shape([files[n] for n in rows[0][:FILES_JUDGED]], side, colour)
    x = torch.from_numpy(read_pictures(files, shape))
    if x.max() <= 16:
        raise DlzooError(
            f"The images in {root} are nearly black. Stretch them to their full range."
        )
    digest = hashlib.sha256(x.numpy().data)
    digest.update(repr(labels is not None and labels.tolist()).encode())
    labelled = (
        f"in {len(classes)} classes ({', '.join(classes[:20])})"
        if y is not None
        else "without labels"
    )
    log.info(f"Read {len(files):,} images {labelled}, as {'x'.join(map(str, shape))}")
    train, val, test_split = (Split(x, y)[torch.from_numpy(part)] for part in rows)
    spec = PictureSpec(shape, "binary", 255, digest=digest.hexdigest(), **fields)
    return Data(spec, train, val, test_split)


def _by_split(root: Path, files: list[Path]) -> tuple[list[Path], list[tuple[str, ...]], int]:
    """The files with any test split last, their paths below the split's folder, and its size."""
    parts = [file.relative_to(root).parts for file in files]
    kinds = {
        p[0]: next((k for k in SPLITS if re.fullmatch(SPLITS[k], p[0], re.I)), None) for p in parts
    }
    trains_and_planes = None in kinds.values() and not any(len(part) > 2 for part in parts)
    if "train" not in kinds.values() or trains_and_planes:
        return files, parts, 0
    if others := [name for name, kind in kinds.items() if kind is None]:
        raise DlzooError(
            f"{root} has a training folder, but {others[0]} is no test or validation folder. "
            "Give the training folder itself as dataset.path."
        )
    test = "test" if "test" in kinds.values() else "val"
    order = sorted(range(len(files)), key=lambda n: kinds[parts[n][0]] == test)
    test_count = sum(kinds[part[0]] == test for part in parts)
    files, parts = [files[n] for n in order], [parts[n][1:] for n in order]
    known = {
        part[0].casefold() if len(part) > 1 else None for part in parts[: len(parts) - test_count]
    }
    for file, part in zip(files, parts, strict=True):
        if (part[0].casefold() if len(part) > 1 else None) not in known:
            raise DlzooError(
                f"{file} is in none of the training folder's classes. Move it, or give the "
                "training folder itself as dataset.path."
            )
    return files, parts, test_count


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
