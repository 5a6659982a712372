"""Everything that is shown and written while a run trains. Of several ranks, only one has this."""

import logging
from collections.abc import Callable
from typing import Any

from dlzoo.config.schema import Config
from dlzoo.data.specs.tokens import TextSpec
from dlzoo.evaluation.report import Report
from dlzoo.models.stack import Stack
from dlzoo.runs import figures, projector, sampling
from dlzoo.runs.board import Board
from dlzoo.runs.checkpoints import Checkpoints
from dlzoo.runs.console import StageProgress
from dlzoo.runs.folder import RunFolder, write_json
from dlzoo.runs.weights import write_weights
from dlzoo.runtime.device import keeping_freed_memory
from dlzoo.training.loop import Training
from dlzoo.training.stage import Stage

HISTOGRAMS_PER_STAGE = 10
TOKENS_SAMPLED = 300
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
        self.pruner, self.board = pruner, Board(folder, epochs_done=len(training.history))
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
            model, spec = self.training.model, self.training.data.spec
            if isinstance(spec, TextSpec) and sampling.can_sample(model, spec):
                self.board.add_text("sample", sampling.sample(model, spec, n=TOKENS_SAMPLED))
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
        if (at := self.training.position).best_weights is not None:
            best = at.step // stage.steps_per_epoch - at.epochs_since_best
            log.info(f"{stage.name}: keeping epoch {best}, the best on validation data")
        if stage.trained is not self.training.model:
            self.board.add_figures(figures.of_pretraining(stage, self.training.data))

    def save(self) -> None:
        self.board.flush()
        super().save()

    @keeping_freed_memory()
    def finish(self) -> dict[str, float]:
        """Write all that a finished run has. Its metrics come last, since they mark it as that."""
        model, data, history = self.training.model, self.training.data, self.training.history
        write_weights(model, self.folder.weights)
        self.folder.write_history(history)
        report = Report(model, data)
        for name, value in report.metrics.items():  # HParams first shows those that sort first
            section = "final" if name.startswith(("val/", "test/")) else "reference"
            self.board.add_scalars(section, {name: value})
        self.board.add_figures(figures.of_run(report, history))
        if isinstance(model, Stack):
            projector.add_codes(self.board.writer, model, data)
        self.board.flush()
        metrics = report.metrics | {"seconds": round(self.seconds, 2)}
        write_json(self.folder.metrics, metrics)
        return metrics

    def _close_progress(self) -> None:
        if self.progress is not None:
            self.progress.close()
            self.progress = None
