"""`pytest -m gpu`. Each of these is skipped without a CUDA device."""

import io
import logging

import numpy as np
import pytest
import torch
from helpers import (
    EVERY_RULE,
    TINY_DBN,
    TINY_TEXT,
    Saver,
    assert_distributed_as,
    joint_distribution,
    tiny_rbm,
    trained,
    training_of,
    write_tiny_text,
)

import dlzoo
from dlzoo.data import digits, splits
from dlzoo.evaluation.partition import ais, exact_log_z
from dlzoo.runtime import graphs, replay
from dlzoo.samplers.annealing import Base
from dlzoo.samplers.gibbs import Gibbs
from dlzoo.samplers.metropolis import Metropolis, Redraw
from dlzoo.samplers.tempering import Tempering
from dlzoo.training.batches import Batches
from dlzoo.training.loop import Observer

pytestmark = [
    pytest.mark.gpu,
    pytest.mark.skipif(not torch.cuda.is_available(), reason="needs a CUDA device"),
]
GPU = "cuda"
WITHOUT_DRAWS = ["perceptron", "adversarial", "lenet5", "cnn", "muon", "rnn", "gru", "gru before"]


@pytest.fixture(autouse=True)
def repeatable(monkeypatch, caplog):
    caplog.set_level(logging.DEBUG, "dlzoo")
    write_tiny_text()
    monkeypatch.setattr(logging.getLogger("dlzoo"), "propagate", True)


def on_gpu(name):
    return f"{EVERY_RULE[name]} device={GPU}"


def assert_alike(model, other, tolerance=1e-4):
    weights = model.state_dict(), other.state_dict()
    torch.testing.assert_close(*weights, rtol=0, atol=tolerance, check_device=False)


@pytest.mark.parametrize("name", EVERY_RULE)
def test_graph_replay_gives_the_eager_steps(name, monkeypatch, caplog):
    replayed = trained(on_gpu(name))
    assert "runs eagerly" not in caplog.text
    monkeypatch.setattr(replay, "MOST_RECORDINGS", 0)
    assert_alike(replayed.model, trained(on_gpu(name)).model)


@pytest.mark.parametrize("name", WITHOUT_DRAWS)
def test_the_gradient_is_the_cpus(name):
    def gradients(settings):
        training = training_of(f"{settings} precision=float32")
        [stage] = training.stages
        batches = Batches(stage, training.data, training.augment, seed=0)
        stage.model.eval()  # without dropout, whose masks would differ
        stage.rule(*batches.gather(batches.order(0)[:1])[0])
        return [p.grad.cpu() for p in stage.parameters.values()]

    for found, expected in zip(gradients(on_gpu(name)), gradients(EVERY_RULE[name]), strict=True):
        assert (found - expected).norm() <= 0.02 * expected.norm() + 1e-6  # cuDNN rounds to TF32


def resumed_from_the_middle(first, then):
    (whole := training_of(first)).run(saver := Saver(whole))
    middle = io.BytesIO(saver.checkpoints[len(saver.checkpoints) // 2])
    (resumed := training_of(then)).load_state_dict(torch.load(middle, "cpu", weights_only=True))
    resumed.run(Observer())
    return whole, resumed


@pytest.mark.parametrize("name", EVERY_RULE)
def test_resuming_gives_the_uninterrupted_run(name):
    whole, resumed = resumed_from_the_middle(on_gpu(name), on_gpu(name))
    assert_alike(whole.model, resumed.model)


@pytest.mark.parametrize("name", EVERY_RULE)
@pytest.mark.parametrize("order", [1, -1])
def test_a_run_goes_on_on_the_other_device(name, order):
    whole, resumed = resumed_from_the_middle(*[on_gpu(name), EVERY_RULE[name]][::order])
    assert len(resumed.history) == len(whole.history)
    chief = next(key for key in whole.history[-1] if key.startswith("val/"))
    assert resumed.history[-1][chief] == pytest.approx(whole.history[-1][chief], rel=0.25)


@pytest.mark.parametrize(
    "make",
    [
        Gibbs,
        lambda rbm: Tempering(rbm, 4),
        lambda r: Metropolis(r.free_energy, Redraw(r.visible), 1),
    ],
)
@torch.no_grad()
def test_replayed_samplers_draw_from_the_models_distribution(make):
    exact = joint_distribution(rbm := tiny_rbm()).sum(dim=1)
    (sampler := make(rbm.float().to(GPU))).init(torch.zeros(20_000, 4, device=GPU))

    def step(chains):
        sampler.chains = dict(chains)
        sampler.step()
        return sampler.chains

    stepper = replay.Replay("Sampling", step, graphs.cuda_graph, list)
    for _ in range(100):
        sampler.chains = stepper(dict(sampler.chains))
    assert not stepper.given_up
    assert_distributed_as(sampler.visible.cpu(), exact)


def test_annealing_finds_the_exact_partition_function(caplog):
    rbm = tiny_rbm(12, 8).float().to(GPU)
    estimate = ais(rbm, Base.even(rbm), chains=200, steps=1000)[0].log_z()
    assert estimate.value == pytest.approx(exact_log_z(rbm), abs=5 * estimate.error)
    assert "runs eagerly" not in caplog.text


def test_streaming_from_pinned_memory_changes_nothing(monkeypatch):
    whole = trained(on_gpu("dbn"))
    monkeypatch.setattr(splits, "MOST_OF_DEVICE", 0)
    assert_alike(trained(on_gpu("dbn")).model, whole.model)


@pytest.mark.parametrize("model", ["dbn", "autoencoder"])
def test_a_whole_run_loads_and_answers_alike_on_either_device(model):
    run, images = dlzoo.fit(*TINY_DBN, f"model={model}", f"device={GPU}"), digits(0).test.x
    np.testing.assert_allclose(dlzoo.load(run.path).encode(images), run.encode(images), atol=1e-4)


@pytest.mark.parametrize("model", ["rnn", "lstm", "peephole_lstm", "gru"])
def test_text_is_sampled_as_on_the_cpu(model):
    run = dlzoo.fit(f"model={model}", *TINY_TEXT.split(), "trainer.epochs=20", f"device={GPU}")
    assert run.sample(9, temperature=0) == dlzoo.load(run.path).sample(9, temperature=0)


@pytest.mark.parametrize("model", ["cnn", "lenet5", "lstm", "dbn trainer=backprop"])
def test_replay_passes_its_own_trial_at_the_usual_size_in_bfloat16(model, caplog):
    trained(f"model={model} device={GPU} precision=bfloat16 trainer.epochs=4")
    assert "runs eagerly" not in caplog.text


def test_attention_is_replayed(real_data, caplog):
    sizes = f"data_dir={real_data('mnist')} dataset.size=2000 dataset.val_size=100"
    trained(f"model=attention dataset=digit_strings {sizes} device={GPU} trainer.epochs=1")
    assert "runs eagerly" not in caplog.text
