"""Everything that is shown and saved while a run trains."""

import logging
import time
from typing import Any

from dlzoo.data.tokens import TextSpec
from dlzoo.evaluation.report import Report
from dlzoo.models.stack import Stack
from dlzoo.runs import figures, projector, sampling
from dlzoo.runs.board import Board
from dlzoo.runs.console import StageProgress
from dlzoo.runs.folder import RunFolder
from dlzoo.runs.signals import StopRequest
from dlzoo.training.loop import Observer, Training
from dlzoo.training.stage import Stage

SECONDS_BETWEEN_CHECKPOINTS = 10
HISTOGRAMS_PER_STAGE = 10
TOKENS_SAMPLED = 300
log = logging.getLogger(__name__)


class Recorder(Observer):
    def __init__(self, folder: RunFolder, training: Training, seconds: float) -> None:
        self.folder, self.training = folder, training
        self.began = time.monotonic() - seconds
        self.save_at = 0.0
        self.board = Board(folder, epochs_done=len(training.history))
        self.stop = StopRequest()
        self.progress: StageProgress | None = None

    def __enter__(self) -> "Recorder":
        self.stop.listen()
        return self

    def __exit__(self, *error: object) -> None:
        self.stop.close()
        if self.progress is not None:
            self.progress.close()
        self.board.close()

    @property
    def seconds(self) -> float:
        return time.monotonic() - self.began

    def stage_started(self, stage: Stage, step: int) -> None:
        log.debug(f"{stage.name}: step {step} of {stage.steps}, lr {stage.lr:g}, {stage.precision}")
        self.progress = StageProgress(stage, step)
        self.save_at = 0.0  # if this stage diverges, the earlier ones are not lost

    def epoch_ended(self, stage: Stage, row: dict[str, Any]) -> None:
        assert self.progress is not None
        self.progress.end_epoch(row)
        self.board.add_epoch(row)
        if (stage.epochs - row["epoch"]) % max(1, stage.epochs // HISTOGRAMS_PER_STAGE) == 0:
            self.board.add_histograms(stage)
            model, spec = self.training.model, self.training.data.spec
            if isinstance(spec, TextSpec) and sampling.can_sample(model, spec):
                self.board.add_text("sample", sampling.sample(model, spec, n=TOKENS_SAMPLED))

    def advanced(self, step: int) -> None:
        assert self.progress is not None
        self.progress.advance(step)
        if self.stop.received or time.monotonic() >= self.save_at:
            self.save()

    def stage_ended(self, stage: Stage) -> None:
        assert self.progress is not None
        self.progress.close()
        self.progress = None
        if stage.settings.patience:
            at = self.training.position
            best = at.step // stage.steps_per_epoch - at.epochs_since_best
            log.info(f"{stage.name}: keeping epoch {best}, the best on validation data")
        if stage.trained is not self.training.model:
            self.board.add_figures(figures.of_pretraining(stage, self.training.data))

    def save(self) -> None:
        stopping = self.stop.received is not None
        if self.training.is_finite():  # or the next step will report it
            self.board.flush()
            self.folder.write_checkpoint(self.training.state_dict() | {"seconds": self.seconds})
        self.save_at = time.monotonic() + SECONDS_BETWEEN_CHECKPOINTS
        if stopping:
            self.stop.honour()

    def finish(self, report: Report) -> None:
        self.board.add_scalars("final", report.metrics)
        self.board.add_figures(figures.of_run(report, self.training.history))
        if isinstance(report.model, Stack):
            projector.add_codes(self.board.writer, report.model, report.data)
