"""The user's folder of images."""

import hashlib
import logging
import re
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any, Literal

import numpy as np
import torch

from dlzoo.data.specs.novelty import few
from dlzoo.data.specs.pictures import PictureSpec
from dlzoo.data.specs.pixels import white_level
from dlzoo.data.splits import Data
from dlzoo.data.user.few_labels import put_first
from dlzoo.data.user.splitting import Splitting
from dlzoo.data.user.targets import have_labels, split_with_targets
from dlzoo.errors import DlzooError

LARGEST_KEPT, USUAL_SIDE = 64, 32  # pixels
FEWEST = 10
SPLITS = {
    "train": r"(.*[ _-])?train(ing)?([ _-].*)?",
    "val": r"(.*[ _-])?val(id|idation)?([ _-].*)?",
    "test": r"(.*[ _-])?test(ing)?([ _-].*)?",
}
log = logging.getLogger(__name__)


def images(
    path: str,
    side: int | Literal["auto"],
    colour: bool | Literal["auto"],
    stored: PictureSpec | None = None,
    **splitting: Any,
) -> Data:
    """Each folder within `path` is a class; or `path` has a train and a test folder of those."""
    from dlzoo.data.readers.pictures import picture_files

    root = Path(path)
    files = picture_files(root)
    files, parts, test_count = _by_split(root, files)
    if len(files) < FEWEST:
        raise DlzooError(f"{root} has {len(files)} images, and needs {FEWEST} or more.")
    spellings = {part[0].casefold(): part[0] for part in reversed(parts) if len(part) > 1}
    classes = sorted(spellings.values())
    loose = [file for file, part in zip(files, parts, strict=True) if len(part) == 1]
    if len(classes) > 1 and loose:
        raise DlzooError(f"{loose[0]} is in no class's folder. Move it into one, or away.")
    labels = np.array([spellings[p[0].casefold()] for p in parts]) if len(classes) > 1 else None
    return from_pictures(files, labels, Splitting(**splitting), side, colour, test_count, stored)


def files_and_labels(root: Path) -> tuple[list[Path], np.ndarray | None]:
    """Of a folder to score. Unlike one to train on, it may have a single class."""
    from dlzoo.data.readers.pictures import picture_files

    files = picture_files(root)
    labels = [file.relative_to(root).parts[0] if file.parent != root else "" for file in files]
    return files, np.array(labels) if any(labels) else None


def from_pictures(
    pictures: Sequence[Any],
    labels: np.ndarray | None,
    splitting: Splitting,
    side: int | Literal["auto"] = "auto",
    colour: bool | Literal["auto"] = "auto",
    last: int = 0,
    stored: Any = None,
) -> Data:
    """Of files or PIL images. With `last`, so many last ones are the test split."""
    from dlzoo.data.readers.pictures import picture_files, read_pictures

    if stored:
        shape, deep_white = stored.shape, stored.deep_white
    else:
        shape, deep_white = _shape_and_depth(pictures, side, colour)
    x = read_pictures(pictures, shape, deep_white)
    if x.max() <= 16:
        raise DlzooError("The images are nearly black. Stretch them to their full range.")
    if labels is not None and labels.shape != (len(x),):
        raise DlzooError(f"There are {len(x):,} images, but the labels have shape {labels.shape}.")
    known = None if labels is None else have_labels(labels, "classification")
    if splitting.unlabelled:
        more = read_pictures(picture_files(Path(splitting.unlabelled)), shape, deep_white)
        x, labels, known = put_first(more, x, labels, known)
    rows, y, fields = split_with_targets(x, labels, "classification", splitting, None, last, known)
    digest = hashlib.sha256(x.data)
    digest.update(repr(labels is not None and labels.tolist()).encode())
    faint = bool((x.max(axis=(1, 2, 3)) == 1).any())
    spec = PictureSpec(shape, "binary", 255, faint=faint, deep_white=deep_white, **fields)
    classes = spec.classes
    labelled = f"in {len(classes)} classes ({few(classes, 20)})" if classes else "without labels"
    log.info(f"Read {len(x):,} images {labelled}, as {'x'.join(map(str, shape))}")
    if deep_white:
        log.info(f"In those of more than 8 bits, white is {deep_white}")
    spec = replace(spec, digest=digest.hexdigest())
    return rows.as_data(spec, lambda places: torch.from_numpy(x[places]), y)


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


def _shape_and_depth(
    pictures: Sequence[Any], side: int | str, colour: bool | str
) -> tuple[tuple[int, int, int], int | None]:
    from dlzoo.data.readers.pictures import is_deep, opened, read_pictures

    sizes, highs, may_have_colour = set(), [], []
    for picture in pictures:
        with opened(picture) as image:
            sizes.add(image.size)
            if is_deep(image):
                highs.append(np.nanmax(np.asarray(image)))
            elif image.mode not in ("1", "L", "LA"):
                may_have_colour.append(picture)
    if colour == "auto":
        colour = any(
            np.ptp(read_pictures([p], (3, 8, 8)), axis=1).max() > 8 for p in may_have_colour
        )
    if isinstance(side, int):
        sizes = {(side, side)}
    elif len(sizes) > 1 or max(map(max, sizes)) > LARGEST_KEPT:
        sizes = {(USUAL_SIDE, USUAL_SIDE)}
    [(width, height)] = sizes
    return (3 if colour else 1, height, width), white_level(max(highs)) if highs else None
