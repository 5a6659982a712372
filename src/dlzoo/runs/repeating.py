"""Training again from a stored run's own config."""

import logging
from dataclasses import replace
from pathlib import Path

from dlzoo.config.paths import short
from dlzoo.config.schema import Config
from dlzoo.data.splits import Data
from dlzoo.errors import DlzooError
from dlzoo.runs.fitting import JobContext, start
from dlzoo.runs.folder import RunFolder
from dlzoo.runs.loading import build_data, require_same_data
from dlzoo.runs.run import Run
from dlzoo.runtime.device import using_threads
from dlzoo.runtime.processor import using_kernels

log = logging.getLogger(__name__)


def repeat(path: Path, config: Config, context: JobContext) -> Run:
    """With the threads and kernels of the original, since the last bits of a sum depend on them."""
    original = RunFolder.existing(path)

    def data_of(config: Config) -> Data:
        data = build_data(config, given=context.data)
        if config.dataset == original.read_config().dataset:
            try:
                require_same_data(config, data.spec, original.read_spec())
            except DlzooError:
                log.warning(f"The data has changed since {short(path)}, so the results will too.")
        return data

    threads, _ = original.read_workforce()
    with using_threads(threads), using_kernels(original.read_kernels()):
        return start(config, replace(context, data_of=data_of))
