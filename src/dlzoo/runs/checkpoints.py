"""When a run is saved: what every rank takes part in."""

import time

from dlzoo.runs.folder import RunFolder
from dlzoo.runs.signals import StopRequest
from dlzoo.runtime import distributed
from dlzoo.training.loop import Observer, Training
from dlzoo.training.stage import Stage

SECONDS_BETWEEN_CHECKPOINTS = 10


class Checkpoints(Observer):
    """Saves at the start of each stage, every few seconds, and before obeying a signal to stop."""

    def __init__(self, folder: RunFolder, training: Training, seconds: float) -> None:
        self.folder, self.training = folder, training
        self.began = time.monotonic() - seconds
        self.save_at = 0.0
        self.stop = StopRequest()

    def __enter__(self) -> "Checkpoints":
        self.stop.__enter__()
        return self

    def __exit__(self, *error: object) -> None:
        self.stop.__exit__()  # a signal during the last moments still ends a sweep

    @property
    def seconds(self) -> float:
        return time.monotonic() - self.began

    def stage_started(self, stage: Stage, step: int) -> None:
        self.save_at = 0.0  # if this stage diverges, the earlier ones are not lost

    def last_step_taken(self) -> None:
        self.save()

    def advanced(self, step: int) -> None:
        waiting = self.stop.received
        due, signal = distributed.greatest(
            time.monotonic() >= self.save_at, max(waiting, default=0)
        )
        if due or signal:
            self.save()
        if signal:
            self.stop.received = waiting or [signal]  # it may have come to another rank
            self.stop.honour()

    def save(self) -> None:
        if self.training.is_finite():  # or the next step will report it
            state = self.training.state_dict() | {"seconds": self.seconds}
            distributed.by_leader(lambda: self.folder.write_checkpoint(state))
        self.save_at = time.monotonic() + SECONDS_BETWEEN_CHECKPOINTS
