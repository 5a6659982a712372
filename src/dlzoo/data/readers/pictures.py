"""Image files of any size and mode."""

import logging
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from os import PathLike
from pathlib import Path

import numpy as np
from PIL import Image, ImageOps

from dlzoo.errors import DlzooError

SUFFIXES = {".png", ".jpg", ".jpeg", ".bmp", ".gif", ".tif", ".tiff", ".webp", ".pgm", ".ppm"}
SUFFIXES |= {".jfif", ".jpe", ".jp2", ".avif", ".pbm", ".pnm", ".tga"}
Picture = PathLike | str | Image.Image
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
def opened(picture: Picture) -> Iterator[Image.Image]:
    if isinstance(picture, Image.Image):
        yield picture
        return
    try:
        with Image.open(Path(picture)) as image:
            yield image
    except DlzooError:
        raise
    except (OSError, ValueError, SyntaxError, Image.DecompressionBombError) as error:
        raise DlzooError(
            f"Can't read the image {picture}: {error}. Remove or replace it."
        ) from None


def is_deep(image: Image.Image) -> bool:
    """Whether its values have more than eight bits."""
    return image.mode.startswith("I") or image.mode == "F"


def read_pictures(
    pictures: Sequence[Picture], shape: tuple[int, ...], deep_white: int | None = None
) -> np.ndarray:
    """(pictures, channels, height, width) uint8: upright, white where clear, and stretched to fit.

    Args:
        deep_white: the value that is white in deep images, if training met any.
    """
    channels, height, width = shape
    pixels = np.empty((len(pictures), height, width, channels), np.uint8)
    for row, picture in enumerate(pictures):
        with opened(picture) as image:
            if image is not picture:  # a JPEG can be decoded at a smaller size
                image.draft(None, (4 * max(shape[1:]),) * 2)
            image = ImageOps.exif_transpose(image) or image
            if is_deep(image):  # which convert() would clip at 255
                image = _in_bytes(image, deep_white, f"Image {row} ({picture})")
            if image.has_transparency_data:
                paper = Image.new("RGBA", image.size, "white")
                image = Image.alpha_composite(paper, image.convert("RGBA"))
            image = image.convert("L" if channels == 1 else "RGB")
            image = image.resize((width, height), reducing_gap=3)
            pixels[row] = np.asarray(image).reshape(height, width, channels)
    return np.ascontiguousarray(pixels.transpose(0, 3, 1, 2))


def _in_bytes(image: Image.Image, deep_white: int | None, name: str) -> Image.Image:
    values = np.asarray(image)
    high = values.max()
    white = deep_white or (65535 if image.mode != "F" else 1 if high <= 1 else 255)
    maybe_bytes = deep_white is None and image.mode == "I" and 0 < high <= 255
    if maybe_bytes or not high <= white:
        raise DlzooError(
            f"{name} has values up to {high:g}, but this run takes {white} for white in images of "
            f"mode {image.mode}. Rescale it, or convert it to 8 bits."
        )
    return Image.fromarray((values / white * 255).clip(0, 255).round().astype("u1"))
