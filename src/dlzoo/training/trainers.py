"""The stages that each trainer stands for."""

import logging
from collections.abc import Callable
from functools import partial
from typing import Any, cast

import torch
from torch import Tensor, nn

from dlzoo.config import schema
from dlzoo.data.specs.forecasting import SeriesSpec
from dlzoo.data.specs.spec import Spec
from dlzoo.data.specs.tokens import TextSpec
from dlzoo.data.splits import Data, Split, Stream
from dlzoo.errors import DlzooError
from dlzoo.evaluation.health import health
from dlzoo.models.autoencoder import Unrolled
from dlzoo.models.belief_net import BeliefNet
from dlzoo.models.layer import Layer, Reconstructor
from dlzoo.models.perceptron import Perceptron
from dlzoo.models.rbm import RBM
from dlzoo.models.recurrent import Recurrent
from dlzoo.models.stack import Stack
from dlzoo.models.units import Binary, Categorical, Gaussian, Labelled
from dlzoo.rules.adversarial import Adversarial
from dlzoo.rules.backprop import Backprop, LeastAbsoluteError
from dlzoo.rules.centred import CentredBackprop
from dlzoo.rules.contrastive import ContrastiveDivergence
from dlzoo.rules.next_step import NextStep
from dlzoo.rules.perceptron import ErrorCorrection
from dlzoo.rules.rule import Rule
from dlzoo.rules.up_down import LabelledContrastive, UpDown
from dlzoo.runtime.device import choose_dtype
from dlzoo.training.feasibility import check_batches
from dlzoo.training.stage import Stage

log = logging.getLogger(__name__)


def plan(model: nn.Module, trainer: schema.Trainer, data: Data, precision: str) -> list[Stage]:
    """The stages to run, in order. Those with no epochs are left out."""

    def stage(
        name: str, key: str, settings: schema.StageSettings, trained: nn.Module, **rest: Any
    ) -> Stage:
        if settings.patience and not len(data.val):
            log.info(f"With no validation data, {key}.patience is off and the last epoch is kept.")
            settings = settings.model_copy(update={"patience": None})
        work = int(settings.batch_size) * sum(p.numel() for p in trained.parameters())
        dtype = choose_dtype(precision, data.train.x.device, work)
        lr, rest["lr_key"] = _learning_rate(trained, settings)
        if isinstance(settings, schema.ContrastiveSettings) and settings.momentum == "auto":
            # Persistent chains lag behind the weights, and with momentum the two oscillate.
            still = {"momentum": 0.0, "initial_momentum": 0.0}
            settings = settings.model_copy(
                update=still if settings.chains_persist else {"momentum": 0.9}
            )
        rule = _rule(model, trained, settings, dtype, data)
        rest.setdefault("scored", trained)
        if isinstance(rule, ContrastiveDivergence):
            rest["monitor"] = partial(_health, rule.rbm, rest["scored"], data.spec)
        if isinstance(data.train, Stream):  # one pass over a long text is many updates
            rest["fewest_auto_epochs"] = 1
        return Stage(name, key, settings, lr, len(data.train), dtype, rule, trained, **rest)

    if isinstance(trainer, schema.GreedyTrainer | schema.UpDownTrainer):
        stages = _greedy(model, trainer, stage)
    else:
        stages = [stage("train", "trainer", trainer, model)]
    stages = [stage for stage in stages if stage.epochs]
    for planned in stages:
        check_batches(planned, data)
    return stages


def _greedy(
    model: nn.Module,
    trainer: schema.GreedyTrainer | schema.UpDownTrainer,
    stage: Callable[..., Stage],
) -> list[Stage]:
    """Each layer learns from the mean states of those below it; then the whole is fine-tuned."""
    layers = [module for module in model.modules() if isinstance(module, Layer)]
    top = getattr(model, "top", None)  # it sees the labels, so it can classify
    pretraining = [
        stage(
            f"pretrain/{depth + 1}",
            "trainer.pretrain",
            trainer.pretrain,
            layer,
            scored=model if layer is top else Stack(layers[: depth + 1]),
            transform=Stack(layers[:depth]).encode if depth else None,
            finish=getattr(model, "unroll", None),
        )
        for depth, layer in enumerate(layers)
    ]
    return [*pretraining, stage("finetune", "trainer.finetune", trainer.finetune, model)]


def _rule(
    model: nn.Module,
    trained: nn.Module,
    settings: schema.StageSettings,
    dtype: torch.dtype,
    data: Data,
) -> Rule:
    if isinstance(settings, schema.ContrastiveSettings):
        if isinstance(trained, BeliefNet) and isinstance(settings, schema.UpDownSettings):
            return UpDown(trained, settings, dtype)
        if isinstance(model, BeliefNet) and trained is model.top:
            return LabelledContrastive(model, settings, dtype)
        if isinstance(trained, RBM):
            return ContrastiveDivergence(trained, settings, dtype)
    if isinstance(trained, Perceptron):
        return ErrorCorrection(trained)
    smoothing = getattr(settings, "label_smoothing", 0)
    if epsilon := getattr(settings, "adversarial", 0):
        if isinstance(trained, Reconstructor) or data.spec.stepwise or not data.spec.classes:
            raise DlzooError("The setting adversarial is for classifiers. Set it to 0.")
        return Adversarial(trained, dtype, smoothing, epsilon)
    if isinstance(trained, Unrolled):
        return CentredBackprop(trained, dtype)
    if data.spec.stepwise:
        if smoothing:
            raise DlzooError("trainer.label_smoothing is for one label to an example. Set it to 0.")
        return NextStep(cast(Recurrent, trained), dtype, _restart_chance(data))
    if isinstance(data.spec, SeriesSpec) and not isinstance(trained, Reconstructor):
        return LeastAbsoluteError(trained, dtype)
    return Backprop(trained, dtype, smoothing)


def _restart_chance(data: Data) -> float:
    """Training meets a zero state as often as scoring does."""
    if not (isinstance(data.train, Stream) and isinstance(data.spec, TextSpec)):
        return 1
    return data.spec.shape[0] / data.spec.context if data.spec.context else 0


def _learning_rate(trained: nn.Module, settings: schema.StageSettings) -> tuple[float, str]:
    """The rate, and the setting that it comes from."""
    binary = False
    if isinstance(trained, RBM):
        # Unbounded units need far smaller steps than binary ones (Hinton 2010, section 13.2).
        if isinstance(settings, schema.PretrainSettings) and isinstance(trained.hidden, Gaussian):
            return settings.code_lr, "code_lr"
        bounded = Binary | Categorical | Labelled
        binary = isinstance(trained.visible, bounded) and isinstance(trained.hidden, bounded)
    still = settings.momentum == "auto" and settings.chains_persist
    return (
        0.1 if binary else 0.01 if still else 0.001
    ) if settings.lr == "auto" else settings.lr, "lr"


@torch.no_grad()
def _health(rbm: RBM, network: nn.Module, spec: Spec, *splits: Split) -> dict[str, float]:
    """Of the RBM at the top of this network, on what it sees of each split."""

    def seen(split: Split) -> Tensor:
        x = spec.prepare(split.x).flatten(1)
        if isinstance(network, BeliefNet) and split.y is not None:
            return network.with_labels(network.encode(x), split.y)
        for layer in list(network)[:-1] if isinstance(network, Stack) else []:
            x = layer.encode(x)
        return x

    return health(rbm, *map(seen, splits))
