"""The one training loop."""

import copy
import math
from collections.abc import Callable, Iterator, Sequence
from contextlib import closing, contextmanager
from dataclasses import dataclass, field
from functools import partial
from typing import Any

from torch import Tensor, nn

from dlzoo.config.schema import Augment
from dlzoo.data.splits import Data
from dlzoo.errors import Diverged
from dlzoo.runtime import distributed
from dlzoo.runtime.allocation import keeping_freed_memory
from dlzoo.runtime.device import repeatable_convolutions
from dlzoo.runtime.memory import explaining_shortage
from dlzoo.runtime.random import seeded
from dlzoo.runtime.subnormals import flushing_subnormals
from dlzoo.tasks import Task
from dlzoo.training.callbacks import Callback, Callbacks
from dlzoo.training.dry_run import dry_run
from dlzoo.training.mixed_batches import batches_for
from dlzoo.training.monitor import Monitor, gradient_sizes
from dlzoo.training.optimization import Optimization
from dlzoo.training.stage import Stage
from dlzoo.training.updates import Updates

DIVERGED = 1000  # times the stage's first loss, or times 1 if that was smaller

Outcome = dict[str, Any]  # of a stage: the "weights" that it trained, and its "rows" of history
Once = Callable[[Stage, Callable[[], Outcome]], Outcome]


class Observer:
    """Hears how training goes. Nothing that it draws at random can change the result."""

    def stage_started(self, stage: Stage, step: int) -> None: ...

    def epoch_ended(self, stage: Stage, row: dict[str, Any]) -> None: ...

    def advanced(self, step: int) -> None:
        """The state can be saved now."""

    def stage_reused(self, stage: Stage, rows: list[dict[str, Any]]) -> None:
        """Another run has trained this stage, with these rows of history."""

    def last_step_taken(self) -> None:
        """The state is the one from which a longer run would go on."""

    def stage_ended(self, stage: Stage) -> None: ...


@dataclass
class Position:
    """How far a stage has come."""

    step: int = 0
    first_loss: float | None = None
    epoch_losses: list[float] = field(default_factory=list)
    best_score: float = math.inf
    best_weights: dict[str, Tensor] | None = None
    epochs_since_best: int = 0
    watched: str | None = None  # the metric that `best_score` is of


