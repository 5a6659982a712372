"""A table as an RBM reads it: each column has the kind of unit that suits it."""

import logging
import math
from dataclasses import dataclass, field, fields
from functools import cached_property
from typing import Any

import numpy as np
import torch
from torch import Tensor

from dlzoo.data.specs.columns import FAR, TableSpec, compressed, expanded
from dlzoo.data.specs.novelty import Novelty, few
from dlzoo.data.specs.skew import Unskewing

MOST_LEVELS, ROWS_FOR_LEVEL = 10, 10
log = logging.getLogger(__name__)


@dataclass(frozen=True)
class MixedSpec(TableSpec, kind="mixed"):
    """Its stored examples are those of any table.

    The model sees the real numbers, standardised and unskewed, and then the others by their count
    of states: one unit for two states, else a one-hot group. What is missing or unknown is NaN.

    Attributes:
        levels: for each column of numbers that takes only a few values, those as they are stored.
        unskewing: the fields of `Unskewing`, for the real numbers.
    """

    levels: dict[str, list[float]] = field(default_factory=dict)
    unskewing: list[list[float]] = field(default_factory=list)
    cost_of_rare = TableSpec.cost_of_rare + math.log(100)  # and what summing it out has saved

    @classmethod
    def of(cls, table: TableSpec, stored: Tensor) -> "MixedSpec":
        """Decided from these training examples."""
        columns = stored.float().cpu().numpy().T
        found = {table.columns[place]: _levels(columns[place]) for place in table.numeric}
        same = {each.name: getattr(table, each.name) for each in fields(table)}
        levels = {name: values for name, values in found.items() if values}
        draft = cls(**same, levels=levels)
        units = "gaussian" if 0 in draft.layout else "binary"
        same.update(shape=(sum(n if n > 2 else 1 for n in draft.layout),), units=units)
        unskewing = Unskewing.fitted(draft._standardised(stored.cpu()).double())
        return cls(**same, levels=levels, unskewing=[each.tolist() for each in unskewing])

    @cached_property
    def _discrete(self) -> list[tuple[list[int], Tensor]]:
        """For each count of states: its columns' places, and their (columns, states) values."""
        states = {
            name: [float(n) for n, category in enumerate(known) if category] or [math.nan]
            for name, known in self.categories.items()
        } | self.levels
        alike: dict[int, list[int]] = {}
        for place, name in enumerate(self.columns):
            if name in states:
                alike.setdefault(len(states[name]), []).append(place)
        return [
            (places, torch.tensor([states[self.columns[p]] for p in places], dtype=torch.float32))
            for _, places in sorted(alike.items())
        ]

    @cached_property
    def _real(self) -> tuple[list[int], np.ndarray]:
        """The places of the other columns, and their centres and spreads."""
        kept = [n for n, place in enumerate(self.numeric) if self.columns[place] not in self.levels]
        return [self.numeric[n] for n in kept], self._standardisation[:, kept]

    @property
    def layout(self) -> list[int]:
        counts = [values.shape[1] for places, values in self._discrete for _ in places]
        return [0] * len(self._real[0]) + counts

    @property
    def gives_draws(self) -> bool:
        return True

    def describe_units(self) -> None:
        named = {"Gaussian": self._real[0]} | {
            {1: "Constant", 2: "Binary"}.get(count := v.shape[1], f"{count}-state Potts"): places
            for places, v in self._discrete
        }
        for kind, places in named.items():
            if places:
                log.info(f"  {kind} units: {few([self.columns[place] for place in places], 12)}")

    def has_inputs_of(self, other: Any) -> bool:
        return isinstance(other, TableSpec) and self._has_columns_of(other)

    def as_square_images(self) -> "MixedSpec":
        return self

    def prepare(self, stored: Tensor, dtype: torch.dtype = torch.float32) -> Tensor:
        z = self._standardised(stored)
        parts = [compressed(self._unskewing(z).applied(z))] if z.shape[1] else []
        for places, values in self._discrete:
            on = (stored[:, places, None].float() == values.to(stored.device)).float()
            on = on.masked_fill(on.sum(dim=2, keepdim=True) == 0, torch.nan)
            parts.append((on[..., 1:] if values.shape[1] == 2 else on).flatten(1))
        return torch.cat(parts, dim=1).to(dtype)

    def log_stretch(self, x: Tensor) -> Tensor:
        y = x[:, : len(self._real[0])].double()
        unskewing = self._unskewing(y)
        slopes = unskewing.log_slopes(unskewing.undone(expanded(y))) - (y.abs() - FAR).clamp_min(0)
        return slopes.nansum(dim=1).to(x.dtype)

    def with_gaps(self, stored: Tensor) -> Tensor:
        return self.prepare(stored)

    def without_blanks(self, x: Tensor) -> Tensor:
        return x

    def own_values(self, x: Tensor) -> Tensor:
        """The likeliest category; and of a few numbers, the one that is nearest to their mean."""
        (places, (centres, spreads)), x = self._real, x.double()
        z = self._unskewing(x).undone(expanded(x[:, : len(places)]))
        stored = x.new_empty(len(x), len(self.columns))
        stored[:, places] = z * x.new_tensor(spreads) + x.new_tensor(centres)
        start = len(places)
        for places, values in self._discrete:
            width = len(places) if values.shape[1] == 2 else values.numel()
            p = x[:, start : (start := start + width)].unflatten(1, (len(places), -1))
            p = torch.cat([1 - p, p], dim=2) if values.shape[1] == 2 else p
            # By way of text, so that a float32's 0.1 is 0.1 again.
            levels = x.new_tensor(values.nan_to_num().numpy().astype(str).astype(float))
            nearness = -(levels - (p * levels).sum(dim=2, keepdim=True)).abs()
            ordered = torch.tensor([self.columns[n] in self.levels for n in places]).to(x.device)
            chosen = nearness.where(ordered[:, None], p).argmax(dim=2)
            stored[:, places] = levels.T.gather(0, chosen)
        stored[:, self.numeric] += x.new_tensor(self.origins)
        return stored

    def surprise(self, stored: Tensor) -> Tensor:
        """A number that is none of its column's levels is as odd as a new category."""
        return super().surprise(stored) + FAR**2 * self._strays(stored).sum(dim=1)

    def _standardised(self, stored: Tensor) -> Tensor:
        stored = stored if stored.is_floating_point() else stored.float()
        centres, spreads = torch.from_numpy(self._real[1]).to(stored)
        return ((stored[:, self._real[0]] - centres) / spreads).float().clamp(-1e15, 1e15)

    def _unskewing(self, like: Tensor) -> Unskewing:
        return Unskewing(*like.new_tensor(self.unskewing))

    def _strays(self, stored: Tensor) -> Tensor:
        """(examples, columns): which numbers are none of their column's levels."""
        strays = torch.zeros_like(stored, dtype=torch.bool)
        for places, values in self._discrete:
            cells = stored[:, places].float()
            known = (cells[..., None] == values.to(stored.device)).any(dim=2)
            strays[:, places] = ~(known | cells.isnan())
        strays[:, self.categorical] = False
        return strays

    def _count_gaps(self, values: np.ndarray, novelty: Novelty) -> None:
        super()._count_gaps(values, novelty)
        novelty.fate_of_gaps = "The model sums over all that they could be."
        counts = self._strays(torch.from_numpy(values)).sum(dim=0).numpy()
        novelty.strays.update({self.columns[n]: int(counts[n]) for n in np.flatnonzero(counts)})


def _levels(column: np.ndarray) -> list[float]:
    """Its values, if it has two at most, or a few whole ones. A Gaussian would collapse on them."""
    known = column[~np.isnan(column)]
    values = np.unique(known)
    most = 2 if (values % 1).any() else max(min(MOST_LEVELS, len(known) // ROWS_FOR_LEVEL), 2)
    return values.tolist() if len(values) <= most else []
