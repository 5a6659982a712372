"""More epochs for a finished run, in a new folder."""

from typing import Any

from dlzoo.config import schema
from dlzoo.config.schema import Config
from dlzoo.errors import DlzooError
from dlzoo.runs.folder import RunFolder
from dlzoo.runs.weights import read_weights
from dlzoo.training.loop import Position, Training


def with_epochs(config: Config, key: str, epochs: int) -> Config:
    values = config.as_dict()
    trainer = values["trainer"]
    stage = trainer if key == "trainer.epochs" else trainer.get("finetune", {})
    if "epochs" not in stage:
        raise _other_key("trainer.finetune" if "finetune" in trainer else "trainer")
    if not isinstance(stage["schedule"], str):
        raise DlzooError("Torch's schedulers can't be made longer. Start from init_from=RUN.")
    stage["epochs"] = epochs
    return schema.check(values)


def last_state(original: RunFolder, training: Training, key: str) -> dict[str, Any]:
    """Where the original stopped, as a checkpoint of the longer `training`."""
    history, last = original.read_history(), training.stages[-1]
    if key != f"{last.key}.epochs":
        raise _other_key(last.key)
    done = sum(row["stage"] == last.name for row in history)
    if last.epochs <= done:
        raise DlzooError(f"This run has made {done} epochs. Set {last.key}.epochs to more.")
    state = original.read_checkpoint() if original.has_checkpoint else {}
    if done and "optimization" in state:
        state["position"]["epochs_since_best"] = 0
    else:  # only its weights are known, so the optimizer starts afresh
        state = {
            "stages_done": len(training.stages) - 1,
            "position": vars(Position(step=done * last.steps_per_epoch)),
            "history": history,
            "model": read_weights(original.weights),
            "seconds": original.read_metrics()["seconds"],
        }
    return state


def _other_key(stage: str) -> DlzooError:
    return DlzooError(f"This run's last stage takes its epochs from {stage}.epochs. Set that.")
