"""Everything that is shown and written while a run trains. Of several ranks, only one has this."""

import logging
from collections.abc import Callable
from typing import Any

import torch

from dlzoo.config.schema import Config
from dlzoo.figures import curves
from dlzoo.ranking import OF_CLASS
from dlzoo.reporting import projector
from dlzoo.reporting.board import Board
from dlzoo.reporting.console import StageProgress
from dlzoo.reporting.writers import write_csv
from dlzoo.runs.checkpoints import Checkpoints
from dlzoo.runs.folder import RunFolder, write_json
from dlzoo.runs.percentiles import write_usual_scores
from dlzoo.runs.tracked import write_tracked
from dlzoo.runs.weights import write_weights
from dlzoo.runtime.allocation import keeping_freed_memory
from dlzoo.tasks.task import Figures
from dlzoo.training.loop import Training
from dlzoo.training.stage import Stage

HISTOGRAMS_PER_STAGE = 10
Pruner = Callable[[Stage, dict[str, Any]], None]  # sees the last stage's epochs, and may raise
log = logging.getLogger(__name__)


class Recorder(Checkpoints):
    def __init__(
        self,
        folder: RunFolder,
        config: Config,
        training: Training,
        seconds: float,
        pruner: Pruner | None = None,
    ) -> None:
        super().__init__(folder, training, seconds)
        self.pruner, self.board = (
            pruner,
            Board(folder.tensorboard, folder.figures, len(training.history), config.figure_format),
        )
        self.kept_row = training.history[-1] if training.history else {}
        self.board.add_settings({k: v for k, v in config.flat().items() if "_target_" not in k})
        self.progress: StageProgress | None = None

    def __exit__(self, *error: object) -> None:
        try:
            self._close_progress()
            self.board.close()
        finally:
            super().__exit__(*error)

    def stage_started(self, stage: Stage, step: int) -> None:
        super().stage_started(stage, step)
        log.debug(f"{stage.name}: step {step} of {stage.steps}, lr {stage.lr:g}, {stage.precision}")
        self.progress = StageProgress(stage, step)

    def epoch_ended(self, stage: Stage, row: dict[str, Any]) -> None:
        assert self.progress is not None
        self.progress.end_epoch(row)
        self.board.add_epoch(row)
        if (stage.epochs - row["epoch"]) % max(1, stage.epochs // HISTOGRAMS_PER_STAGE) == 0:
            self.board.add_histograms(stage)
            if text := self.training.task.text_sample():
                self.board.add_text("sample", text)
        if stage.settings.keep_every and row["epoch"] % stage.settings.keep_every == 0:
            self.folder.kept.mkdir(exist_ok=True)
            name = f"{stage.name.replace('/', '_')}-epoch-{row['epoch']}.safetensors"
            write_weights(self.training.model, self.folder.kept / name)
        if self.pruner is not None and stage is self.training.stages[-1]:
            self.pruner(stage, row)

    def advanced(self, step: int) -> None:
        assert self.progress is not None
        self.progress.advance(step)
        super().advanced(step)

    def stage_reused(self, stage: Stage, rows: list[dict[str, Any]]) -> None:
        log.info(f"{stage.name:10}  taken from another job of this sweep")
        for row in rows:
            self.board.add_epoch(row)
        self.board.add_histograms(stage)

    def stage_ended(self, stage: Stage) -> None:
        self._close_progress()
        model, at = self.training.model, self.training.position
        self.kept_row = self.training.kept_row(stage)
        if at.best_weights is not None:
            log.info(
                f"{stage.name}: keeping epoch {self.kept_row['epoch']}, "
                f"{'as good as ' * bool(stage.settings.tolerance)}the best on validation data"
            )
        if stage.model is not model:
            with torch.no_grad():
                figures = stage.scored.pretraining_figures(self.training.data, stage.name)
                self.board.add_figures((f"{stage.name}/{name}", f) for name, f in figures)
            if hasattr(model, "as_generative"):
                write_weights(model, self.folder.pretrained)

    def save(self) -> None:
        self.board.flush()
        super().save()

    @keeping_freed_memory()
    def finish(self) -> dict[str, float]:
        """Write all that a finished run has. Its metrics come last, since they mark it as that."""
        task, data = self.training.task, self.training.data
        write_weights(task.model, self.folder.weights)
        write_tracked(self.folder.path, task)
        write_usual_scores(self.folder.path, task, data.val)
        self.folder.write_history(self.training.history)
        of_callbacks = [name for name in self.training.callbacks.metrics if name in self.kept_row]
        metrics = task.final_metrics(data) | {name: self.kept_row[name] for name in of_callbacks}
        for name, value in metrics.items():  # HParams first shows those that sort first
            section = "final" if name.startswith(("val/", "test/")) else "reference"
            if OF_CLASS not in name or name in of_callbacks:  # those would crowd the rest out
                self.board.add_scalars(section, {name: value})
        for name, columns in task.tables(data):
            write_csv(self.folder.path / f"{name}.csv", [columns])
        with torch.no_grad():
            self.board.add_figures(self._figures(metrics))
        if task.has_codes:
            projector.add_codes(self.board.writer, task.model, data)
        self.board.flush()
        metrics["seconds"] = round(self.seconds, 2)
        write_json(self.folder.metrics, metrics)
        return metrics

    def _figures(self, metrics: dict[str, float]) -> Figures:
        training = self.training
        if training.history:
            primary = {stage.name: stage.scored.ranking.primary for stage in training.stages}
            yield "curves", curves.learning_curves(training.history, primary)
            yield from curves.gradient_sizes(training.history)
        yield from training.task.figures(training.data, metrics)

    def _close_progress(self) -> None:
        if self.progress is not None:
            self.progress.close()
            self.progress = None
