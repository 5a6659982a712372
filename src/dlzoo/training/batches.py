"""An epoch's batches, gathered several at a time."""

import math
from itertools import repeat

import torch
from torch import Tensor

from dlzoo.config.schema import Augment
from dlzoo.data.augment import distort
from dlzoo.data.specs.sequences import present
from dlzoo.data.splits import Data, Split, lanes
from dlzoo.data.stored_rows import take
from dlzoo.evaluation.inference import over_rows
from dlzoo.kernels.draws import bernoulli
from dlzoo.runtime import distributed
from dlzoo.runtime.random import generator
from dlzoo.training.stage import Stage
from dlzoo.training.weighting import drawn_by_weight

# Inputs gathered at once: enough to spread the cost, and on a CPU still in cache.
SPAN_VALUES = {"cpu": 1_000_000, "cuda": 32_000_000}
SPAN_STEPS = 64
LENGTH_STEP = {"cpu": 1, "cuda": 16}  # each length of a batch of sequences needs its own graph
MOST_REUSED = 250_000_000  # bytes
Batch = tuple[Tensor, Tensor | None]


class Batches:
    """Cuts an epoch into batches, and groups them into spans.

    The examples are shared out evenly, so batches differ in size by one at most and no short last
    batch gives its examples more weight than the rest.
    """

    def __init__(self, stage: Stage, data: Data, augment: Augment, seed: int) -> None:
        self.stage, self.spec, self.train = stage, data.spec, stage.weighted(stage.source(data))
        self.augment, self.seed = augment, seed
        size, larger = divmod(stage.examples, stage.steps_per_epoch)
        self.sizes = [size + 1] * larger + [size] * (stage.steps_per_epoch - larger)
        self.device = self.train.x.device
        enough = math.ceil(SPAN_VALUES[self.device.type] / (size * data.spec.inputs))
        self.span_steps = min(enough, SPAN_STEPS)
        # Kept on the host, so that cutting a batch to its longest sequence waits for no device.
        padded = data.spec.stepwise and not self.train.consecutive
        self.lengths = present(self.train.x).sum(dim=1).cpu() if padded else None
        self.redrawn = data.spec.binarisation == "sampled"
        # Frozen layers give the same output every epoch, unless their input is distorted.
        reusable = stage.transform is not None and not (augment.active or self.redrawn)
        if reusable:
            width = self._inputs(torch.arange(1)).numel()
            reusable = len(self.train) * width * stage.dtype.itemsize <= MOST_REUSED
        every_row = torch.arange(len(self.train))
        self.transformed = over_rows(self._inputs, every_row) if reusable else None

    def order(self, epoch: int) -> tuple[Tensor, ...]:
        """The rows of each batch. They are drawn on the host, so that every device agrees."""
        shuffle = self.shuffler(epoch)
        count = self.stage.examples
        if self.train.consecutive:  # only where the lanes begin is drawn
            start = torch.randint(count, (), generator=shuffle)
            return ((torch.cat(lanes(count, len(self.sizes))) + start) % count).split(self.sizes)
        return self.drawn(count, shuffle).split(self.sizes)

    def shuffler(self, epoch: int) -> torch.Generator:
        once = self.stage.settings.shuffle == "once"
        return generator(self.seed, self.stage.name, 0 if once else epoch)

    def drawn(self, count: int, shuffle: torch.Generator) -> Tensor:
        """So many rows in a random order. With few labels, that takes several rounds of them."""
        rows, weights = len(self.train), self.train.weights
        rounds = [
            torch.randperm(rows, generator=shuffle)
            if weights is None
            else drawn_by_weight(weights, shuffle)
            for _ in range(math.ceil(count / rows))
        ]
        return torch.cat(rounds)[:count]

    def own_share(self, span: tuple[Tensor, ...]) -> tuple[Tensor, ...]:
        """This rank's rows of each batch."""
        if distributed.ranks == 1:
            return span
        return tuple(batch[distributed.rank :: distributed.ranks] for batch in span)

    @torch.no_grad()
    def gather(self, span: tuple[Tensor, ...]) -> list[Batch]:
        span = self.own_share(span)
        rows, sizes = torch.cat(span), [batch.shape[0] for batch in span]
        x = self._inputs(rows) if self.transformed is None else take(self.transformed, rows)
        if self.train.y is None:
            return list(zip(x.split(sizes), repeat(None)))
        batches = zip(x.split(sizes), take(self.train.y, rows).split(sizes), strict=True)
        if self.lengths is None:
            return list(batches)
        step = LENGTH_STEP[self.device.type]
        longest = (step * math.ceil(int(self.lengths[batch].max()) / step) for batch in span)
        return [(x[:, :n], y[:, :n]) for (x, y), n in zip(batches, longest, strict=True)]

    @torch.no_grad()
    def inputs_of(self, split: Split, rows: Tensor) -> Tensor:
        """These of its examples, as the stage's rule gets them."""
        stored = take(split.x, rows)
        if self.augment.active:
            x = distort(self.spec.prepare(stored), self.augment).to(self.stage.dtype)
        else:
            x = self.stage.task.completed(self.spec.prepare(stored, self.stage.dtype))
        if self.redrawn:
            x = bernoulli(x)
        if self.stage.transform is None:
            return x
        y = None if split.y is None else take(split.y, rows)
        with torch.autocast(x.device.type, torch.bfloat16, x.dtype is torch.bfloat16):
            return self.stage.transform(x, y).to(x.dtype)

    def _inputs(self, rows: Tensor) -> Tensor:
        return self.inputs_of(self.train, rows)
