"""Running one job of a sweep, so that whatever happens to it the others can go on."""

import hashlib
import logging
from collections.abc import Callable
from typing import TYPE_CHECKING

from dlzoo.config.schema import Config
from dlzoo.reporting.console import remembering
from dlzoo.runs.folder import RunFolder
from dlzoo.runtime.files import write_bytes
from dlzoo.sweeps.folder import JobFolder, SweepFolder

if TYPE_CHECKING:
    from dlzoo.data.splits import Data
    from dlzoo.runs.recorder import Pruner

DATA_SETS_KEPT = 2
# By this process, for the sweep that it is working on, with what was said while reading it.
loaded: dict[str, tuple["Data", list[logging.LogRecord]]] = {}
log = logging.getLogger(__name__)


def run_job(
    sweep: SweepFolder,
    number: int,
    words: list[str],
    configure: Callable[[], Config],
    pruner: "Pruner | None" = None,
) -> JobFolder:
    """Start the job, or continue it. The caller holds its lock."""
    from dlzoo.runs import fitting  # a launcher's own process has no need of torch

    folder = sweep.job(number)
    try:
        config = configure().moved({"output_dir": str(folder.path)})
        context = fitting.JobContext(data_of, sweep.stages, pruner)
        if folder.config.exists():
            fitting.carry_on(config, context)
        else:
            if digest := weights_digest(config.init_from):
                write_bytes(folder.first_weights, digest.encode())
            fitting.start(config, context)
    except Exception as error:
        folder.record(error, words)
    return folder


def weights_digest(init_from: str | None) -> str | None:
    """Of the file that `init_from` takes its weights from; None if there is no such file."""
    if init_from is None:
        return None
    folder = RunFolder(init_from)
    for file in (folder.path, folder.weights, folder.checkpoint):
        if file.is_file():
            return hashlib.sha256(file.read_bytes()).hexdigest()
    return None


def data_of(config: Config) -> "Data":
    from dlzoo.runs.loading import build_data

    key = repr((config.dataset, config.data_dir, config.model.needs, config.model.has))
    if (entry := loaded.pop(key, None)) is None:
        while len(loaded) >= DATA_SETS_KEPT:
            del loaded[next(iter(loaded))]
        with remembering() as messages:
            entry = build_data(config), messages
    data, messages = loaded[key] = entry
    for message in messages:  # the screen has shown them once, but each job's log needs them
        log.debug(message.getMessage())
    return data
