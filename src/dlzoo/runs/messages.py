"""What a run says when it starts, when it ends, and when it stops early."""

import logging
from collections.abc import Iterator
from contextlib import contextmanager

from dlzoo.config.paths import for_shell, short
from dlzoo.config.schema import Config
from dlzoo.data.splits import Data
from dlzoo.errors import Diverged, DlzooError
from dlzoo.reporting import console
from dlzoo.runs.folder import RunFolder
from dlzoo.runs.run import Run
from dlzoo.runtime import distributed
from dlzoo.runtime.distributed import LostRank
from dlzoo.runtime.memory import OutOfMemory

log = logging.getLogger(__name__)


def introduce(folder: RunFolder, config: Config, data: Data) -> None:
    ranks = distributed.ranks
    examples = "windows" if data.train.consecutive else "examples"
    log.info(
        f"{config.model.name} on {config.dataset.name}: {len(data.train):,} training, "
        f"{len(data.val):,} validation and {len(data.test):,} test {examples}"
    )
    if unlabelled := len(data.inputs) - len(data.train):
        log.info(f"and {unlabelled:,} unlabelled examples")
    log.info(
        f"trainer {config.trainer.name}, recipe {' + '.join(config.recipes) or 'none'}, "
        f"seed {config.seed}, on {data.train.x.device}" + (f", {ranks} ranks" if ranks > 1 else "")
    )
    log.info(f"Writing to {short(folder.path)}")


def summarised(run: Run) -> Run:
    console.show_metrics(run.metrics)
    log.info(f"Run folder: {short(run.path)}")
    log.info(f"Curves and pictures: tensorboard --logdir {for_shell(short(run.path))}")
    return run


def resuming_command(folder: RunFolder, ranks: int) -> str:
    starter = f"torchrun --nproc-per-node {ranks}" if ranks > 1 else "python"
    return f"{starter} -m dlzoo.train {for_shell(f'resume={short(folder.path)}')}"


@contextmanager
def advice(folder: RunFolder) -> Iterator[None]:
    """When training stops early, say what is left and how to go on."""
    go_on = resuming_command(folder, distributed.ranks)
    try:
        yield
    except (Diverged, OutOfMemory) as error:
        log.debug(error)
        raise type(error)(
            f"{error}\nThe last good checkpoint is kept. To start from its weights, add "
            + for_shell(f"init_from={short(folder.path)}")
        ) from error.__cause__
    except (KeyboardInterrupt, SystemExit):
        if not folder.metrics.exists():
            log.info(f"Stopped. To continue: {go_on}")
        raise
    except LostRank as error:
        raise LostRank(f"{error} To continue from the last checkpoint: {go_on}") from error
    except OSError as error:
        raise DlzooError(f"Can't write the run: {error}. Mend that, then: {go_on}") from error
