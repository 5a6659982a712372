"""Trying a stage's optimizer and schedule on a stand-in, before any real work is at stake."""

from dataclasses import replace

import torch
from torch import nn

from dlzoo.errors import DlzooError
from dlzoo.rules.backprop import Backprop
from dlzoo.runtime.random import seeded
from dlzoo.tasks.regress import Regress
from dlzoo.training.optimization import Optimization
from dlzoo.training.stage import Stage


def dry_run(stage: Stage) -> None:
    """Torch accepts many arguments that fail only at the first step, or at the last."""
    if isinstance(stage.settings.schedule, str) and not stage.settings.optimizer.arguments:
        return
    try:
        with seeded("dry run"):
            task = Regress(nn.Linear(2, 2), stage.task.spec)
            settings = stage.settings.model_copy(update={"freeze": []})
            rule = Backprop(task.model, task, settings, torch.float32)
            optimization = Optimization(replace(stage, settings=settings, task=task, rule=rule))
            optimization.update(torch.ones(1, 2), torch.ones(1, 2), step=0)
            for _ in range(stage.steps - 1):
                optimization.end_step()
            for _ in range(stage.epochs):
                optimization.end_epoch(score=0.0)
    except DlzooError:
        raise
    except Exception as error:
        reason = str(error).partition("\n")[0] or type(error).__name__
        raise DlzooError(
            f"{stage.key}.optimizer and {stage.key}.schedule fail with these arguments: {reason}. "
            "Check them against torch's documentation; yes and no are written true and false."
        ) from None
