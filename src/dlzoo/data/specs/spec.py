"""What a data set's examples look like, and how they become a network's inputs and back."""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Literal

import numpy as np
import torch
from numpy.typing import ArrayLike
from torch import Tensor

from dlzoo.data.readers.rows import read_rows
from dlzoo.errors import DlzooError

UnitName = Literal["binary", "gaussian", "softmax"]
Block = tuple[dict[str, list[str]], Any]  # columns to carry through, and examples for `store`


@dataclass(frozen=True)
class Spec:
    """Sizes the model, and is stored with the run so that it predicts without the data.

    Attributes:
        shape: of one example; (channels, height, width) for images.
        units: the visible unit type that suits the prepared values.
        white: for images, the stored value that means 1.
        mean, scale: the standardisation fitted on the training split, if any.
        classes: the labels as the data spells them, or None.
        values: how many real numbers there are to predict, or None.
        value_means, value_scales: the standardisation of those, if any.
        vocabulary: the word that each column counts, or None.
        digest: of a user's data, by which a run can tell that the file has changed.
        binarisation: how grey values become 0 or 1; "fixed" if the data came that way.
        base_rates: for a generative model, the mean prepared training example.
    """

    shape: tuple[int, ...]
    units: UnitName
    white: int = 1
    mean: list[float] | None = None
    scale: float = 1.0
    classes: list[Any] | None = None
    values: int | None = None
    vocabulary: list[str] | None = None
    digest: str | None = None
    binarisation: Literal["none", "threshold", "sampled", "fixed"] = "none"
    base_rates: list[float] | None = None
    value_means: list[float] | None = None
    value_scales: list[float] | None = None

    @property
    def is_image(self) -> bool:
        return len(self.shape) == 3

    @property
    def is_own(self) -> bool:
        """Whether the data came from a user's file."""
        return self.digest is not None

    @property
    def inputs(self) -> int:
        return math.prod(self.shape)

    @property
    def outputs(self) -> int | None:
        return len(self.classes) if self.classes else self.values

    @property
    def stepwise(self) -> bool:
        """Whether examples are sequences with a target at every step."""
        return False

    def name_of(self, label: int) -> str:
        return str(self.classes[label] if self.classes else label)

    def prepare(self, stored: Tensor, dtype: torch.dtype = torch.float32) -> Tensor:
        """Stored examples as network inputs."""
        if self.binarisation == "threshold":
            return (stored > self.white / 2).to(dtype)
        if self.units == "binary" and self.mean is None:  # nothing here needs float32 on the way
            x = stored.to(dtype)
            return x / self.white if x is stored else x if self.white == 1 else x.div_(self.white)
        x = stored.float() / self.white
        if self.units == "softmax":  # a word's hundredth use says less than its first
            x.add_(1).log2_()
        if self.mean is not None:
            x.sub_(x.new_tensor(self.mean).view(self.shape)).div_(self.scale)
        return x.to(dtype)

    def restore(self, x: Tensor) -> Tensor:
        """Network values in the data's own units; images as 0 to 1."""
        x = x.reshape(-1, *self.shape)
        if self.mean is not None:
            x = x * self.scale + x.new_tensor(self.mean).view(self.shape)
        if self.units == "softmax":
            x = x.exp2() - 1
        return x.clamp(0, 1) if self.is_image else x

    def as_returned(self, x: Tensor) -> np.ndarray:
        """`restore` as a caller gets it. Grey images have no channel axis."""
        restored = self.restore(x).cpu().numpy()
        return restored[:, 0] if self.is_image and self.shape[0] == 1 else restored

    def probabilities(self, outputs: Tensor) -> Tensor:
        return outputs.softmax(dim=-1)

    def in_own_units(self, values: Tensor) -> Tensor:
        """Predicted or target values, as the data had them."""
        if self.value_means is None or self.value_scales is None:
            return values
        return values * values.new_tensor(self.value_scales) + values.new_tensor(self.value_means)

    def answers(self, outputs: Tensor, stored: Tensor) -> np.ndarray:
        """A network's outputs for these examples, as labels in the data's spelling or as values."""
        if self.classes:
            return np.asarray(self.classes)[outputs.argmax(dim=1).numpy()]
        values = self.in_own_units(outputs.double() if self.value_means else outputs)
        return (values[:, 0] if self.values == 1 else values).numpy()

    def blocks(self, path: Path, encoding: str = "utf-8") -> Iterator[Block]:
        """A file's examples, some at a time."""
        return (({}, rows) for rows in read_rows(path, self.inputs, encoding=encoding))

    def store(self, raw: Any) -> Tensor:
        """A caller's examples, checked, in the shape and on the scale of the stored ones."""
        x = as_numbers(raw)
        layouts = [self.shape, (self.inputs,)]
        if self.is_image and self.shape[0] == 1:
            layouts += [self.shape[1:], (*self.shape[1:], 1)]
        elif self.is_image and self.shape not in (x.shape, x.shape[1:]) and x.ndim >= 3:
            x = np.moveaxis(x, -1, -3) if x.shape[-1] == self.shape[0] else x  # colours last
        if x.shape[1:] not in layouts and x.shape not in layouts:
            raise DlzooError(
                f"This run takes examples of shape {' or '.join(map(str, dict.fromkeys(layouts)))}"
                f", one to a row, but the input has shape {x.shape}."
            )
        x = x.reshape(-1, *self.shape)
        if self.units == "softmax" and x.min(initial=0) < 0:
            raise DlzooError(f"Word counts can't be negative, but the input has {x.min():g}.")
        if self.is_image and (white := self._white_of(x)) != self.white:
            x = x * np.float32(self.white / white)
        return torch.from_numpy(np.require(x, "u1" if x.dtype == "u1" else "f4", ["C", "W", "E"]))

    def _white_of(self, images: np.ndarray) -> int:
        if images.dtype == np.uint8 and self.white == 255:
            return 255
        low, high = images.min(initial=0), images.max(initial=0)
        if self.is_own and self.white not in (1, 255) and not (images % 1).any():
            return self.white  # the user's own scale, whatever else is in the batch
        if low >= 0 and high <= 1 and (images.dtype != np.uint8 or self.white == 1):
            return 1
        if low >= 0 and high <= 255 and (images.dtype.kind != "f" or not (images % 1).any()):
            return self.white if high <= self.white else 255
        raise DlzooError(
            "Images should be whole numbers from 0 to 255, or floats from 0 to 1, "
            f"but the input runs from {low:g} to {high:g}. Rescale or clip it."
        )


def as_numbers(raw: ArrayLike, gaps: bool = False) -> np.ndarray:
    """An array of finite numbers, or an error that names the first row that has something else."""
    try:
        x = np.asarray(raw.detach().cpu() if isinstance(raw, Tensor) else raw)
        x = np.atleast_1d(x if x.dtype.kind in "buif" else x.astype(np.float32))
    except (TypeError, ValueError) as error:
        raise DlzooError(f"The input should be an array of numbers: {error}") from None
    most = np.finfo(np.float32).max
    if x.dtype.kind != "f" or -most <= x.min(initial=0) <= x.max(initial=0) <= most:
        return x
    if not (finite := (np.abs(x) <= most) | (gaps and np.isnan(x))).all():
        row = np.argwhere(~finite)[0, 0]
        raise DlzooError(
            f"Row {row} of the input has a missing or infinite value. Fill or drop it."
        )
    return x
