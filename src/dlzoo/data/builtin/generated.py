"""Data sets that are drawn from their own seed, whatever the run's seed is."""

import torch
from torch import Tensor

from dlzoo.data.specs.spec import Spec
from dlzoo.data.splits import Data, Split, hold_out
from dlzoo.runtime.random import generator

PEN = 0.7  # the ink's standard deviation across a stroke, in pixels
SYMPTOMS = ["fever", "cough", "aches", "appetite", "energy", "sound sleep"]


def curves(size: int, test_size: int, seed: int, val_size: float) -> Data:
    """Curves through three random points, so each 28x28 image has six degrees of freedom."""

    def draw(count: int, split: str) -> Split:
        rng = generator("curves", seed, split)
        # Points in [2, 26]², each at least 2 to the right of the last.
        x = (torch.rand(count, 3, generator=rng) * 20).sort().values + torch.tensor([2, 4, 6])
        y = torch.rand(count, 3, generator=rng) * 24 + 2
        return Split(torch.cat([_ink(points) for points in torch.stack([x, y], 1).split(1000)]))

    spec = Spec((1, 28, 28), "binary", white=255)
    return Data(spec, *hold_out(draw(size, "train"), val_size), draw(test_size, "test"))


def _ink(points: Tensor) -> Tensor:
    """Images of the parabolas that pass (count, 2, 3) points at t = 0, 1/2 and 1."""
    t = torch.linspace(0, 1, 96)
    path = points @ torch.stack([(1 - t) * (1 - 2 * t), 4 * t * (1 - t), t * (2 * t - 1)])
    length = path.diff().norm(dim=1)  # (count, dabs): a faster pen must not leave less ink
    dabs = (path[..., 1:] + path[..., :-1]) / 2
    spread = torch.exp(-0.5 * ((dabs[..., None] - torch.arange(0.5, 28)) / PEN) ** 2)
    across, down = spread.unbind(1)  # each (count, dabs, 28)
    ink = down.mT @ (across * length[..., None]) / (PEN * (2 * torch.pi) ** 0.5)
    return (ink.clamp(max=1) * 255).round().to(torch.uint8)[:, None]


def xor(size: int, test_size: int, noise: float, seed: int, val_size: float) -> Data:
    """Points near the corners of the unit square, labelled by the exclusive or of the corner."""

    def draw(count: int, split: str) -> Split:
        corners = torch.tensor([[0, 0], [0, 1], [1, 0], [1, 1]])[torch.arange(count) % 4]
        jitter = torch.randn(count, 2, generator=generator("xor", seed, split))
        return Split(corners + noise * jitter, corners[:, 0] ^ corners[:, 1])

    spec = Spec((2,), "gaussian", mean=[0.5, 0.5], scale=0.5, classes=[0, 1])
    return Data(spec, *hold_out(draw(size, "train"), val_size), draw(test_size, "test"))


def wave(size: int, test_size: int, noise: float, seed: int, val_size: float) -> Data:
    """Regression of y = sin(3x) + x/3, plus noise, for x in [-3, 3]."""

    def draw(count: int, split: str) -> Split:
        rng = generator("wave", seed, split)
        x = torch.rand(count, 1, generator=rng) * 6 - 3
        return Split(x, torch.sin(3 * x) + x / 3 + noise * torch.randn(count, 1, generator=rng))

    spec = Spec((1,), "gaussian", values=1)
    return Data(spec, *hold_out(draw(size, "train"), val_size), draw(test_size, "test"))


def flu(size: int, test_size: int, noise: float, seed: int, val_size: float) -> Data:
    """Three symptoms of illness and three signs of health. Each is the other way with `noise`."""

    def draw(count: int, split: str) -> Split:
        ill = torch.arange(count) % 2
        typical = torch.stack([ill, 1 - ill], dim=1).repeat_interleave(3, dim=1).bool()
        odd = torch.rand(count, len(SYMPTOMS), generator=generator("flu", seed, split)) < noise
        return Split((typical ^ odd).float(), ill)

    spec = Spec((len(SYMPTOMS),), "binary", classes=["well", "ill"])
    return Data(spec, *hold_out(draw(size, "train"), val_size), draw(test_size, "test"))
