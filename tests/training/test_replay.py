import contextlib
import logging
from unittest.mock import patch

import pytest
import stand_in_gpu
import torch
from helpers import (
    EVERY_RULE,
    assert_same_weights,
    backprop,
    tiny_rbm,
    trained,
    training_of,
    write_tiny_text,
)
from stand_in_gpu import Graph, OnlyOnDevice
from torch import nn

from dlzoo.config.compose import compose
from dlzoo.data import stored_rows
from dlzoo.data.builtin.strings import StringSpec
from dlzoo.data.splits import Data
from dlzoo.evaluation.partition import ais
from dlzoo.models import Attention
from dlzoo.models.cells.lstm import LSTM
from dlzoo.runs import building
from dlzoo.runtime import graphs, memory
from dlzoo.runtime.random import seeded
from dlzoo.runtime.replay import Replay
from dlzoo.samplers.annealing import Base
from dlzoo.tasks import task_for
from dlzoo.trainers.trainer import make_trainer
from dlzoo.training import updates
from dlzoo.training.batches import Batches
from dlzoo.training.loop import Observer


@pytest.fixture(autouse=True)
def messages(monkeypatch, caplog):
    write_tiny_text()
    stand_in_gpu.draw_as_a_gpu_does(monkeypatch)
    monkeypatch.setattr(logging.getLogger("dlzoo"), "propagate", True)
    caplog.set_level(logging.DEBUG, "dlzoo")
    return lambda: sorted({m for m in caplog.messages if "runs eagerly" in m})


@pytest.mark.parametrize("name", sorted(EVERY_RULE.keys() - {"muon"}))
def test_graphs_give_the_eager_run_bit_for_bit(name, monkeypatch, messages):
    eager = trained(EVERY_RULE[name])
    stand_in_gpu.install(monkeypatch)
    replayed = trained(EVERY_RULE[name])
    assert not messages() and Graph.replays > 4
    assert_same_weights(replayed.model, eager.model)
    assert replayed.history == eager.history


def test_muon_at_a_rate_on_the_device_takes_torchs_own_steps(monkeypatch, messages):
    eager = trained(EVERY_RULE["muon"])
    stand_in_gpu.install(monkeypatch)
    replayed = trained(EVERY_RULE["muon"])
    assert not messages() and Graph.replays > 4
    # It orthogonalises in bfloat16, which magnifies the last bits. The weights move by 0.03.
    torch.testing.assert_close(
        replayed.model.state_dict(), eager.model.state_dict(), rtol=0, atol=1e-3
    )


def test_annealing_by_graphs_gives_the_eager_estimate(monkeypatch, messages):
    rbm = tiny_rbm().float().requires_grad_(False)
    estimate = seeded("ais")(lambda: ais(rbm, Base.even(rbm), chains=20, steps=420)[0].log_z())
    eager = estimate()
    stand_in_gpu.install(monkeypatch)
    assert estimate() == eager and Graph.replays > 4 and not messages()


class Awkward(nn.Module):
    def __init__(self, inputs, outputs, habit):
        super().__init__()
        self.linear, self.habit = nn.Linear(inputs, outputs), habit
        self.register_buffer("seen", torch.zeros(()))

    def forward(self, x):
        if self.habit == "reads" and x.sum() < 0:
            return None
        if self.habit == "rebinds" and self.training:
            self.seen = self.seen + 1
        return self.linear(x.flatten(1))


@pytest.mark.parametrize(
    ("habit", "reason"), [("reads", "makes the host wait"), ("rebinds", "replaces a buffer")]
)
def test_a_model_that_cannot_be_captured_trains_eagerly_and_says_so_once(
    habit, reason, monkeypatch, messages
):
    monkeypatch.setattr(building, "build_model", lambda *_: seeded(0)(Awkward)(64, 10, habit))
    eager = trained(EVERY_RULE["mlp"])
    stand_in_gpu.install(monkeypatch)
    assert_same_weights(trained(EVERY_RULE["mlp"]).model, eager.model)
    [line] = messages()
    assert reason in line


@pytest.mark.parametrize("setting", ["optimizer=RMSprop", "schedule=OneCycleLR"])
def test_an_optimizer_that_needs_the_host_trains_eagerly(setting, monkeypatch, messages):
    eager = trained(settings := f"{EVERY_RULE['mlp']} trainer.{setting}")
    stand_in_gpu.install(monkeypatch)
    assert_same_weights(trained(settings).model, eager.model)
    [line] = messages()
    assert setting.partition("=")[2] in line


