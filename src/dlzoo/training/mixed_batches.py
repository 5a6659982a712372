"""Batches for data that has few labels."""

import math

import torch
from torch import Tensor

from dlzoo.config.schema import Augment
from dlzoo.data.splits import Data
from dlzoo.runtime import distributed
from dlzoo.training.batches import Batch, Batches
from dlzoo.training.stage import Stage

LABELLED_SHARE, FEWEST_LABELLED = 0.25, 16  # beside a batch's unlabelled examples


class MixedBatches(Batches):
    """A batch has some labelled examples, and after them some of the pool. Its y is the shorter."""

    def __init__(self, stage: Stage, data: Data, augment: Augment, seed: int) -> None:
        super().__init__(stage, data, augment, seed)
        self.pool = data.inputs
        share = math.ceil(LABELLED_SHARE * self.sizes[0])
        self.labelled = max(share, FEWEST_LABELLED, distributed.ranks)

    def order(self, epoch: int) -> tuple[Tensor, ...]:
        shuffle = self.shuffler(epoch)
        labelled = self.drawn(self.labelled * len(self.sizes), shuffle).split(self.labelled)
        others = torch.randperm(len(self.pool), generator=shuffle).split(self.sizes)
        return tuple(map(torch.cat, zip(labelled, others, strict=True)))

    @torch.no_grad()
    def gather(self, span: tuple[Tensor, ...]) -> list[Batch]:
        labelled = super().gather(tuple(rows[: self.labelled] for rows in span))
        others = self.own_share(tuple(rows[self.labelled :] for rows in span))
        pooled = self.inputs_of(self.pool, torch.cat(others)).split(list(map(len, others)))
        return [(torch.cat([x, more]), y) for (x, y), more in zip(labelled, pooled, strict=True)]


def batches_for(stage: Stage, data: Data, augment: Augment, seed: int) -> Batches:
    return (MixedBatches if stage.rule.takes_unlabelled else Batches)(stage, data, augment, seed)
