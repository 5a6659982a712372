"""Starting and resuming runs. Under torchrun all ranks do so together, and rank 0 has the files."""

import logging
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path

import torch

from dlzoo.config.compose import Resume
from dlzoo.config.paths import for_shell, short
from dlzoo.config.schema import Config
from dlzoo.config.targets import refuse_foreign_code
from dlzoo.data.splits import Data, Stream
from dlzoo.errors import Diverged, DlzooError
from dlzoo.runs import console
from dlzoo.runs.building import build_data, build_training, require_same_data
from dlzoo.runs.checkpoints import Checkpoints
from dlzoo.runs.folder import RunFolder, reading, unique_folder
from dlzoo.runs.recorder import Pruner, Recorder
from dlzoo.runs.run import Run
from dlzoo.runs.shared_stages import SharedStages
from dlzoo.runtime import distributed
from dlzoo.runtime.device import choose_device, using_threads
from dlzoo.runtime.distributed import LostRank, by_leader
from dlzoo.runtime.memory import OutOfMemory
from dlzoo.training.adapting import adapted
from dlzoo.training.loop import Training

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class JobContext:
    """What a sweep gives its jobs: data that is loaded already, shared stages, and a pruner."""

    data_of: Callable[[Config], Data] = build_data
    stages: Path | None = None
    pruner: Pruner | None = None


ALONE = JobContext()


@distributed.joined()
@console.remembering()
def start(config: Config, context: JobContext = ALONE) -> Run:
    """Everything that can refuse the config does so before the folder is made."""
    if config.output_dir:
        folder = RunFolder(config.output_dir)
        if distributed.restarts() and by_leader(lambda: folder.unfinished):
            return carry_on(config)
        by_leader(folder.require_unused)
    choose_device(config.device)  # a wrong name should not wait for the data
    config = adapted(config, data := context.data_of(config))
    if (
        distributed.ranks > 1
        and len(set(distributed.from_each(repr((config.identity(), data.spec))))) > 1
    ):
        raise DlzooError("The ranks train one model together. Give all the same settings and data.")
    training = build_training(config, data, initialise=True)
    name = config.experiment or f"{config.model.name}-{config.dataset.name}"
    folder = RunFolder(config.output_dir or by_leader(lambda: unique_folder(name)))
    machine = {
        "device": str(training.data.train.x.device),
        "threads": torch.get_num_threads(),
        "ranks": distributed.ranks,
        "precision": {stage.name: stage.precision for stage in training.stages},
    }
    with _held(folder):
        by_leader(lambda: folder.create(config, training.data.spec, machine))
        return _train(folder, config, training, context, state=None)


@distributed.joined()
def resume(request: Resume, trust: bool) -> Run:
    folder = by_leader(lambda: RunFolder.existing(request.folder))
    config = by_leader(folder.read_config).moved(request.changes)
    if not trust:
        refuse_foreign_code(config)
    return _continue(folder, config, ALONE)


def carry_on(config: Config, context: JobContext = ALONE) -> Run:
    """Continue the run that this very config began."""
    return _continue(by_leader(lambda: RunFolder.existing(str(config.output_dir))), config, context)


@console.remembering()
def _continue(folder: RunFolder, config: Config, context: JobContext) -> Run:
    with _held(folder):
        if by_leader(folder.metrics.exists):
            log.info("This run has finished already.")
            return _summarised(by_leader(lambda: Run.load(folder.path, "cpu", trust=True)))
        by_leader(folder.require_no_links)
        threads, ranks = by_leader(folder.read_workforce)
        if ranks != distributed.ranks:
            count = f"{ranks} ranks" if ranks > 1 else "1 rank"
            raise DlzooError(
                f"This run began on {count}, each with its own chains and "
                f"draws. Continue it by {_command(folder, ranks)}, or start from init_from=RUN."
            )
        state = by_leader(lambda: folder.read_checkpoint() if folder.checkpoint.exists() else None)
        choose_device(config.device)
        # The order of a sum, and so its last bits, depends on how many threads share it.
        with using_threads(threads):
            data = context.data_of(config)
            require_same_data(config, data.spec, by_leader(folder.read_spec))
            config = adapted(config, data)
            if config.identity() != by_leader(folder.read_config).identity():
                raise DlzooError(f"{folder.path} holds another run. Choose another output_dir.")
            # Shared stages are known by their first weights, which a checkpoint does not hold.
            if state and config.init_from:
                context = replace(context, stages=None)
            training = build_training(config, data, initialise=not state)
            return _train(folder, config, training, context, state)


def _train(
    folder: RunFolder, config: Config, training: Training, context: JobContext, state: dict | None
) -> Run:
    """`training` is as it was built, and `state` is where to take it up."""
    shared = SharedStages(context.stages, config, training)
    if state is not None:
        with reading(folder.checkpoint):
            training.load_state_dict(state)
    seconds, leads = state["seconds"] if state else 0, distributed.rank == 0
    with console.logging_to(folder.log) if leads else console.keeping_to_files(), _advice(folder):
        _introduce(folder, config, training)
        recorder = Recorder(folder, config, training, seconds, context.pruner) if leads else None
        with recorder or Checkpoints(folder, training, seconds) as observer:
            training.run(observer, partial(shared.once, observer.stop.honour))
            observer.save()
            metrics = by_leader(recorder.finish if recorder else dict)
            return _summarised(Run(folder, config, training.data.spec, training.model, metrics))


@contextmanager
def _held(folder: RunFolder) -> Iterator[None]:
    with ExitStack() as stack:
        by_leader(lambda: stack.enter_context(folder.locked()))
        yield


def _introduce(folder: RunFolder, config: Config, training: Training) -> None:
    data, ranks = training.data, distributed.ranks
    examples = "windows" if isinstance(data.train, Stream) else "examples"
    log.info(
        f"{config.model.name} on {config.dataset.name}: {len(data.train):,} training, "
        f"{len(data.val):,} validation and {len(data.test):,} test {examples}"
    )
    log.info(
        f"trainer {config.trainer.name}, recipe {' + '.join(config.recipes) or 'none'}, "
        f"seed {config.seed}, on {data.train.x.device}" + (f", {ranks} ranks" if ranks > 1 else "")
    )
    log.info(f"Writing to {short(folder.path)}")


def _summarised(run: Run) -> Run:
    console.show_metrics(run.metrics)
    log.info(f"Run folder: {short(run.path)}")
    log.info(f"Curves and pictures: tensorboard --logdir {for_shell(short(run.path))}")
    return run


def _command(folder: RunFolder, ranks: int) -> str:
    starter = f"torchrun --nproc-per-node {ranks}" if ranks > 1 else "python"
    return f"{starter} -m dlzoo.train {for_shell(f'resume={short(folder.path)}')}"


@contextmanager
def _advice(folder: RunFolder) -> Iterator[None]:
    """When training stops early, say what is left and how to go on."""
    go_on = _command(folder, distributed.ranks)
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
