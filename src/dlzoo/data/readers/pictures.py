"""Image files of any size and mode."""

import logging
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import numpy as np
from PIL import Image, ImageOps

from dlzoo.errors import DlzooError

SUFFIXES = {".png", ".jpg", ".jpeg", ".bmp", ".gif", ".tif", ".tiff", ".webp", ".pgm", ".ppm"}
SUFFIXES |= {".jfif", ".jpe", ".jp2", ".avif", ".pbm", ".pnm", ".tga"}
log = logging.getLogger(__name__)


def picture_files(folder: Path) -> list[Path]:
    """All beneath the folder, in order of name, but for hidden files and folders."""

    def visible(folder: Path) -> Iterator[Path]:
        for entry in sorted(folder.iterdir()):
            if not entry.name.startswith((".", "__MACOSX")):
                yield from visible(entry) if entry.is_dir() else [entry]

    if not folder.is_dir():
        raise DlzooError(f"{folder} is not a folder. Give the folder that holds the images.")
    found = list(visible(folder))
    if not (files := [file for file in found if file.suffix.lower() in SUFFIXES]):
        raise DlzooError(f"{folder} holds no images. Save them as {', '.join(sorted(SUFFIXES))}.")
    for suffix, count in Counter(
        f.suffix for f in found if f.suffix.lower() not in SUFFIXES
    ).items():
        log.info(f"Passing over {count:,} {suffix or 'other'} files, which are not read as images")
    return files


@contextmanager
def opened(path: Path) -> Iterator[Image.Image]:
    try:
        with Image.open(path) as image:
            yield image
    except (OSError, ValueError, SyntaxError, Image.DecompressionBombError) as error:
        raise DlzooError(f"Can't read the image {path}: {error}. Remove or replace it.") from None


def pixels_of(image: Image.Image, shape: tuple[int, ...]) -> np.ndarray:
    """(channels, height, width) uint8: upright, white where it is clear, and stretched to fit."""
    channels, height, width = shape
    image = ImageOps.exif_transpose(image) or image
    if image.mode.startswith("I") or image.mode == "F":  # which convert() would clip at 255
        white = 65535 if image.mode != "F" else 1 if np.asarray(image).max() <= 1 else 255
        image = Image.fromarray((np.asarray(image) / white * 255).clip(0, 255).round().astype("u1"))
    if image.has_transparency_data:
        image = Image.alpha_composite(Image.new("RGBA", image.size, "white"), image.convert("RGBA"))
    image = image.convert("L" if channels == 1 else "RGB").resize((width, height), reducing_gap=3)
    return np.asarray(image).reshape(height, width, channels).transpose(2, 0, 1)


def read_pictures(paths: list[Path], shape: tuple[int, ...]) -> np.ndarray:
    pixels = np.empty((len(paths), *shape), np.uint8)
    for row, path in enumerate(paths):
        with opened(path) as image:
            image.draft(None, (4 * max(shape[1:]),) * 2)  # a JPEG can be decoded at a smaller size
            pixels[row] = pixels_of(image, shape)
    return pixels
