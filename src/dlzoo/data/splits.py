"""Examples as whole tensors, divided into training, validation and test splits."""

from dataclasses import dataclass, replace
from typing import Any, ClassVar

import numpy as np
import torch
from torch import Tensor

from dlzoo.data.specs.spec import Spec
from dlzoo.data.stored_rows import StoredRows
from dlzoo.errors import DlzooError
from dlzoo.runtime import memory

VALUES_SAMPLED = 10_000_000
MOST_OF_DEVICE = 0.4  # share of its memory that the training examples may take


@dataclass(frozen=True)
class Split:
    """Stored examples x (images as uint8), with class indices or values y where there are any."""

    x: Tensor
    y: Tensor | None = None
    weights: Tensor | None = None  # how much each example counts, if not all alike
    consecutive: ClassVar[bool] = False  # whether each row goes on from the one before

    def __len__(self) -> int:
        return len(self.x)

    def __getitem__(self, rows: slice | Tensor) -> "Split":
        parts = (None if part is None else part[rows] for part in (self.y, self.weights))
        return type(self)(self.x[rows], *parts)

    def to(self, device: torch.device) -> "Split":
        parts = (None if part is None else part.to(device) for part in (self.y, self.weights))
        return type(self)(self.x.to(device), *parts)

    def sample(self, count: int) -> "Split":
        """About `count` examples, evenly spaced."""
        return self[:: max(1, len(self) // count)]


class Stream(Split):
    """Consecutive windows of one long sequence: a model's state carries from each to the next."""

    consecutive = True

    def sample(self, count: int) -> "Split":
        """Its beginning. A window is worth many examples."""
        return self[: max(1, 20 * count // self.x.shape[1])]


def lanes(count: int, steps: int) -> tuple[Tensor, ...]:
    """`count` rows in `steps` batches, so that each place in a batch reads consecutive rows."""
    return tuple(torch.arange(step, count, steps) for step in range(steps))


@dataclass(frozen=True)
class Data:
    spec: Spec
    train: Split
    val: Split
    test: Split
    test_times: np.ndarray | None = None  # in a series, when each example's first target falls
    groups: frozenset[str] = frozenset()  # of a table, the values of dataset.group
    poolable: bool = True  # false if dividing the examples anew would leak, or mix unlike ones
    pool: Split | None = None  # if some examples have no target, the inputs of those and of `train`

    @property
    def inputs(self) -> Split:
        """All the examples that may be learnt from, with a target or without."""
        return self.train if self.pool is None else self.pool

    @property
    def has_few_labels(self) -> bool:
        return len(self.inputs) > 2 * len(self.train)

    @property
    def shown(self) -> Split:
        """The split that pictures show: validation, so that looking at them spoils no test."""
        return self.val if len(self.val) else self.test

    def with_counts(self) -> "Data":
        """With the sizes of the splits in its spec, and the rarer class if there are two."""
        splits, rare_class = (self.train, self.val, self.test), None
        if len(self.spec.classes or ()) == 2 and not self.spec.stepwise:
            labels = torch.cat([split.y for split in splits if split.y is not None])
            rare_class = rarer(labels)
        sizes = [len(split) for split in splits]
        return replace(self, spec=replace(self.spec, split_sizes=sizes, rare_class=rare_class))

    def with_base_rates(self) -> "Data":
        """With the rates in its spec, so that a run can start Gibbs chains without the data."""
        rates = self.spec.prepare(self.inputs.sample(5000).x).flatten(1).nanmean(dim=0)
        rates = rates.nan_to_num()
        return replace(
            self, spec=replace(self.spec, base_rates=[round(r, 4) for r in rates.tolist()])
        )

    def to(self, device: torch.device) -> "Data":
        """Training examples that would crowd a GPU stay on the host, and stream from there."""

        def placed(split: Split) -> Split:
            x = split.x
            movable = device.type != "cpu" and isinstance(x, Tensor) and not self.spec.stepwise
            if movable and x.nbytes > MOST_OF_DEVICE * memory.capacity(device):
                stored: Any = StoredRows(x.numpy(), np.arange(len(x)))
                split = replace(split, x=stored)
            return split.to(device)

        train, val, test = placed(self.train), self.val.to(device), self.test.to(device)
        pool = None if self.pool is None else placed(self.pool)
        return replace(self, train=train, val=val, test=test, pool=pool)


def rarer(labels: Tensor) -> int:
    """Of the classes 0 and 1. In a tie it is 1."""
    return int(2 * labels.sum() <= len(labels))


def training_count(total: int, size: float, key: str = "val_size") -> int:
    """How many of `total` examples are left, once a count or a fraction is held out."""
    held = int(size) if size >= 1 or size == 0 else max(1, round(size * total))
    if held >= total:
        raise DlzooError(
            f"dataset.{key}={size} leaves none of the {total:,} examples to train on. "
            "Use a smaller count, or a fraction such as 0.1."
        )
    return total - held


def hold_out(examples: Split, val_size: float) -> tuple[Split, Split]:
    """Training and validation splits. The last examples validate, whatever the seed."""
    count = training_count(len(examples), val_size)
    return examples[:count], examples[count:]


def evenly(rows: np.ndarray, width: int) -> np.ndarray:
    """Enough of the rows to take statistics from, in the order that a disk reads fastest."""
    return np.sort(rows[:: -(-len(rows) * int(width) // VALUES_SAMPLED) or 1])
