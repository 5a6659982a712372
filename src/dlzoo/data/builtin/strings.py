"""Strings of MNIST digits, scattered from left to right on a canvas."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import torch
from torch import Tensor

from dlzoo.data.builtin.handwriting import DIGITS, mnist
from dlzoo.data.specs.sequences import PADDING
from dlzoo.data.specs.spec import Spec
from dlzoo.data.splits import Data, Split
from dlzoo.runtime.random import generator

HEIGHT, WIDTH, SIDE = 36, 128, 28
FEWEST, MOST = 3, 5
PITCH = 21  # the least step between digits, whose ink lies within 20 pixels


@dataclass(frozen=True)
class StringSpec(Spec, kind="strings"):
    """Images whose target is up to `longest` classes, then one more output that means "end"."""

    longest: int = MOST

    @property
    def outputs(self) -> int:
        return len(self.classes or ()) + 1

    @property
    def task(self) -> str:
        return "transcribe"

    @property
    def sizes(self) -> dict[str, Any]:
        return super().sizes | {"steps": self.longest + 1}

    def spell(self, labels: list[int]) -> str:
        end = self.outputs - 1
        return "".join(self.name_of(label) for label in labels[: [*labels, end].index(end)])

    def answers(self, outputs: Tensor, stored: Tensor) -> np.ndarray:
        return np.array(
            [self.spell(labels) for labels in outputs.argmax(dim=2).tolist()],
            f"U{self.longest + 1}",
        )


def digit_strings(
    data_dir: Path, mirrors: list[str], size: int, test_size: int, seed: int, val_size: float
) -> Data:
    """`val_size` holds out MNIST's digits, and as many strings are made of them."""
    digits = mnist(data_dir, mirrors, val_size)
    counts = {"train": size, "val": len(digits.val), "test": test_size}
    train, val, test = (
        scatter(getattr(digits, name), count, generator("digit_strings", seed, name))
        for name, count in counts.items()
    )
    return Data(
        StringSpec((1, HEIGHT, WIDTH), "binary", white=255, classes=DIGITS), train, val, test
    )


def scatter(digits: Split, count: int, rng: torch.Generator) -> Split:
    assert digits.y is not None
    canvas = torch.zeros(count, HEIGHT, WIDTH, dtype=torch.uint8)
    labels = torch.full((count, MOST + 1), PADDING)
    if not count:
        return Split(canvas[:, None], labels)
    lengths = torch.randint(FEWEST, MOST + 1, (count, 1), generator=rng)
    used = torch.arange(MOST) < lengths
    # Each digit's share of the spare width; sorted, so that the digits keep their order.
    spare = torch.rand(count, MOST, generator=rng).where(used, 1).sort().values
    lefts = (spare * (WIDTH - SIDE - PITCH * (lengths - 1))).long() + PITCH * torch.arange(MOST)
    tops = torch.randint(HEIGHT - SIDE + 1, (count, MOST), generator=rng)
    # Every digit is used once before any is used again.
    chosen = torch.randperm(len(digits), generator=rng)[
        (used.flatten().cumsum(0) - 1) % len(digits)
    ]
    chosen = chosen.view(count, MOST)
    squares = canvas.unfold(1, SIDE, 1).unfold(2, SIDE, 1)  # (count, top, left, 28, 28), a view
    for place in range(MOST):
        [rows] = used[:, place].nonzero(as_tuple=True)
        at = rows, tops[rows, place], lefts[rows, place]
        squares[at] = squares[at].maximum(digits.x[chosen[rows, place], 0])
        labels[rows, place] = digits.y[chosen[rows, place]]
    return Split(canvas[:, None], labels.scatter_(1, lengths, len(DIGITS)))
