"""Everyday research: own trainers and samplers, data from Python, freezing, and going on."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import torch
from helpers import assert_same_weights, trained, training_of
from sklearn.datasets import load_digits, load_iris
from torch.utils.data import TensorDataset

import dlzoo
from dlzoo import DlzooError
from dlzoo.config.compose import compose
from dlzoo.config.targets import foreign_code
from dlzoo.reporting.board import Board
from dlzoo.runs.weights import read_weights
from dlzoo.training.loop import Observer

STACK = "model.hidden=[12,8] trainer.pretrain.epochs=1 trainer.finetune.epochs=2"
MLP = "model=mlp model.hidden=8 trainer.epochs=2"
OWN = """
import torch, dlzoo, dlzoo.trainers
from dlzoo.rules import Backprop

class Hebb(dlzoo.Rule):
    def __init__(self, model, strength):
        self.model, self.strength = model, strength
    def __call__(self, x, y):
        v = x.flatten(1)
        self.model.weight.grad = -self.strength * v.T @ (v @ self.model.weight) / len(v)
        return v.mean()

class Still(dlzoo.Sampler):
    def init(self, v, hidden_drive=None):
        self.chains["visible"] = v
    def step(self):
        pass

class Rounds(dlzoo.Trainer):
    def __init__(self, rounds):
        self.rounds = rounds
    def stages(self, model, task, data):
        names = (f"round/{n}" for n in range(self.rounds))
        return [self.stage(name, self.settings, task, data, Backprop) for name in names]
