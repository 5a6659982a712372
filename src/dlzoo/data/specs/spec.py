"""What a data set's examples look like, and how they become a network's inputs and back."""

import math
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field, replace
from functools import cached_property
from os import PathLike
from pathlib import Path
from typing import Any, Literal

import numpy as np
import torch
from numpy.typing import ArrayLike
from torch import Tensor

from dlzoo.data.readers.reading import Reading
from dlzoo.data.readers.rows import read_rows
from dlzoo.data.specs.novelty import likeness
from dlzoo.data.specs.pixels import on_scale, whites_of
from dlzoo.errors import DlzooError

UnitName = Literal["binary", "gaussian", "softmax"]
LONG_LABEL = 64  # characters
Block = tuple[dict[str, list[str]], Any]  # columns to carry through, and examples for `store`
Fill = Callable[[Tensor], Tensor]  # from flat prepared rows with NaNs, to the same without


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
        content_digest: of the same data alone, so it is equal for all of its splits and folds.
        split_sizes: how many examples trained, validated and tested.
        rare_class: the number of the rarer class, if there are two.
        value_names: the columns of several values to predict.
        columns: of a table, a flat array or a series.
        named: whether the examples are rows of a table, whose columns count by their names.
        missing: the user's own marks for a missing value.
        binarisation: how grey values become 0 or 1; "fixed" if the data came that way.
        base_rates: for a generative model, the mean prepared training example.
        encoding: of the user's text files.
        faint: whether some training images had no value above 1, though white is more.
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
    encoding: str = "utf-8"
    faint: bool = False
    content_digest: str | None = None
    split_sizes: list[int] | None = None
    rare_class: int | None = None
    value_names: list[str] | None = None
    columns: list[str] = field(default_factory=list)
    named: bool = False
    missing: list[str] = field(default_factory=list)

    def __init_subclass__(cls, kind: str | None = None) -> None:
        """`kind` is the name under which a run stores this class."""
        if kind:
            KINDS[kind] = cls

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

    @property
    def task(self) -> str:
        """The name of what there is to learn from it."""
        return "classify" if self.classes else "regress"

    @property
    def sizes(self) -> dict[str, Any]:
        """What a model's constructor may ask for."""
        return {"inputs": self.inputs, "outputs": self.outputs, "shape": self.shape} | (
            {"layout": self.layout} if self.layout else {}
        )

    @property
    def layout(self) -> list[int] | None:
        """Each variable's count of states, or 0 for a real one, if `prepare` leaves gaps NaN."""
        return None

    @property
    def site_letters(self) -> str:
        """Of an alignment, what each site can hold."""
        return ""

    @property
    def gives_draws(self) -> bool:
        """Whether an RBM's samples are its units' states, and not their means."""
        return False

    @property
    def can_be_filled(self) -> bool:
        """Word counts depend on their total, and sequences on their order."""
        return (
            self.task in ("classify", "regress") and self.units != "softmax" and not self.stepwise
        )

    @property
    def decisions(self) -> tuple[Any, ...]:
        """What two readings of the same data must agree on, for one model to suit both."""
        return self.inputs, self.units, self.classes, self.white

    @property
    def missing_numbers(self) -> list[float]:
        return [mark for mark in map(likeness, self.missing) if isinstance(mark, float)]

    @property
    def is_flat(self) -> bool:
        """Whether examples are stored as rows of columns, even if a model sees them as squares."""
        return False

    @cached_property
    def labels(self) -> np.ndarray:
        """`classes` as an array. In one of text, every entry would take the room of the longest."""
        classes = self.classes or []
        return np.array(classes, object if max(len(str(c)) for c in classes) > LONG_LABEL else None)

    def has_inputs_of(self, other: "Spec") -> bool:
        """Whether both have the same columns, each with the same kind of values."""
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

    def log_stretch(self, x: Tensor) -> Tensor | float:
        """What turns a log density of these prepared rows into one of their standardised values."""
        return 0.0

    def drawn(self, stored: Tensor, generator: torch.Generator) -> Tensor:
        """Stored examples, with each value made white or black by chance."""
        draws = torch.rand(stored.shape, generator=generator)
        return (draws < self.prepare(stored)).to(stored.dtype) * self.white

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

    def from_values(self, values: Tensor) -> Tensor:
        """Stored examples from what an ONNX file takes, which for images is 0 to 1."""
        return values * self.white

    def own_values(self, x: Tensor) -> Tensor:
        """What an ONNX file would take, for network values from 0 to 1."""
        return x

    def spelt(self, own_values: Tensor) -> np.ndarray:
        """Those, as a caller would give them to the run."""
        return own_values.numpy()

    @property
    def needs_float64(self) -> bool:
        """Whether float32 would blur a column whose values are huge beside their differences."""
        return False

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
            return self.labels[outputs.argmax(dim=1).numpy()]
        values = self.in_own_units(outputs.double() if self.value_means else outputs)
        return (values[:, 0] if self.values == 1 else values).numpy()

    def as_square_images(self) -> "Spec":
        """For a model that needs images: this spec, with flat rows as squares where they can be."""
        return self

    def for_anomalies(self) -> "Spec":
        """This spec, taking inputs that are too strange to predict from."""
        return self

    def surprise(self, stored: Tensor) -> Tensor:
        """What to add to each anomaly score, for oddities that `prepare` hides from a network."""
        return torch.zeros(len(stored), device=stored.device)

    def reading(self, **how: Any) -> Reading:
        """How this run reads a file, with any changes that the user asks for."""
        return replace(Reading(self.encoding), **how)

    def blocks(self, path: Path, **how: Any) -> Iterator[Block]:
        """A file's examples, some at a time."""
        return (({}, rows) for rows in read_rows(path, self.inputs, how=self.reading(**how)))

    def pieces(self, raw: Any) -> Iterator[tuple[np.ndarray, Tensor]]:
        """What `store` gives, in groups that are computed together, each with its rows' places."""
        stored = self.store(raw)
        yield np.arange(len(stored)), stored

    def store_table(self, table: Any) -> Tensor:
        """The rows of a `Table`, for a spec that is `named`."""
        raise NotImplementedError

    def example_rows(self, table: Any) -> Any:
        """The rows of a `Table` that hold the examples' targets: one for each, in their order."""
        return table

    def store(self, raw: Any) -> Tensor:
        """A caller's examples, checked, in the shape and on the scale of the stored ones."""
        x = as_numbers(raw)
        if self.is_image and self.white <= 255 and _is_16_bit_picture(raw):
            x = x / np.float32(65535)
        x = self._laid_out(x)
        if self.units == "softmax" and x.min(initial=0) < 0:
            raise DlzooError(f"Word counts can't be negative, but the input has {x.min():g}.")
        if self.is_image:
            own_scale = self.is_own and self.white not in (1, 255)
            x = on_scale(x, self.white, self.faint or own_scale, takes_bytes=not own_scale)
        return torch.from_numpy(np.require(x, "u1" if x.dtype == "u1" else "f4", ["C", "W", "E"]))

    def given(self, raw: Any) -> Tensor:
        """Flat prepared examples, with NaN wherever the caller's have it."""
        x = self._with_nans(raw)
        gaps = torch.from_numpy(self._laid_out(np.isnan(x)).copy())
        return self.prepare(self.store(np.nan_to_num(x))).masked_fill(gaps, torch.nan).flatten(1)

    def filled(self, raw: Any, fill: Fill) -> Any:
        """The caller's examples, with a guess on their own scale in place of each NaN."""
        x = self._with_nans(raw)
        own, prepared = self._laid_out(x), self.given(x)
        guesses = np.zeros(own.shape)
        if (rows := prepared.isnan().any(dim=1)).any():
            guesses[rows.numpy()] = self.restore(fill(prepared[rows])).numpy()
        if self.is_image:
            white = whites_of(np.nan_to_num(own), self.white, self.faint).reshape(-1, 1, 1, 1)
            guesses = np.where(white > 1, (guesses * white).round(), guesses)
        return np.where(np.isnan(x), self.in_shape_of(x, guesses), x).astype(x.dtype)

    def in_shape_of(self, raw: Any, x: np.ndarray) -> np.ndarray:
        """(examples, ...) values, laid out as the caller's examples were."""
        colours_last = self.is_image and np.shape(raw)[-1] == 3 != self.shape[-1]
        return (np.moveaxis(x, 1, -1) if colours_last else x).reshape(np.shape(raw))

    def _with_nans(self, raw: Any) -> np.ndarray:
        if isinstance(raw, str | PathLike):
            raw = np.concatenate([*read_rows(Path(raw), self.inputs, True, self.reading(names=()))])
        return as_numbers(unmasked(raw), gaps=True)

    def _laid_out(self, x: np.ndarray) -> np.ndarray:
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
        return x.reshape(-1, *self.shape)


KINDS: dict[str, type[Spec]] = {"plain": Spec}


def _is_16_bit_picture(raw: Any) -> bool:
    pictures = raw if isinstance(raw, list) else [raw]
    return all(str(getattr(picture, "mode", "")).startswith("I;16") for picture in pictures)


def unmasked(raw: Any) -> Any:
    """A masked array has NaN for its masked values."""
    if not isinstance(raw, np.ma.MaskedArray):
        return raw
    return np.ma.filled(raw.astype(np.result_type(raw, "f4")), np.nan)


def as_numbers(raw: ArrayLike, gaps: bool = False) -> np.ndarray:
    """An array of finite numbers, or an error that names the first row that has something else."""
    try:
        raw = raw.toarray() if hasattr(raw, "toarray") else raw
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
