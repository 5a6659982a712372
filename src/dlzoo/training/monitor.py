"""What is measured after each epoch."""

import math
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from torch import Tensor

from dlzoo.data.splits import Data, Split
from dlzoo.evaluation.inference import inferring
from dlzoo.runtime.random import seeded
from dlzoo.training.stage import Stage

TRAINING_ROWS_SCORED, TRACKED_ROWS = 1000, 200
VALIDATION_ROWS_SCORED = 20_000  # the final report scores them all


class Monitor:
    def __init__(self, data: Data, seed: int) -> None:
        self.data, self.seed, self.train = data, seed, data.train.sample(TRAINING_ROWS_SCORED)
        self.val = data.val if data.spec.stepwise else data.val.sample(VALIDATION_ROWS_SCORED)

    def scores(self, stage: Stage, epoch: int = 0) -> dict[str, float]:
        tracked = {}
        if stage.tracker is not None:
            with self._tracking(stage, epoch) as examples:
                tracked = stage.tracker.follow(examples)
        return self._scores(stage) | tracked

    def keep(self, stage: Stage, row: dict[str, Any]) -> None:
        """The stage has ended, and has the weights of this row's epoch."""
        if stage.tracker is not None:
            with self._tracking(stage, "end") as examples:
                stage.tracker.keep(row, examples)

    @contextmanager
    def _tracking(self, stage: Stage, moment: object) -> Iterator[Tensor]:
        task: Any = stage.task
        with seeded(self.seed, "tracking", moment, device=self.data.train.x.device):
            yield task.visible_states(self.learnt_by(stage).sample(TRACKED_ROWS))

    def _scores(self, stage: Stage) -> dict[str, float]:
        task = stage.scored
        few = self.learnt_by(stage), self.data.val.sample(TRAINING_ROWS_SCORED)
        with seeded(self.seed, "validation", device=self.data.train.x.device):
            task.calibrate(self.val if len(self.val) else self.train)
            scores = task.score(stage.weighted(self.val), "val") | task.score(self.train, "train")
            return scores | stage.task.signs(self.seen_by(stage, split) for split in few)

    def learnt_by(self, stage: Stage) -> Split:
        """Some of the examples that the stage learns from."""
        split = self.data.inputs if stage.rule.takes_unlabelled else stage.source(self.data)
        return split.sample(TRAINING_ROWS_SCORED)

    @inferring()
    def seen_by(self, stage: Stage, split: Split) -> Split:
        """As the stage's rule gets it."""
        x = stage.task.completed(self.data.spec.prepare(split.x))
        return Split(x if stage.transform is None else stage.transform(x, split.y), split.y)


def gradient_sizes(stage: Stage) -> dict[str, float]:
    """The root mean square of the last batch's gradient, for each layer's weights."""
    return {
        f"gradient/{name}": p.grad.norm().item() / math.sqrt(p.numel())
        for name, p in stage.parameters.items()
        if p.ndim > 1 and p.grad is not None
    }
