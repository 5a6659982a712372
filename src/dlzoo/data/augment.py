"""Random distortions of whole batches of images, on their device."""

import math

import torch
import torch.nn.functional as F
from torch import Tensor

from dlzoo.config.schema import Augment
from dlzoo.kernels.draws import uniform_like


def distort(images: Tensor, by: Augment) -> Tensor:
    """Each of (batch, channels, height, width) float32 images under its own random distortion."""
    count, _, height, width = images.shape
    shift_x, shift_y, rotate, scale, squeeze, shear = (
        torch.rand(6, count, device=images.device) * 2 - 1
    )
    zoom, stretch = 1 + scale * by.scale, 1 + squeeze * by.squeeze
    side = torch.randint_like(zoom, 2) * 2 - 1 if by.mirror else 1
    maps = affine_maps(
        angle=rotate * math.radians(by.rotate),
        size=(side * zoom * stretch, zoom / stretch),
        shear=shear * by.shear,
        shift=(shift_x * by.shift, shift_y * by.shift),
    )
    places = maps @ pixel_centres(height, width, images.device)  # (batch, 2, pixels)
    places = places.view(count, 2, height, width)
    if by.elastic:
        places.add_(smooth_noise(places, by.elastic_sigma), alpha=by.elastic)
    return read_at(images, places, by.interpolation)


def affine_maps(
    angle: Tensor, size: tuple[Tensor, Tensor], shear: Tensor, shift: tuple[Tensor, Tensor]
) -> Tensor:
    """(batch, 2, 3) maps from an output pixel's (x, y, 1) to the place that it is read from."""
    cos, sin = angle.cos(), angle.sin()
    x_row = [size[0] * cos, size[1] * (shear * cos - sin), shift[0]]
    y_row = [size[0] * sin, size[1] * (shear * sin + cos), shift[1]]
    return torch.stack(x_row + y_row, dim=1).view(-1, 2, 3)


def pixel_centres(height: int, width: int, device: torch.device) -> Tensor:
    """(3, pixels) columns (x, y, 1), in pixels from the middle of the image."""
    xs = torch.arange(width, device=device) - (width - 1) / 2
    ys = torch.arange(height, device=device) - (height - 1) / 2
    x, y = torch.meshgrid(xs, ys, indexing="xy")
    return torch.stack([x, y, torch.ones_like(x)]).flatten(1)


def smooth_noise(like: Tensor, sigma: float) -> Tensor:
    """Simard's elastic field: uniform ±1 noise under a Gaussian blur of `sigma` pixels."""

    def blur(size: int) -> Tensor:
        at = torch.arange(size, device=like.device)
        return torch.exp(-0.5 * ((at[:, None] - at) / sigma) ** 2) / (sigma * math.sqrt(math.tau))

    noise = uniform_like(like).mul_(2).sub_(1)
    return blur(like.shape[-2]) @ (noise @ blur(like.shape[-1]))


def read_at(images: Tensor, places: Tensor, interpolation: str) -> Tensor:
    """The images' values at (batch, 2, h, w) places, in pixels from the middle; 0 outside."""
    half_size = places.new_tensor([images.shape[3] / 2, images.shape[2] / 2]).view(2, 1, 1)
    grid = (places / half_size).permute(0, 2, 3, 1)
    return F.grid_sample(images, grid, mode=interpolation, align_corners=False)