@pytest.mark.parametrize("fault", ["repeats its draws", "changes nothing", "gives NaN"])
def test_a_wrong_recording_is_found_out_and_leaves_no_trace(fault, messages):
    def run(record):
        total = torch.zeros(50)
        replay = Replay(
            "It", lambda i: {"x": total.add_(torch.rand(50)) * i["x"]}, record, lambda: [total]
        )
        with seeded(0):
            return [replay({"x": torch.ones(50)})["x"] for _ in range(4)], torch.rand(1)

    def faulty(function, inputs):
        outputs = function(inputs)
        return {
            "repeats its draws": seeded(1)(function),
            "changes nothing": lambda _: outputs,
            "gives NaN": lambda i: {"x": function(i)["x"] * torch.nan},
        }[fault]

    sound = run(lambda function, inputs: function)
    assert not messages()
    torch.testing.assert_close(run(faulty), sound, rtol=0, atol=0)
    assert "other results than an eager step" in messages()[0]


def test_every_replay_draws_fresh_numbers(monkeypatch):
    stand_in_gpu.install(monkeypatch)
    replay = Replay("It", lambda i: {"x": torch.rand_like(i["x"])}, graphs.cuda_graph, list)
    draws = torch.cat([replay({"x": torch.ones(1)})["x"].clone() for _ in range(9)])
    assert len(draws.unique()) == 9 == Graph.replays


@pytest.fixture
def meta(monkeypatch):
    monkeypatch.setattr(torch, "autocast", lambda *_, **__: contextlib.nullcontext())
    monkeypatch.setattr(torch, "is_autocast_enabled", lambda *_: False)
    return torch.device("meta")


@pytest.mark.parametrize("name", EVERY_RULE)
def test_a_step_reads_nothing_and_meets_no_cpu_tensor(name, meta):
    config = compose([*EVERY_RULE[name].split(), "precision=float32"])
    host = training_of(f"{EVERY_RULE[name]} precision=float32")
    model = building.build_model(config, host.data.spec).to(meta)
    trainer, task = make_trainer(config.trainer, "float32"), task_for(model, host.data.spec)
    for stage, twin in zip(trainer.stages(model, task, host.data), host.stages, strict=True):
        batches = Batches(twin, host.data, config.augment, seed=0)
        [(x, y)] = batches.gather(batches.order(0)[:1])
        x, y, rate = x.to(meta), None if y is None else y.to(meta), torch.ones((), device=meta)
        optimization = updates.Optimization(stage)
        with OnlyOnDevice():
            losses = [optimization.learn(x, y, rate) for _ in range(2)]
        assert all(loss.is_meta for loss in losses)


def test_attention_reads_nothing_either(meta):
    model = Attention((1, 8, 16), outputs=3, steps=2, channels=[2], kernels=3, hidden=[4]).to(meta)
    x, y = torch.ones(2, 1, 8, 16, device=meta), torch.ones(2, 2, dtype=torch.long, device=meta)
    with OnlyOnDevice():
        assert backprop(model, spec=StringSpec((1, 8, 16), "binary"))(x, y).is_meta


def test_examples_that_crowd_the_device_stream_from_the_host_to_the_same_result(monkeypatch):
    whole, streamed = trained(EVERY_RULE["dbn"]), training_of(EVERY_RULE["dbn"])
    monkeypatch.setattr(memory, "capacity", lambda device: 1000)
    rows = streamed.data.to(torch.device("meta")).train.x
    assert isinstance(rows, stored_rows.StoredRows) and rows[:2].is_meta
    train = type(streamed.data.train)(rows.to(torch.device("cpu")), streamed.data.train.y)
    streamed.data = Data(streamed.data.spec, train, streamed.data.val, streamed.data.test)
    streamed.run(Observer())
    assert_same_weights(streamed.model, whole.model)


def test_free_energies_are_summed_in_float32_off_the_cpu_too(meta):
    rbm = tiny_rbm().to(meta, torch.bfloat16)
    assert rbm.free_energy(torch.ones(2, 4).to(rbm.weight)).dtype is torch.float32


def test_a_single_lstm_step_passes_the_checks_of_the_gpus_kernel(meta):
    with patch.object(torch, "lstm_cell", wraps=torch.lstm_cell) as cell:
        LSTM(3, 2)(torch.ones(1, 4, 3))
    *_, input_bias, hidden_bias = cell.call_args.args
    gates, c = torch.ones(4, 8, device=meta), torch.ones(4, 2, device=meta)
    torch.ops.aten._thnn_fused_lstm_cell(gates, gates, c, input_bias.to(meta), hidden_bias.to(meta))