class Training:
    """Runs stages in order, and can be saved and continued between any two spans of batches.

    Each span seeds its random draws from (seed, stage, rank, step), so the position is the random
    state.
    """

    def __init__(
        self,
        task: Task,
        stages: list[Stage],
        data: Data,
        augment: Augment,
        seed: int,
        callbacks: Sequence[Callback] = (),
        scored: bool = True,
    ) -> None:
        """Without `scored`, the history has only losses, which is quicker for a tiny model."""
        self.task, self.stages, self.scored = task, stages, scored
        self.data, self.augment, self.seed = data, augment, seed
        self.model: nn.Module = task.model
        self.monitor = Monitor(data, seed)
        self.callbacks = Callbacks(callbacks, seed, data.train.x.device)
        for stage in stages:
            dry_run(stage)
        self.remaining = [Optimization(stage) for stage in stages]
        self.position = Position()
        self.history: list[dict[str, Any]] = []

    @keeping_freed_memory()
    @repeatable_convolutions()
    def run(self, observer: Observer, once: Once = lambda stage, train: train()) -> None:
        """`once` may give a stage's outcome from another run, in place of training it."""
        while self.remaining:
            stage = self.remaining[0].stage
            doing = f"in stage {stage.name}, with batches of {stage.settings.batch_size}"
            with (
                explaining_shortage(doing, f"Lower {stage.key}.batch_size, or the model's size."),
                closing(Updates(self.remaining[0], self.data.train.x.device)) as updates,
                stage.freezing(),
            ):
                outcome = once(stage, partial(self._train, updates, observer))
            if len(self.remaining) == 1:
                observer.last_step_taken()
            stage.model.load_state_dict(outcome["weights"])
            if others := outcome["rows"][len(self._rows_of(stage)) :]:
                self.history += others
                observer.stage_reused(stage, others)
            if stage.tracker is not None and self.scored:
                self.monitor.keep(stage, self.kept_row(stage))
            if stage.finish is not None:
                stage.finish()
            stage.model.zero_grad()
            self.callbacks.stage_ended(stage)
            observer.stage_ended(stage)
            self.remaining, self.position = self.remaining[1:], Position()
        self.model.eval()

    def state_dict(self) -> dict[str, Any]:
        """All ranks ask for it together."""
        state = {
            "stages_done": len(self.stages) - len(self.remaining),
            "position": vars(self.position),
            "history": self.history,
            "callbacks": self.callbacks.state_dict(),
            "model": self.model.state_dict(),
        }
        if self.remaining:
            current = self.remaining[0]
            # For starting other runs from, where "model" is for continuing this one.
            state["weights"] = self.model.state_dict() | current.stage.rule.usual_form()
            state["optimization"] = current.state_dict()
            if current.stage.tracker is not None:
                state["tracker"] = current.stage.tracker.state_dict()
            carried = _on("cpu", current.stage.rule.state_dict())
            state["rule"], *state["other_ranks"] = distributed.from_each(carried)
        return state

    def load_state_dict(self, state: dict[str, Any]) -> None:
        self.remaining = self.remaining[state["stages_done"] :]
        self.position, self.history = Position(**state["position"]), state["history"]
        self.model.load_state_dict(state["model"])
        self.callbacks.load_state_dict(state["callbacks"])
        if self.remaining and "optimization" in state:  # without it, both start afresh
            self.remaining[0].load_state_dict(state["optimization"])
            carried = [state["rule"], *state["other_ranks"]][distributed.rank]
            self.remaining[0].stage.rule.load_state_dict(_on(self.data.train.x.device, carried))
            if (tracker := self.remaining[0].stage.tracker) is not None:
                tracker.load_state_dict(state.get("tracker", {}))

    def kept_row(self, stage: Stage) -> dict[str, Any]:
        """Of the epoch whose weights the current stage keeps."""
        at, rows = self.position, self._rows_of(stage)
        if at.best_weights is None:
            return rows[-1]
        costs = [stage.scored.ranking.cost(str(at.watched), row[str(at.watched)]) for row in rows]
        limit = at.best_score + stage.settings.tolerance
        as_good = [row for row, cost in zip(rows, costs, strict=True) if cost < limit]
        return as_good[-1] if as_good else rows[costs.index(at.best_score)]

    def is_finite(self) -> bool:
        return all(math.isfinite(p.detach().sum()) for p in self.model.parameters())

    def _train(self, updates: Updates, observer: Observer) -> Outcome:
        stage, optimization = updates.stage, updates.optimization
        at = self.position
        observer.stage_started(stage, at.step)
        self.callbacks.stage_started(stage)
        observer.advanced(at.step)
        batches = batches_for(stage, self.data, self.augment, self.seed)
        with self._computing(stage, "sample"):
            sample = self.monitor.seen_by(stage, self.monitor.learnt_by(stage))
        stream = distributed.rank or "step"  # rank 0 draws as a lone process does
        while at.step < stage.steps and at.epochs_since_best != stage.settings.patience:
            epoch, done = divmod(at.step, stage.steps_per_epoch)
            order = batches.order(epoch)
            if not done:
                optimization.start_epoch(epoch)
                with self._computing(stage, "start of epoch", epoch):
                    stage.rule.start_epoch(sample.x, sample.y)
            for first in range(done, len(order), batches.span_steps):
                stage.set_training_mode()
                with self._computing(stage, stream, at.step):
                    span = batches.gather(order[first : first + batches.span_steps])
                    stage.rule.start_span(range(at.step, at.step + len(span)), *span[0])
                    losses = updates(span, at.step)
                distributed.follow_leader(stage.model.buffers())  # batch norm's statistics
                self._count(stage, losses.tolist())  # the one read of the device
                if stage.tracker is not None and self.scored:
                    stage.tracker.see()
                if at.step % stage.steps_per_epoch == 0:
                    observer.epoch_ended(stage, self._end_epoch(stage, optimization))
                observer.advanced(at.step)
        weights = at.best_weights or stage.model.state_dict()
        return {"weights": weights, "rows": self._rows_of(stage)}

    @contextmanager
    def _computing(self, stage: Stage, *moment: object) -> Iterator[None]:
        """A rule's draws depend only on the moment, and subnormal numbers do not slow it."""
        device = self.data.train.x.device
        with seeded(self.seed, stage.name, *moment, device=device), flushing_subnormals():
            yield

    def _rows_of(self, stage: Stage) -> list[dict[str, Any]]:
        return [row for row in self.history if row["stage"] == stage.name]

    def _count(self, stage: Stage, losses: list[float]) -> None:
        at = self.position
        if at.first_loss is None:
            at.first_loss = losses[0]
        limit = DIVERGED * max(abs(at.first_loss), 1)
        for loss in losses:
            at.step += 1
            if not (math.isfinite(loss) and loss <= limit):
                raise self._diverged(stage, f"the loss went from {at.first_loss:.3g} to {loss:.3g}")
        at.epoch_losses += losses

    def _end_epoch(self, stage: Stage, optimization: Optimization) -> dict[str, Any]:
        at = self.position
        with self._computing(stage, "end of epoch", at.step):
            stage.rule.end_epoch()
        epoch = at.step // stage.steps_per_epoch
        measure = partial(self.monitor.scores, stage, epoch)
        scores = distributed.by_leader(measure) if self.scored else {}
        distributed.follow_leader(stage.model.buffers())  # which it may have calibrated
        scores |= stage.rule.rates()
        if not (self.is_finite() and all(map(math.isfinite, scores.values()))):
            raise self._diverged(stage, "the weights or the outputs are no longer finite")
        row: dict[str, Any] = {
            "stage": stage.name,
            "epoch": epoch,
            **scores,
            "loss": sum(at.epoch_losses) / len(at.epoch_losses),
            "lr": optimization.lr,
            **gradient_sizes(stage),
        }
        row |= self.callbacks.epoch_ended(stage, row)
        self.history.append(row)
        at.epoch_losses = []

        at.watched = at.watched or stage.watched_key(row)
        cost = stage.scored.ranking.cost(at.watched, row[at.watched])
        optimization.end_epoch(cost)
        at.epochs_since_best += 1
        if stage.settings.patience and cost < at.best_score + stage.settings.tolerance:
            at.best_weights = copy.deepcopy(stage.model.state_dict())
        if stage.settings.patience and cost < at.best_score:
            at.best_score, at.epochs_since_best = cost, 0
        return row

    def _diverged(self, stage: Stage, symptom: str) -> Diverged:
        return Diverged(
            f"Training diverged in stage {stage.name} at step {self.position.step}: {symptom}. "
            f"Its learning rate is {stage.lr:g}; try a lower {stage.key}.{stage.lr_key}."
        )


def _on(device: Any, state: dict[str, Any]) -> dict[str, Any]:
    return {name: x.to(device) if isinstance(x, Tensor) else x for name, x in state.items()}
