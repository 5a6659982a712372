"""What a person sees: messages, a progress bar for each stage, and the closing figures.

Everything goes through the "dlzoo" logger: raise its level above INFO for silence.
"""

import logging
import sys
import threading
import time
from collections.abc import Iterator
from contextlib import closing, contextmanager
from contextvars import ContextVar
from datetime import timedelta
from logging.handlers import BufferingHandler
from pathlib import Path
from typing import TYPE_CHECKING, Any

from rich.console import Console
from rich.progress import BarColumn, Progress, TextColumn, TimeRemainingColumn
from rich.table import Column

from dlzoo.reporting.summary import spell, summary

if TYPE_CHECKING:
    from dlzoo.training.stage import Stage

SECONDS_BETWEEN_LINES = 5
console = Console(markup=False, highlight=False, emoji=False)
log = logging.getLogger("dlzoo")


class _Screen(logging.Handler):
    def emit(self, record: logging.LogRecord) -> None:
        console.print(record.getMessage(), soft_wrap=True)


class _CurrentRun(logging.Handler):
    """Passes each message to the run of the thread that it comes from."""

    def emit(self, record: logging.LogRecord) -> None:
        if (destination := _destination.get()) is not None:
            destination.handle(record)


_destination: ContextVar[logging.Handler | None] = ContextVar("destination", default=None)
screen = _Screen(logging.INFO)
log.addHandler(screen)
log.addHandler(_CurrentRun())
log.setLevel(log.level or logging.DEBUG)
log.propagate = False


@contextmanager
def remembering() -> Iterator[list[logging.LogRecord]]:
    """Keep this thread's messages, since a run reads its data before it has a folder."""
    with _sending_to(memory := BufferingHandler(sys.maxsize)):
        yield memory.buffer


@contextmanager
def logging_to(path: Path) -> Iterator[None]:
    """Keep this thread's messages in a file: those remembered so far, and all that follow."""
    handler = logging.FileHandler(path, encoding="utf-8", errors="backslashreplace")
    handler.setFormatter(logging.Formatter("%(asctime)s %(message)s"))
    if isinstance(memory := _destination.get(), BufferingHandler):
        for record in memory.buffer:
            handler.handle(record)
    with closing(handler), _sending_to(handler):
        yield


@contextmanager
def _sending_to(handler: logging.Handler) -> Iterator[None]:
    before = _destination.set(handler)
    try:
        yield
    finally:
        _destination.reset(before)


@contextmanager
def keeping_to_files() -> Iterator[None]:
    """Only warnings reach the screen."""
    before = screen.level
    screen.setLevel(logging.WARNING)
    try:
        yield
    finally:
        screen.setLevel(before)


def show_metrics(metrics: dict[str, float]) -> None:
    log.info(summary(metrics))


class StageProgress:
    """A bar on a terminal or in a notebook; elsewhere, a plain line every few seconds."""

    def __init__(self, stage: "Stage", step: int) -> None:
        self.stage, self.first_step = stage, step
        self.began = self.last_shown = time.monotonic()
        shown = log.isEnabledFor(logging.INFO) and screen.level <= logging.INFO
        live = shown and (console.is_interactive or console.is_jupyter)
        self.bar = None
        if live and threading.current_thread() is threading.main_thread():  # one bar at a time
            self.bar = Progress(
                TextColumn(f"{stage.name:10}"),
                BarColumn(bar_width=None),
                TimeRemainingColumn(compact=True, elapsed_when_finished=True),
                TextColumn("{task.description}", table_column=Column(no_wrap=True)),
                console=console,
                refresh_per_second=4,
            )
            self.task = self.bar.add_task("", total=stage.steps, completed=step)
            self.bar.start()

    def advance(self, step: int) -> None:
        if self.bar is not None:
            self.bar.update(self.task, completed=step)

    def end_epoch(self, row: dict[str, Any]) -> None:
        chief = self.stage.primary_key(row)
        status = f"epoch {row['epoch']}/{self.stage.epochs}  {chief} {spell(chief, row[chief])}"
        now, step = time.monotonic(), row["epoch"] * self.stage.steps_per_epoch
        left = (now - self.began) / (step - self.first_step) * (self.stage.steps - step)
        line = f"{self.stage.name:10}  {status}  {timedelta(seconds=round(left))} left"
        if self.bar is not None:
            self.bar.update(self.task, description=status)
            log.debug(line)
        elif now - self.last_shown > SECONDS_BETWEEN_LINES or step == self.stage.steps:
            self.last_shown = now
            log.info(line)
        else:
            log.debug(line)

    def close(self) -> None:
        if self.bar is not None:
            self.bar.stop()