"""


@pytest.fixture(autouse=True)
def own_module(tmp_path, monkeypatch):
    (tmp_path / "own_code.py").write_text(OWN)
    monkeypatch.syspath_prepend(tmp_path)
    monkeypatch.setattr(Board, "add_figures", lambda *_: None)


def fit(settings, **more):
    return dlzoo.fit(*settings.split(), **more)


def own_trainer(text, settings):
    Path("mine/trainer").mkdir(parents=True, exist_ok=True)
    Path("mine/trainer/mine.yaml").write_text(text)
    return fit(f"{settings} trainer=mine", config_dir="mine")


def test_a_trainer_file_may_only_change_a_setting():
    rbm = "model=rbm model.hidden=8 trainer.epochs=1"
    run = own_trainer("defaults: [contrastive, _self_]\ngibbs_steps: 5\n", rbm)
    assert_same_weights(dlzoo.load(run.path).model, fit(f"{rbm} trainer.gibbs_steps=5").model)
    with pytest.raises(DlzooError, match="can't be trained by trainer=mine"):
        own_trainer("defaults: [contrastive, _self_]\n", "model=mlp")


def test_an_own_trainer_makes_its_own_stages_from_checked_settings():
    text = "defaults: [backprop, _self_]\n_target_: own_code.Rounds\nrounds: 2\n"
    assert [row["stage"] for row in own_trainer(text, MLP).history[::2]] == ["round/0", "round/1"]
    with pytest.raises(DlzooError, match=r"trainer\.lr should be"):
        own_trainer(text, f"{MLP} trainer.lr=-1")


@pytest.mark.parametrize(
    "words",
    [
        "trainer.pretrain.rule._target_=own_code.Hebb trainer.pretrain.rule.strength=2",
        "+trainer.pretrain.rule={_target_:own_code.Hebb,strength:2}",
    ],
)
def test_an_own_rule_pretrains_every_layer_in_float32(words):
    training = trained(f"{STACK} {words} trainer.pretrain.lr=0.001 precision=bfloat16")
    assert [(type(s.rule).__name__, s.precision) for s in training.stages] == [
        *[("Hebb", "float32")] * 2,
        ("Backprop", "bfloat16"),
    ]


def test_a_built_in_rule_by_name_is_the_default_one_and_needs_no_trust():
    rbm, named = "model=rbm model.hidden=8 trainer.epochs=1", "dlzoo.rules.ContrastiveDivergence"
    run = fit(f"{rbm} trainer.rule._target_={named}")
    assert_same_weights(dlzoo.load(run.path).model, trained(rbm).model)


def test_an_own_sampler_gives_the_models_term():
    rbm = "model=rbm model.hidden=8 trainer.epochs=1 trainer.weight_decay=0"
    still = trained(f"{rbm} trainer.sampler._target_=own_code.Still")
    torch.testing.assert_close(still.model.weight, training_of(rbm).model.weight)


@pytest.mark.parametrize(
    "word",
    [
        "model.hidden_units=[binary,{_target_:os.getcwd}]",
        "trainer.pretrain.rule=[null,{_target_:os.getcwd}]",
        "trainer.finetune.optimizer.extra={rule:{_target_:os.getcwd}}",
        "+callbacks.model._target_=os.getcwd",
    ],
)
def test_foreign_code_is_seen_wherever_it_is_named(word):
    assert foreign_code(compose([*STACK.split(), word])) == ["os.getcwd"]


def test_greedy_needs_layers_to_pretrain():
    with pytest.raises(DlzooError, match="no layers to pretrain"):
        training_of("model=mlp model.trainers=[greedy] trainer=greedy")


class Counter(dlzoo.Callback):
    def __init__(self, stop_at=None):
        self.count, self.stop_at = 0, stop_at

    def epoch_ended(self, stage, row):
        if self.count == self.stop_at:
            raise KeyboardInterrupt
        self.count += 1
        return {"count": self.count, "noise": torch.rand(())}

    def state_dict(self):
        return {"count": self.count}

    def load_state_dict(self, state):
        self.count = state["count"]


def test_a_run_on_arrays_with_a_callback_resumes_exactly():
    x, y = load_iris(return_X_y=True)
    whole = fit(STACK, data=(x, y), callbacks=[Counter()])
    with pytest.raises(KeyboardInterrupt):
        fit(f"{STACK} output_dir=run", data=(x, y), callbacks=[Counter(stop_at=3)])
    for more, message in (({}, "data="), ({"data": (x + 1, y)}, "has changed")):
        with pytest.raises(DlzooError, match=message):
            fit("resume=run", **more)
    resumed = fit("resume=run", data=(x, y), callbacks=[Counter()])
    assert_same_weights(resumed.model, whole.model)
    assert resumed.history == whole.history and whole.metrics["count"] == 4
    assert resumed.evaluate(data=(x, y))["test/nll"] == whole.metrics["test/nll"]


def test_data_from_python_trains_as_the_same_data_in_a_file():
    x, y = load_iris(return_X_y=True)
    np.savez("x.npz", x=x, y=y)
    expected = fit(f"{MLP} dataset=arrays dataset.path=x.npz").model
    for data in ((x, y), TensorDataset(torch.tensor(x), torch.tensor(y))):
        assert_same_weights(fit(MLP, data=data).model, expected)
    (frame := pd.DataFrame(x, columns=list("abcd")).assign(kind=y)).to_csv("x.csv", index=False)
    in_file = fit(f"{MLP} dataset=table dataset.path=x.csv dataset.target=kind")
    assert_same_weights(fit(f"{MLP} dataset.target=kind", data=frame).model, in_file.model)
    with pytest.raises(DlzooError, match="either data= or dataset=digits"):
        fit(f"{MLP} dataset=digits", data=(x, y))


def test_each_layer_takes_its_own_settings():
    lists = ["epochs=[2,1]", "optimizer=[SGD,Adam]", "lr=[0.05,auto]", "batch_size=[auto,50]"]
    run = fit(" ".join([STACK, *(f"trainer.pretrain.{word}" for word in lists)]))
    assert [row["stage"][-1] for row in run.history] == list("112ee")
    assert run.config.trainer.pretrain.batch_size == [32, 50]
    training = training_of(" ".join([STACK, *(f"trainer.pretrain.{word}" for word in lists)]))
    kinds = [(type(o.optimizer).__name__, o.stage.lr) for o in training.remaining[:2]]
    assert kinds == [("SGD", 0.05), ("Adam", 0.1)]
    with pytest.raises(DlzooError, match="lists of 3 values, but the model pretrains 2"):
        training_of(f"{STACK} trainer.pretrain.epochs=[1,2,3]")


@pytest.mark.parametrize(
    ("settings", "start"),
    [
        (f"{MLP} trainer.freeze=[layers.0]", "layers.0"),
        ("model=cnn trainer.epochs=1 trainer.freeze=features", "features"),
        ("model=rbm model.hidden=8 trainer.epochs=1 trainer.freeze=[visible]", "visible"),
        (
            f"model=autoencoder {STACK} trainer.pretrain.epochs=0 trainer.finetune.freeze=layers.0",
            "layers.0",
        ),
    ],
)
def test_what_is_frozen_stays_and_the_rest_learns(settings, start):
    training = training_of(settings)
    before = {name: tensor.clone() for name, tensor in training.model.state_dict().items()}
    training.run(Observer())
    for name, tensor in training.model.state_dict().items():
        assert tensor.equal(before[name]) == name.startswith(start), name
    assert all(p.requires_grad for p in training.model.parameters())


def test_freezing_what_does_not_exist_lists_what_does():
    with pytest.raises(DlzooError, match=r"freeze names hidden.*layers\.0\.weight"):
        training_of(f"{MLP} trainer.freeze=[hidden]")


def test_kept_weights_are_those_of_a_run_that_ended_there():
    steady = "model=mlp model.hidden=8 trainer.schedule=constant trainer.warmup=0"
    run = fit(f"{steady} trainer.epochs=5 trainer.keep_every=2")
    kept = sorted((run.path / "kept").iterdir())
    assert [file.stem for file in kept] == ["train-epoch-2", "train-epoch-4"]
    short = trained(f"{steady} trainer.epochs=2").model.state_dict()
    torch.testing.assert_close(read_weights(kept[0]), short, rtol=0, atol=0)


def test_more_epochs_at_a_constant_rate_give_the_longer_run_and_leave_the_first():
    steady = f"{STACK} trainer.finetune.schedule=constant trainer.finetune.warmup=0"
    first = fit(f"{steady} output_dir=first")
    longer = fit("resume=first trainer.finetune.epochs=4")
    whole = fit(f"{steady} trainer.finetune.epochs=4")
    assert_same_weights(longer.model, whole.model)
    assert longer.history == whole.history and "sample" in longer.abilities
    assert_same_weights(dlzoo.load("first").model, first.model)
    with pytest.raises(DlzooError, match="has made 2 epochs"):
        fit("resume=first trainer.finetune.epochs=2")


def test_a_stored_run_without_its_checkpoint_gets_more_epochs_too():
    stored = Path(__file__).with_name("fixtures") / "format_1/lenet5"
    assert [row["epoch"] for row in fit(f"resume={stored} trainer.epochs=2").history] == [1, 2]


@pytest.mark.parametrize("labels", [list("abc"), [0, 1]])
def test_other_classes_get_a_fresh_output_layer_and_the_same_columns_their_old_scales(labels):
    x, y = load_iris(return_X_y=True)
    first = fit(MLP, data=(x, y))
    other = (x[::2] * 2, np.array(labels)[y[::2] % len(labels)])
    second = fit(f"{MLP} trainer.epochs=0 init_from={first.path}", data=other)
    np.testing.assert_array_equal(second.encode(x), first.encode(x))
    assert_same_weights(
        second.model.output, fit(f"{MLP} trainer.epochs=0", data=other).model.output
    )
    assert second.evaluate(data=other)["test/nll"] == second.metrics["test/nll"]


def test_a_regressor_that_starts_from_another_begins_with_its_answers():
    x = np.random.default_rng(0).normal(size=(80, 3))
    first = fit(MLP, data=(x, x.sum(axis=1)))
    second = fit(f"{MLP} trainer.epochs=0 init_from={first.path}", data=(x + 1, 3 * x[:, 0]))
    np.testing.assert_array_equal(second.predict(x), first.predict(x))


@pytest.mark.parametrize(("source", "model"), [("dbn", "mlp"), ("mlp", "dbn")])
def test_square_weights_of_another_kind_of_layer_are_refused(source, model):
    sizes = "model.hidden=[64,64] trainer=backprop trainer.epochs=0"
    fit(f"model={source} {sizes} output_dir=run")
    with pytest.raises(DlzooError, match=r"layers\.0\.weight belongs to another kind of layer"):
        training_of(f"model={model} {sizes} init_from=run")


def test_a_dbns_layers_take_unit_types():
    layers = trained(f"{STACK} model.hidden_units=[noisy_relu,binary]").model.layers
    kinds = [type(units).__name__ for rbm in layers for units in (rbm.visible, rbm.hidden)]
    assert kinds == ["Binary", "NoisyReLU", "NoisyReLU", "Binary"]


def test_a_greedy_dbn_draws_digits_from_its_pretrained_weights():
    settings = "model.hidden=[64,32] trainer.pretrain.epochs=20 trainer.finetune.epochs"
    drawn = dlzoo.load(fit(f"{settings}=2").path).sample(200, steps=50)
    np.testing.assert_array_equal(drawn, fit(f"{settings}=0").sample(200, steps=50))
    mean_digit = load_digits().images.mean(axis=0)
    assert np.corrcoef(drawn.mean(axis=0).ravel(), mean_digit.ravel())[0, 1] > 0.9
