"""Windows of a series as examples in themselves, from which an autoencoder scores each time."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import torch
from torch import Tensor

from dlzoo.data.specs.columns import FAR, Stored
from dlzoo.data.specs.spec import Block
from dlzoo.data.specs.timelines import Stretch, Timeline, TimelineSpec
from dlzoo.data.splits import Split
from dlzoo.data.stored_rows import StoredRows
from dlzoo.data.temporal.windows import Windows


@dataclass(frozen=True)
class Marked:
    """For each row the window that ends at it, with a last channel that is 1 at that row.

    The rows before the end of a series' first window share that one.
    """

    windows: Windows

    @property
    def shape(self) -> tuple[int, ...]:
        rows, steps, channels = self.windows.shape
        return rows, steps, channels + 1

    def by_series(self, rows: np.ndarray) -> dict[str, slice]:
        return self.windows.by_series(rows)

    def __getitem__(self, rows: np.ndarray) -> np.ndarray:
        places = self.windows.places(
            np.maximum(rows + 1, self.windows.firsts[rows] + self.shape[1])
        )
        return np.dstack([self.windows.rows[places], places == rows[:, None]])


@dataclass(frozen=True)
class WindowSpec(TimelineSpec, kind="series_windows"):
    """A network sees standardised values. A column with a trend loses its window's median.

    The training rows may have faults too. So the scales ignore outliers, and a network sees no
    value beyond `FAR`, or it would learn to copy those.
    """

    def scale_from(self, timeline: Timeline) -> np.ndarray:
        low, middle, high = np.quantile(timeline.filled()[:, : self.numbers], [0.1, 0.5, 0.9], 0)
        spreads = (high - low) / 2.56  # which for a Gaussian is its standard deviation
        return np.stack([middle, np.where(spreads > 0, spreads, super().scale_from(timeline)[1])])

    def prepare(self, stored: Tensor, dtype: torch.dtype = torch.float32) -> Tensor:
        return self._centred(stored).clamp(-FAR, FAR).to(dtype)

    def surprise(self, stored: Tensor) -> Tensor:
        """The square of what `prepare` cuts off the example's own row."""
        beyond = (self._centred(stored).abs() - FAR).clamp(0, 1e15).square().sum(dim=2)
        return (beyond.float() * self.marks(stored)).sum(dim=1)

    def _centred(self, stored: Tensor) -> Tensor:
        x = stored[..., :-1].clone()
        trending = [column for column in range(self.numbers) if column not in self.steady]
        x[..., trending] -= x[..., trending].median(dim=1, keepdim=True).values
        return x

    def marks(self, stored: Tensor) -> Tensor:
        """(batch, window): 1 at the row that each example is about."""
        return stored[..., -1].float()

    def examples(
        self, timelines: list[Timeline], *splits: list[Stretch]
    ) -> list[tuple[Split, np.ndarray]]:
        source, firsts = self._source(timelines), np.cumsum([0, *map(len, timelines)])
        times, examples = np.concatenate([timeline.times for timeline in timelines]), []
        for stretches in splits:
            each = zip(firsts, stretches, strict=False)
            rows = [at + np.arange(max(start, self.shape[0] - 1), end) for at, (start, end) in each]
            x: Any = StoredRows(source, np.concatenate(rows))
            examples.append((Split(x), times[x.rows]))
        return examples

    def block(self, source: Any, **how: Any) -> Block:
        timelines = self.timelines(source, **how)
        kept = self.long_enough(timelines, [*map(len, timelines)], "An anomaly score")
        timelines = [timelines[n] for n in kept]
        x: Any = StoredRows(marked := self._source(timelines), np.arange(marked.shape[0]))
        return self.beside(timelines, timelines[0]), Stored(x)

    def _source(self, timelines: list[Timeline]) -> Marked:
        rows = [self.encoded(each, self.scale_of(each, self.fewest_rows)) for each in timelines]
        return Marked(Windows.of(rows, self.shape[0], 0, (), (), [each.name for each in timelines]))
