"""Starting and resuming runs."""

import logging
import shlex
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import torch

from dlzoo.config.compose import Resume
from dlzoo.config.schema import Config
from dlzoo.config.targets import refuse_foreign_code
from dlzoo.data.spec import Spec
from dlzoo.data.splits import Stream
from dlzoo.errors import Diverged, DlzooError
from dlzoo.evaluation.report import Report
from dlzoo.runs.building import build_data, build_training
from dlzoo.runs.console import logging_to, show_metrics
from dlzoo.runs.folder import RunFolder, read_json, reading, unique_folder, write_json
from dlzoo.runs.recorder import Recorder
from dlzoo.runs.run import Run
from dlzoo.runs.weights import write_weights
from dlzoo.runtime.device import choose_device
from dlzoo.training.adapting import adapted
from dlzoo.training.loop import Training

log = logging.getLogger(__name__)


def start(config: Config) -> Run:
    """Everything that can refuse the config does so before the folder is made."""
    if config.output_dir:
        RunFolder(config.output_dir).require_unused()
    training = prepare(config, initialise=True)
    config = adapted(config, training.data)
    name = config.experiment or f"{config.model.name}-{config.dataset.name}"
    folder = RunFolder(config.output_dir or unique_folder(name))
    folder.path.mkdir(parents=True, exist_ok=True)
    machine = {
        "device": str(training.data.train.x.device),
        "threads": torch.get_num_threads(),
        "precision": {stage.name: stage.precision for stage in training.stages},
    }
    with folder.locked():
        folder.create(config, training.data.spec, machine)
        return _train(folder, config, training, seconds=0)


def resume(request: Resume, trust: bool) -> Run:
    folder = RunFolder.existing(request.folder)
    with folder.locked():
        if folder.metrics.exists():
            run = Run.load(folder.path, "cpu", trust)
            log.info("This run has finished already.")
            _summarise(run)
            return run
        config = folder.read_config().moved(request.changes)
        if not trust:
            refuse_foreign_code(config)
        state = folder.read_checkpoint() if folder.checkpoint.exists() else None
        # The order of a sum, and so its last bits, depends on how many threads share it.
        with _threads(read_json(folder.about)["machine"]["threads"]):
            training = prepare(config, initialise=state is None, spec=folder.read_spec())
            if state is not None:
                with reading(folder.checkpoint):
                    training.load_state_dict(state)
            return _train(folder, config, training, state["seconds"] if state else 0)


def prepare(config: Config, initialise: bool, spec: Spec | None = None) -> Training:
    choose_device(config.device)  # a wrong name should not wait for the data
    return build_training(config, build_data(config, spec), initialise)


def _train(folder: RunFolder, config: Config, training: Training, seconds: float) -> Run:
    model, data = training.model, training.data
    with logging_to(folder.log), _advice(folder), Recorder(folder, training, seconds) as recorder:
        _introduce(folder, config, training)
        training.run(recorder)
        recorder.save()
        write_weights(model, folder.weights)
        folder.write_history(training.history)
        report = Report(model, data)
        recorder.finish(report)
        write_json(folder.metrics, report.metrics | {"seconds": round(recorder.seconds, 2)})
        run = Run(folder, config, data.spec, model)
        _summarise(run)
    recorder.stop.honour()  # a signal during the last moments still ends a sweep
    return run


def _introduce(folder: RunFolder, config: Config, training: Training) -> None:
    data = training.data
    examples = "windows" if isinstance(data.train, Stream) else "examples"
    log.info(
        f"{config.model.name} on {config.dataset.name}: {len(data.train):,} training, "
        f"{len(data.val):,} validation and {len(data.test):,} test {examples}"
    )
    log.info(
        f"trainer {config.trainer.name}, recipe {' + '.join(config.recipes) or 'none'}, "
        f"seed {config.seed}, on {data.train.x.device}"
    )
    log.info(f"Writing to {_short(folder.path)}")


def _summarise(run: Run) -> None:
    show_metrics(run.metrics)
    log.info(f"Run folder: {_short(run.path)}")
    log.info(f"Curves and pictures: tensorboard --logdir {shlex.quote(_short(run.path))}")


def _short(path: Path) -> str:
    return str(path.relative_to(Path.cwd()) if path.is_relative_to(Path.cwd()) else path)


@contextmanager
def _advice(folder: RunFolder) -> Iterator[None]:
    """When training stops early, say what is left and how to go on."""
    go_on = f"python -m dlzoo.train {shlex.quote(f'resume={_short(folder.path)}')}"
    try:
        yield
    except Diverged as error:
        log.debug(error)
        raise Diverged(
            f"{error}\nThe last good checkpoint is kept. To start from its weights, add "
            + shlex.quote(f"init_from={_short(folder.path)}")
        ) from None
    except (KeyboardInterrupt, SystemExit):
        log.info(f"Stopped. To continue: {go_on}")
        raise
    except OSError as error:
        raise DlzooError(f"Can't write the run: {error}. Mend that, then: {go_on}") from error


@contextmanager
def _threads(count: int) -> Iterator[None]:
    before = torch.get_num_threads()
    torch.set_num_threads(count)
    try:
        yield
    finally:
        torch.set_num_threads(before)
