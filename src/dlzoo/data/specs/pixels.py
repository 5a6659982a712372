"""Which value is white: decided from the training data, and applied to each image by itself."""

import logging

import numpy as np

from dlzoo.errors import DlzooError

log = logging.getLogger(__name__)


def white_level(high: float) -> int:
    """For images whose greatest value is `high`: 1, a few grey levels, or all of 8 or more bits."""
    high = int(np.ceil(high))
    return max(high, 1) if high <= 16 else 2 ** max(high.bit_length(), 8) - 1


def on_scale(images: np.ndarray, white: int, faint: bool, takes_bytes: bool) -> np.ndarray:
    """A caller's images on the scale of the stored ones, where white is `white`.

    Whole numbers are on that scale already. An image that stays within 0 and 1 has 1 for white.

    Args:
        faint: whether an image of only 0s and 1s is instead nearly black, as some in training were.
        takes_bytes: whether an image that is far too bright for the scale is from 0 to 255.
    """
    flat = images.reshape(len(images), np.prod(images.shape[1:]))
    low, high = flat.min(axis=1), flat.max(axis=1).astype(float)
    whole = (flat == flat.round()).all(axis=1) if flat.dtype.kind == "f" else np.True_
    unit = (high <= 1) & ~(whole & (faint and flat.dtype != bool))
    bright = high >= 2 * white
    as_bytes = bright & (high <= 255) & (takes_bytes and not (~unit & ~bright).any())
    if (unfit := (low < 0) | ~(unit | whole) | (bright & ~as_bytes)).any():
        row = unfit.argmax()
        raise DlzooError(
            f"This run takes images of whole numbers from 0 to {white}, or of floats from 0 to 1, "
            f"but image {row} runs from {low[row]:g} to {high[row]:g}. Rescale or clip it."
        )
    for which, what in (
        (as_bytes, "are read as 0 to 255"),
        (~bright & (high > white), "have values beyond it"),
        (unit & whole & (high > white / 255) & (white > 1), "have only 0 and 1, so 1 is white"),
    ):
        if which.any():
            log.warning(f"White is {white} in this run. {which.sum():,} of the images {what}.")
    factors = np.select([as_bytes, unit & (high > 0)], [white / 255, white], 1).astype(np.float32)
    return images if (factors == 1).all() else (flat * factors[:, None]).reshape(images.shape)


def whites_of(images: np.ndarray, white: int, faint: bool) -> np.ndarray:
    """The value that is white in each of a caller's images, as `on_scale` reads them.

    A black image can't tell, so it goes with the brightest.
    """
    flat = images.reshape(len(images), np.prod(images.shape[1:]))
    high, whole = flat.max(axis=1), (flat == flat.round()).all(axis=1)
    whites = np.select([high >= 2 * white, (high > 1) | (whole & faint)], [255, white], 1)
    return np.where(high > 0, whites, whites.max(initial=1))
