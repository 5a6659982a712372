"""What examples/ shows: users' own rules, units, callbacks, models and data."""

import os
import signal
from pathlib import Path

import numpy as np
import pytest
import torch
from helpers import assert_same_weights, binary_states, spawn, wait_for
from tensorboard.backend.event_processing.event_accumulator import EventAccumulator

import dlzoo
from dlzoo import DlzooError
from dlzoo.evaluation.partition import exact_log_z
from dlzoo.runs.folder import RunFolder

EXAMPLES = Path(__file__).parents[1] / "examples"
CONFIGS = EXAMPLES / "configs"
FAST = ["model=rbm", "trainer=fast_weights", "model.hidden=8", "dataset=flu"]


@pytest.fixture(autouse=True)
def importable(monkeypatch):
    monkeypatch.syspath_prepend(EXAMPLES)
    path = os.pathsep.join([str(EXAMPLES), *os.environ.get("PYTHONPATH", "").split(os.pathsep)])
    monkeypatch.setenv("PYTHONPATH", path)


def test_each_is_short():
    assert 0 < max(len(f.read_text("utf-8").splitlines()) for f in EXAMPLES.glob("*.py")) < 60


def test_an_own_rule_learns_and_resumes_exactly_after_a_kill():
    words = [*FAST, "trainer.epochs=300"]
    whole = dlzoo.fit(*words, config_dir=CONFIGS)
    assert whole.evaluate()["test/log_likelihood"] > -3.5  # independent symptoms give -4.16
    program = (
        "import sys, dlzoo, dlzoo.runs.checkpoints as c; c.SECONDS_BETWEEN_CHECKPOINTS = 0; "
        "dlzoo.fit(*sys.argv[2:], config_dir=sys.argv[1])"
    )
    process, folder = spawn("-c", program, CONFIGS, *words, "output_dir=run"), RunFolder("run")
    wait_for(lambda: folder.has_checkpoint and folder.read_checkpoint()["history"], process)
    process.send_signal(signal.SIGKILL)
    process.communicate()
    assert folder.unfinished
    with pytest.raises(DlzooError, match=r"needs fast_weights.FastWeights.*--trust"):
        dlzoo.fit("resume=run")
    assert_same_weights(dlzoo.fit("resume=run", trust=True).model, whole.model)


def test_an_own_rule_runs_in_a_grid_over_its_own_argument(command):
    words = [*FAST, "trainer.epochs=3", "trainer.rule.fast_lr=0,0.5", "output_dir=grid"]
    assert "trainer.rule.fast_lr" in command("train", "-m", "--config-dir", CONFIGS, *words)
    first, second = (dlzoo.load(f"grid/{n}", trust=True).model.weight for n in (0, 1))
    assert not first.equal(second)


def test_own_units_train_and_have_the_enumerated_partition_function():
    words = ["model=rbm", "dataset=flu", "model.hidden=2", "model.hidden_units._target_=spins.Spin"]
    run = dlzoo.fit(*words, "trainer.epochs=30")
    rbm, v, h = run.model, binary_states(6).float(), 2 * binary_states(2).float() - 1
    energies = rbm.energy(v.repeat(4, 1), h.repeat_interleave(64, dim=0))
    assert exact_log_z(rbm) == pytest.approx((-energies).logsumexp(dim=0).item(), abs=1e-4)
    assert run.evaluate()["test/log_likelihood"] > -3 and run.encode(v).min() < -0.5
    with pytest.raises(DlzooError, match="--trust"):
        dlzoo.load(run.path)


def test_a_callbacks_metric_is_in_the_history_the_board_and_the_report(command):
    words = ["model=mlp", "dataset=xor", "trainer.epochs=3"]
    run = dlzoo.fit(*words, "+callbacks.norm._target_=weight_norm.WeightNorm", "output_dir=a/b")
    norm = torch.cat([p.flatten() for p in run.model.parameters() if p.ndim > 1]).norm().item()
    assert run.history[-1]["weight_norm"] == run.metrics["weight_norm"] == pytest.approx(norm)
    tags = EventAccumulator(str(run.path / "tensorboard")).Reload().Tags()["scalars"]
    assert any(tag.endswith("weight_norm") for tag in tags)
    assert f"{norm:.4g}" in command("report", "a", "metric=weight_norm")
    assert_same_weights(run.model, dlzoo.fit(*words).model)


def test_an_own_model_learns_its_own_data():
    run = dlzoo.fit("model=bumps", "dataset=spirals", "trainer.epochs=60", config_dir=CONFIGS)
    assert run.metrics["test/error"] < 0.03 < 0.2 < run.metrics["baseline/error"]
    again = dlzoo.load(run.path, trust=True)
    assert again.evaluate()["test/error"] == run.metrics["test/error"]
    assert again.encode(np.zeros((3, 2))).shape == (3, 60)
