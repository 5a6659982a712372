import math

import pytest
import torch
from helpers import trained, training_of

from dlzoo import DlzooError

MLP = "model=mlp model.hidden=16"
OPTIMIZERS = sorted(
    {n for n in torch.optim.__all__ if n[0].isupper()} - {"Optimizer", "SparseAdam"}
)


def test_pretraining_updates_are_those_of_the_2006_code():
    training = training_of("experiment=hinton2006_mnist dataset=digits model.hidden=[6,2]")
    assert [stage.lr for stage in training.stages[:2]] == [0.1, 0.001]
    optimization, rbm = training.remaining[0], training.model.layers[0]
    expected = {name: p.detach().clone() for name, p in rbm.named_parameters()}
    velocity = dict.fromkeys(expected, 0)
    for epoch in range(8):
        optimization.start_epoch(epoch)
        optimization.update(torch.rand(100, 64), None, step=epoch * 13)
        for name, parameter in rbm.named_parameters():
            decay = 0.0002 * expected[name] if name == "weight" else 0
            momentum = 0.5 if epoch < 5 else 0.9
            velocity[name] = momentum * velocity[name] + 0.1 * (-parameter.grad - decay)
            expected[name] = expected[name] + velocity[name]
    torch.testing.assert_close(dict(rbm.named_parameters()), expected, rtol=0, atol=1e-6)


@pytest.mark.parametrize("name", OPTIMIZERS)
def test_every_torch_optimizer_learns(name):
    lr = {
        "Adadelta": 1,
        "ASGD": 0.3,
        "SGD": 0.1,
        "Adafactor": 0.05,
        "Muon": 0.05,
        "RAdam": 0.1,
    }.get(name, 0.01)
    training = trained(f"{MLP} trainer.epochs=8 trainer.optimizer={name} trainer.lr={lr}")
    assert name in {
        type(part).__name__
        for part in training_of(f"{MLP} trainer.optimizer={name}").remaining[0].optimizers
    }
    assert training.history[-1]["val/error"] < 0.5  # chance is 0.9


@pytest.mark.parametrize(
    ("schedule", "shares"),  # of the rate, at the end of each epoch
    [
        ("constant", [1, 1, 1, 1]),
        ("linear", [1, 0.75, 0.5, 0.25]),
        ("constant trainer.warmup=0.5", [0.5, 1, 1, 1]),
        ("cosine", [(1 + math.cos(math.pi * n / 4)) / 2 for n in range(4)]),
        ("CosineAnnealingLR", [(1 + math.cos(math.pi * n / 4)) / 2 for n in range(4)]),
        ("StepLR trainer.schedule.step_size=2 trainer.schedule.gamma=0.5", [1, 1, 0.5, 0.5]),
        (
            "ReduceLROnPlateau trainer.schedule.patience=0 trainer.schedule.threshold=0.99",
            [1, 1, 0.1, 0.01],
        ),
    ],
)
def test_schedules(schedule, shares):
    settings = f"{MLP} trainer.epochs=4 trainer.batch_size=2000 trainer.lr=0.01 trainer.warmup=0"
    history = trained(f"{settings} trainer.schedule={schedule}").history
    assert [row["lr"] / 0.01 for row in history] == pytest.approx(shares)


def test_lbfgs_trains_a_cnn():
    settings = "model=cnn model.channels=[4,4] trainer.optimizer=LBFGS trainer.batch_size=2000"
    first, *_, last = trained(f"{settings} trainer.lr=0.3 trainer.epochs=2").history
    assert last["loss"] < first["loss"]


def test_clipping_bounds_the_gradients_norm():
    training = training_of(f"{MLP} trainer.clip=0.001")
    training.remaining[0].update(torch.rand(5, 64), torch.arange(5), step=0)
    gradient = torch.cat([p.grad.flatten() for p in training.model.parameters()])
    assert gradient.norm() == pytest.approx(0.001, rel=1e-3)


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ("trainer.finetune.optimizer=AdamV", "Did you mean Adam"),
        ("trainer.finetune.optimizer=SparseAdam", "sparse"),
        ("trainer.finetune.optimizer.amsgard=true", "Did you mean amsgrad"),
        ("trainer.finetune.optimizer.eps=-1", "refuses its settings"),
        ("trainer.finetune.schedule=StepLR", "missing a required argument: 'step_size'"),
        ("trainer.finetune.optimizer.lr=0.1", "Set the rate as trainer.finetune.lr"),
        ("trainer.finetune.optimizer.amsgrad=yes", "fail with these arguments"),
        ("trainer.finetune.schedule=StepLR trainer.finetune.schedule.step_size=0", "fail with"),
        (
            "trainer.finetune.schedule=OneCycleLR trainer.finetune.schedule.total_steps=9",
            "fail with",
        ),
        ("trainer.finetune.schedule=cosin", "cosine"),
    ],
)
def test_a_mistake_in_the_last_stage_is_found_before_the_first_runs(settings, message):
    with pytest.raises(DlzooError, match=message):
        training_of(settings)
