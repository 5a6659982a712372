"""From gradients to updates: the optimizer, its schedules and clipping, for every rule."""

import inspect
import math
from typing import Any

import torch
from torch import Tensor
from torch.optim import lr_scheduler

from dlzoo.config import targets
from dlzoo.config.sections import Target
from dlzoo.errors import DlzooError
from dlzoo.kernels import stepping
from dlzoo.kernels.products import reusing_weights
from dlzoo.runtime import distributed
from dlzoo.training.stage import Stage

DECAYS = {  # from the share of the decay that has passed to the share of the rate that is left
    "constant": lambda passed: 1.0,
    "linear": lambda passed: 1 - passed,
    "trapezoid": lambda passed: min(1, 5 * (1 - passed)),
    "cosine": lambda passed: (1 + math.cos(math.pi * passed)) / 2,
}
STEPPED_BY_BATCH = (lr_scheduler.OneCycleLR, lr_scheduler.CyclicLR)


class Optimization:
    def __init__(self, stage: Stage) -> None:
        self.stage, self.settings = stage, stage.settings
        self.parameters = list(stage.parameters.values())
        self.optimizers = self._make_optimizers()
        self.optimizer = self.optimizers[0]  # the one that the config names
        self.scheduler = self._make_scheduler()

    @property
    def lr(self) -> float:
        return float(self.optimizer.param_groups[0]["lr"])

    def start_epoch(self, epoch: int) -> None:
        if not (early_epochs := self.settings.initial_momentum_epochs):
            return
        early, usual = self.settings.initial_momentum, self.optimizer.defaults
        for group in self.optimizer.param_groups:
            if "betas" in group:
                group["betas"] = (
                    (early, usual["betas"][1]) if epoch < early_epochs else usual["betas"]
                )
            elif "momentum" in group:
                group["momentum"] = early if epoch < early_epochs else usual["momentum"]

    def update(self, x: Tensor, y: Tensor | None, step: int) -> Tensor:
        """Learn from one batch, and return its loss."""
        self.set_rate(step)
        loss = self.learn(x, y)
        self.end_step()
        return loss

    def set_rate(self, step: int) -> float:
        if isinstance(self.settings.schedule, str):
            lr = self.stage.lr * self._share_of_rate(self.settings.schedule, step)
            for group in self.optimizer.param_groups:
                group["lr"] = lr
        for optimizer in self.optimizers[1:]:
            for group in optimizer.param_groups:
                group["lr"] = self.lr
        return self.lr

    def learn(self, x: Tensor, y: Tensor | None, rate: Tensor | None = None) -> Tensor:
        """The part of an update that runs on the device, at `rate` or the one last set."""
        if type(self.optimizer) is torch.optim.LBFGS:  # its line search asks again and again
            loss = self.optimizer.step(lambda: self.set_gradient(x, y))
        else:
            loss = self.set_gradient(x, y)
            for optimizer in self.optimizers:
                stepping.step(optimizer, rate)
        self.stage.rule.end_step()
        return loss

    def set_gradient(self, x: Tensor, y: Tensor | None) -> Tensor:
        """That of the whole batch, of which this rank holds x and y. Returns the loss."""
        rule = self.stage.rule
        for parameter in self.parameters:
            parameter.grad = None
        with reusing_weights():
            loss = rule(x, y)
        if not (isinstance(loss, Tensor) and loss.numel() == 1):
            raise DlzooError(
                f"{type(rule).__name__} should return its loss, as a tensor of one number."
            )
        if loss.ndim or loss.requires_grad:
            loss = loss.detach().reshape(())
        if distributed.ranks > 1:
            gradients = [p.grad for p in self.parameters if p.grad is not None]
            distributed.average(
                [*gradients, loss], 1 if rule.adds_up else self.stage.task.terms(x, y)
            )
            if rule.adds_up:
                for gradient in gradients:
                    gradient.mul_(distributed.ranks)
        if self.settings.clip:
            torch.nn.utils.clip_grad_norm_(self.parameters, self.settings.clip)
        return loss

    @property
    def is_plain_descent(self) -> bool:
        """Whether an update is only the rate times this rank's gradient, for every parameter."""
        extras = ("momentum", "weight_decay", "maximize")
        return (
            type(self.optimizer) is torch.optim.SGD
            and not any(group[key] for group in self.optimizer.param_groups for key in extras)
            and not (self.settings.clip or self.settings.freeze or self.scheduler)
            and distributed.ranks == 1
        )

    def obstacle_to_replay(self) -> str | None:
        schedule, scheduler = self.settings.schedule, self.scheduler
        if not vars(rule := type(self.stage.rule)).get("replayable"):
            return f"{rule.__name__} does not say that it is replayable"
        if distributed.ranks > 1:
            return "its ranks exchange gradients at every step"
        if not all(map(stepping.takes_device_rate, self.optimizers)):
            return f"{type(self.optimizer).__name__}, as it is set, reads its rate on the host"
        if isinstance(scheduler, STEPPED_BY_BATCH):
            return f"{type(scheduler).__name__} sets the rate and the momentum on the host"
        if isinstance(schedule, Target) and isinstance(schedule.arguments.get("min_lr"), list):
            return "its weights and biases have different rates"
        return None

    @property
    def momenta(self) -> tuple[object, ...]:
        """The settings, besides the rate, that change during a stage."""
        return tuple((g.get("momentum"), *g.get("betas", ())) for g in self.optimizer.param_groups)

    def tensors(self) -> list[Tensor]:
        """The optimizers' state."""
        states = (state for optimizer in self.optimizers for state in optimizer.state.values())
        return [value for state in states for value in state.values() if isinstance(value, Tensor)]

    def end_step(self) -> None:
        if isinstance(self.scheduler, STEPPED_BY_BATCH):
            self.scheduler.step()

    def end_epoch(self, score: float) -> None:
        if isinstance(self.scheduler, lr_scheduler.ReduceLROnPlateau):
            self.scheduler.step(score)
        elif self.scheduler is not None and not isinstance(self.scheduler, STEPPED_BY_BATCH):
            self.scheduler.step()

    def state_dict(self) -> dict[str, Any]:
        schedule = None if self.scheduler is None else self.scheduler.state_dict()
        return {"optimizers": [o.state_dict() for o in self.optimizers], "scheduler": schedule}

    def load_state_dict(self, state: dict[str, Any]) -> None:
        for optimizer, saved in zip(self.optimizers, state["optimizers"], strict=True):
            optimizer.load_state_dict(saved)
        if self.scheduler is not None:
            self.scheduler.load_state_dict(state["scheduler"])

    def _share_of_rate(self, decay: str, step: int) -> float:
        warmup = int(self.settings.warmup * (steps := self.stage.steps))
        if step < warmup:
            return (step + 1) / warmup
        return DECAYS[decay]((step - warmup) / (steps - warmup))

    def _make_optimizers(self) -> list[torch.optim.Optimizer]:
        settings, kind = self.settings, targets.locate(self.settings.optimizer, "optimizer")
        if kind is torch.optim.SparseAdam:
            raise DlzooError("SparseAdam needs sparse gradients, and these are dense. Use Adam.")
        if "lr" in settings.optimizer.arguments:
            raise DlzooError(f"Set the rate as {self.stage.key}.lr, not beneath the optimizer.")
        if kind is torch.optim.LBFGS:  # it can't flatten a convolution's channels-last weights
            for parameter in self.parameters:
                parameter.data = parameter.data.contiguous()
        takes = inspect.signature(kind).parameters
        offers: dict[str, Any] = {
            "lr": self.stage.lr,
            "momentum": settings.momentum,
            "weight_decay": settings.weight_decay,
            "adjust_lr_fn": "match_rms_adamw",  # so that Muon can share AdamW's rate
        }
        if "betas" in takes:
            offers["betas"] = (settings.momentum, takes["betas"].default[1])
        if kind in stepping.KERNELS:  # an offer that it does not name is left out
            offers["fused"] = not settings.optimizer.arguments.get("foreach")

        def make(*groups: dict[str, Any]) -> torch.optim.Optimizer:
            by = stepping.quickly_made(kind)
            return targets.call(settings.optimizer, "optimizer", list(groups), by=by, **offers)

        if kind is torch.optim.Muon:  # torch advises AdamW for embeddings and for all but matrices
            modules = self.stage.model.modules()
            tables = [m.weight for m in modules if isinstance(m, torch.nn.Embedding)]
            tables = [table for table in tables if table in set(self.parameters)]
            matrices = [p for p in self.parameters if p.ndim == 2 and p not in set(tables)]
            groups = [{"params": [p for p in self.parameters if p.ndim != 2], "weight_decay": 0.0}]
            if tables:
                groups.append({"params": tables, "weight_decay": settings.weight_decay})
            helper = stepping.quickly_made(torch.optim.AdamW)(groups, fused=True)
            return [make({"params": matrices}), helper]
        if not (settings.weight_decay and "weight_decay" in takes):
            return [make({"params": self.parameters})]
        weights = [p for p in self.parameters if p.ndim > 1]
        biases = [p for p in self.parameters if p.ndim <= 1]
        return [make({"params": weights}, {"params": biases, "weight_decay": 0.0})]

    def _make_scheduler(self) -> lr_scheduler.LRScheduler | None:
        if not isinstance(self.settings.schedule, Target):
            return None
        scheduler = targets.call(
            self.settings.schedule,
            "schedule",
            self.optimizer,
            max_lr=self.stage.lr,
            total_steps=self.stage.steps,
            T_max=self.stage.epochs,
            total_iters=self.stage.epochs,
        )
        if not isinstance(scheduler, lr_scheduler.LRScheduler):
            raise DlzooError(f"{self.stage.key}.schedule should name a torch LRScheduler.")
        return scheduler
