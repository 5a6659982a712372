"""Pretraining that several of a sweep's jobs have in common, computed by the first to need it."""

import hashlib
from collections.abc import Callable
from pathlib import Path

import torch
from filelock import FileLock, Timeout

from dlzoo.config.schema import Config
from dlzoo.config.targets import foreign_code
from dlzoo.runs.folder import read_state, write_state
from dlzoo.runtime import processor
from dlzoo.training.loop import Outcome, Training
from dlzoo.training.stage import Stage

# The weights themselves stand for the first two. The rest take no part in dlzoo's pretraining.
LEFT_OUT = ("init_from", "model.hidden", "model.dropout", "model.input_dropout", "experiment")


class SharedStages:
    """A stage draws only from (seed, stage, step), so the same start gives the same end.

    Args:
        folder: where outcomes are kept; None shares nothing.
        training: as it was built, with its first weights.
    """

    def __init__(self, folder: Path | None, config: Config, training: Training) -> None:
        self.files: dict[str, Path] = {}
        if folder is None or foreign_code(config):
            return
        settings = {
            key: value
            for key, value in config.identity().items()
            if key not in LEFT_OUT and not key.startswith("trainer.finetune.")
        }
        data = training.data
        device = data.train.x.device.type
        machine = torch.__version__, torch.get_num_threads(), processor.kernels(), device
        history = hashlib.sha256(repr((settings, data.spec.digest, machine)).encode())
        for stage in training.stages:
            prepares = stage.model is not training.model or stage is not training.stages[-1]
            if prepares and stage.key != "trainer.finetune" and not stage.settings.keep_every:
                history.update(repr((stage.name, stage.precision, stage.lr)).encode())
                for module in stage.scored.model.modules():
                    history.update(repr(type(getattr(module, "hidden", None))).encode())
                for weights in stage.scored.model.state_dict().values():
                    history.update(weights.cpu().numpy().tobytes())
                self.files[stage.name] = folder / f"{history.hexdigest()[:32]}.pt"

    def once(
        self, meanwhile: Callable[[], None], stage: Stage, train: Callable[[], Outcome]
    ) -> Outcome:
        """Another worker may be training the stage now. `meanwhile` is called during that wait."""
        if (file := self.files.get(stage.name)) is None:
            return train()
        while True:
            try:
                held = FileLock(file.with_suffix(".lock")).acquire(timeout=0.5)
            except Timeout:
                meanwhile()
                continue
            with held:
                if file.exists():
                    return read_state(file, "or delete it to compute it again")
                write_state(file, outcome := train())
                return outcome
