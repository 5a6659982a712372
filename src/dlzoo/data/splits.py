"""Examples as whole tensors, divided into training, validation and test splits."""

from dataclasses import dataclass

import torch
from torch import Tensor

from dlzoo.data.spec import Spec
from dlzoo.errors import DlzooError


@dataclass(frozen=True)
class Split:
    """Stored examples x (images as uint8), with class indices or values y where there are any."""

    x: Tensor
    y: Tensor | None = None

    def __len__(self) -> int:
        return len(self.x)

    def __getitem__(self, rows: slice | Tensor) -> "Split":
        return Split(self.x[rows], None if self.y is None else self.y[rows])

    def to(self, device: torch.device) -> "Split":
        return Split(self.x.to(device), None if self.y is None else self.y.to(device))

    def sample(self, count: int) -> "Split":
        """About `count` examples, evenly spaced."""
        return self[:: max(1, len(self) // count)]


@dataclass(frozen=True)
class Data:
    spec: Spec
    train: Split
    val: Split
    test: Split

    @property
    def shown(self) -> Split:
        """The split that pictures show: validation, so that looking at them spoils no test."""
        return self.val if len(self.val) else self.test

    def to(self, device: torch.device) -> "Data":
        return Data(self.spec, self.train.to(device), self.val.to(device), self.test.to(device))


def training_count(total: int, val_size: float) -> int:
    """How many of `total` examples train, once a count or a fraction is held out."""
    held = int(val_size) if val_size >= 1 or val_size == 0 else max(1, round(val_size * total))
    if held >= total:
        raise DlzooError(
            f"dataset.val_size={val_size} leaves none of the {total:,} examples to train on. "
            "Use a smaller count, or a fraction such as 0.1."
        )
    return total - held


def hold_out(examples: Split, val_size: float) -> tuple[Split, Split]:
    """Training and validation splits. The last examples validate, whatever the seed."""
    count = training_count(len(examples), val_size)
    return examples[:count], examples[count:]
