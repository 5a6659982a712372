"""Many small images as one."""

import math

import numpy as np
from matplotlib import colormaps
from matplotlib.axes import Axes
from torch import Tensor


def draw_tiles(axes: Axes, images: Tensor, columns: int, signed: bool = False) -> None:
    """Show (count, channels, height, width) images in rows, with a white line between them.

    Values run from 0 to 1. If `signed`, each image is scaled by itself, with 0 as mid-grey.
    """
    if signed:
        images = 0.5 + images / (2 * images.abs().amax(dim=(1, 2, 3), keepdim=True)).clamp_min(1e-9)
    shown, grey = tiled(images, columns), colormaps["gray"].with_extremes(bad="white")
    shown = np.nan_to_num(shown, nan=1) if shown.ndim == 3 else shown
    axes.imshow(shown, cmap=grey, vmin=0, vmax=1, interpolation="nearest")
    axes.set(xticks=[], yticks=[], frame_on=False)


def tiled(images: Tensor, columns: int) -> np.ndarray:
    """One grey or colour image, with NaN between the tiles."""
    count, channels, height, width = images.shape
    rows = math.ceil(count / columns)
    canvas = np.full((rows * columns, height + 1, width + 1, channels), np.nan)
    canvas[:count, :height, :width] = images.permute(0, 2, 3, 1).cpu().numpy().clip(0, 1)
    canvas = canvas.reshape(rows, columns, height + 1, width + 1, channels).swapaxes(1, 2)
    canvas = canvas.reshape(rows * (height + 1), columns * (width + 1), channels)[:-1, :-1]
    return canvas if channels == 3 else canvas.mean(axis=2)
