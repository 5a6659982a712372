"""Starting and resuming runs. Under torchrun all ranks do so together, and rank 0 has the files."""

import logging
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import Any, cast

import torch

from dlzoo.config.compose import Resume
from dlzoo.config.schema import Config, check
from dlzoo.config.targets import refuse_foreign_code
from dlzoo.data.splits import Data
from dlzoo.errors import DlzooError
from dlzoo.reporting import console
from dlzoo.runs import lengthening, messages, migrations
from dlzoo.runs.building import build_training
from dlzoo.runs.checkpoints import Checkpoints
from dlzoo.runs.folder import RunFolder, reading, unique_folder
from dlzoo.runs.loading import build_data, prepared_as_before
from dlzoo.runs.recorder import Pruner, Recorder
from dlzoo.runs.run import Run
from dlzoo.runs.shared_stages import SharedStages
from dlzoo.runtime import distributed, processor
from dlzoo.runtime.device import choose_device, in_float32, using_threads
from dlzoo.runtime.distributed import Led, by_leader
from dlzoo.training.auto_sizes import adapted
from dlzoo.training.callbacks import Callback
from dlzoo.training.loop import Training

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class JobContext:
    """What a run is given besides its config.

    Attributes:
        data_of, stages, pruner: from a sweep, which loads data once and shares pretraining.
        data, callbacks: from a caller in Python.
    """

    data_of: Callable[[Config], Data] | None = None
    stages: Path | None = None
    pruner: Pruner | None = None
    data: Any = None
    callbacks: Sequence[Callback] = ()

    def fresh_data(self, config: Config) -> Data:
        return self.data_of(config) if self.data_of else build_data(config, given=self.data)


ALONE = JobContext()


@distributed.joined()
@console.remembering()
@in_float32()
def start(config: Config, context: JobContext = ALONE) -> Run:
    """Everything that can refuse the config does so before the folder is made."""
    if config.output_dir:
        if distributed.restarts() and _led(config.output_dir).unfinished:
            return carry_on(config, context)
        _led(config.output_dir).require_unused()
    choose_device(config.device)  # a wrong name should not wait for the data
    data = prepared_as_before(config, context.fresh_data(config), context.data)
    config = adapted(config, data)
    training = build_training(config, data, context.callbacks, initialise=True)
    with _new_folder(config, training) as folder:
        return _train(folder, config, training, context, state=None)


@distributed.joined()
@console.remembering()
@in_float32()
def resume(request: Resume, trust: bool, context: JobContext = ALONE) -> Run:
    folder = _led(request.folder)
    folder.require_run()
    config = folder.read_config().moved(request.changes)
    if not trust:
        refuse_foreign_code(config)
    if request.longer is None:
        return _continue(folder, config, context)
    folder.require_finished()
    config = lengthening.with_epochs(config, *request.longer)
    config = config.model_copy(update={"output_dir": request.changes.get("output_dir")})
    with _as_it_began(folder):
        training = _rebuilt(folder, config, context, initialise=False)
        state = lengthening.last_state(folder, training, request.longer[0])
        with _new_folder(config, training) as longer:
            longer.copy_pretrained(folder.path)
            return _train(longer, config, training, context, state)


@console.remembering()
def carry_on(config: Config, context: JobContext = ALONE) -> Run:
    """Continue the run that this very config began."""
    folder = _led(str(config.output_dir))
    folder.require_run()
    if config.model.arguments.get("hidden") == "auto":  # another version may choose other sizes
        values = config.as_dict()
        values["model"]["hidden"] = folder.read_config().model.arguments["hidden"]
        config = check(values)
    return _continue(folder, config, context)


def _continue(folder: RunFolder, config: Config, context: JobContext) -> Run:
    with _held(folder):
        if not folder.unfinished:
            log.info("This run has finished already.")
            return messages.summarised(by_leader(lambda: Run.load(folder.path, "cpu", trust=True)))
        folder.require_no_links()
        with _as_it_began(folder):
            state = folder.read_checkpoint() if folder.has_checkpoint else None
            training = _rebuilt(folder, config, context, initialise=not state)
            config = adapted(config, training.data)
            if config.identity() != folder.read_config().identity():
                raise DlzooError(f"{folder.path} holds another run. Choose another output_dir.")
            if state and config.init_from:  # shared stages are known by their first weights
                context = replace(context, stages=None)
            return _train(folder, config, training, context, state)


def _rebuilt(folder: RunFolder, config: Config, context: JobContext, initialise: bool) -> Training:
    """With the data read as the run in this folder read it."""
    choose_device(config.device)
    stored = folder.read_spec()
    data = build_data(config, stored, context.data) if stored.is_own else context.fresh_data(config)
    return build_training(adapted(config, data), data, context.callbacks, initialise)


def _train(
    folder: RunFolder, config: Config, training: Training, context: JobContext, state: dict | None
) -> Run:
    """`training` is as it was built, and `state` is where to take it up."""
    shared, own = SharedStages(context.stages, config, training), RunFolder(folder.path)
    if state is not None:
        with reading(folder.checkpoint):
            training.load_state_dict(migrations.checkpoint_for(training, state))
    seconds, leads = state["seconds"] if state else 0, distributed.rank == 0
    with console.logging_to(own.log) if leads else console.keeping_to_files(), messages.advice(own):
        messages.introduce(own, config, training.data)
        recorder = Recorder(own, config, training, seconds, context.pruner) if leads else None
        with recorder or Checkpoints(own, training, seconds) as observer:
            training.run(observer, partial(shared.once, observer.stop.honour))
            metrics = by_leader(recorder.finish if recorder else dict)
            return messages.summarised(Run(own, config, training.task, metrics))


def _led(path: str | Path) -> RunFolder:
    return cast(RunFolder, Led(RunFolder(path)))


@contextmanager
def _new_folder(config: Config, training: Training) -> Iterator[RunFolder]:
    spec, name = training.data.spec, f"{config.model.name}-{config.dataset.name}"
    if (
        distributed.ranks > 1
        and len(set(distributed.from_each(repr((config.identity(), spec))))) > 1
    ):
        raise DlzooError("The ranks train one model together. Give all the same settings and data.")
    folder = _led(config.output_dir or by_leader(lambda: unique_folder(config.experiment or name)))
    machine = {
        "device": str(training.data.train.x.device),
        "threads": torch.get_num_threads(),
        "ranks": distributed.ranks,
        "kernels": processor.kernels()._asdict(),
        "precision": {stage.name: stage.precision for stage in training.stages},
    }
    with _held(folder):
        folder.create(config, spec, training.task.ranking, machine)
        yield folder


@contextmanager
def _as_it_began(folder: RunFolder) -> Iterator[None]:
    """The order of a sum, and so its last bits, depends on how many threads share it."""
    threads, ranks = folder.read_workforce()
    if ranks != distributed.ranks:
        count = f"{ranks} ranks" if ranks > 1 else "1 rank"
        raise DlzooError(
            f"This run began on {count}, each with its own chains and draws. Continue it by "
            f"{messages.resuming_command(folder, ranks)}, or start from init_from=RUN."
        )
    with using_threads(threads), processor.using_kernels(folder.read_kernels()):
        yield


@contextmanager
def _held(folder: RunFolder) -> Iterator[None]:
    with ExitStack() as stack:
        by_leader(lambda: stack.enter_context(RunFolder(folder.path).locked()))
        yield
