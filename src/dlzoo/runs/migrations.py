"""What earlier versions stored, in today's form."""

from typing import TYPE_CHECKING, Any

from dlzoo.ranking import Ranking

if TYPE_CHECKING:
    from torch import Tensor, nn

    from dlzoo.training.loop import Training

KERNELS = {"bfloat16": True, "onednn": True}  # for a run that did not store its own


def ranking_of(metrics: list[str]) -> Ranking:
    """For a run that did not store its ranking."""
    names = [key.partition("/")[2] for key in metrics if key.startswith(("val/", "test/"))]
    rising = [name for name in names if "likelihood" in name or "precision" in name]
    return Ranking(next((name for name in names if "likelihood" in name), names[0]), rising)


def weights_for(model: "nn.Module", weights: dict[str, "Tensor"]) -> dict[str, "Tensor"]:
    """A LeNet-5 that was never calibrated has a temperature of 1."""
    if hasattr(model, "calibrate") and "rbf.centres" in weights:
        return {"temperature": weights["rbf.centres"].new_ones(())} | weights
    return weights


def checkpoint_for(training: "Training", state: dict[str, Any]) -> dict[str, Any]:
    state = {"callbacks": {"metrics": [], "each": []}, "other_ranks": []} | state
    state["model"], position = weights_for(training.model, state["model"]), state["position"]
    if position["best_weights"]:
        position["best_weights"] = weights_for(training.model, position["best_weights"])
    for stage in training.stages[state["stages_done"] :][:1]:
        rows = [row for row in state["history"] if row["stage"] == stage.name]
        if rows and "watched" not in position and stage.settings.watch == "chief":
            position["watched"] = next(key for key in rows[0] if "/" in key)
        if "hidden_mean" in (chains := state.get("rule", {})):  # in place of their drive
            del chains["hidden_mean"]
            training.model.load_state_dict(state["model"])
            drive = stage.task.model.hidden_drive(chains["visible"].to(stage.task.model.weight))
            chains["hidden_drive"] = drive.detach()
    return state
