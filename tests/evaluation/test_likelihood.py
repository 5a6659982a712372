import json
import math

import pytest
import torch
from helpers import (
    binary_states,
    enumerated,
    joint_distribution,
    randomised,
    tiny_rbm,
    with_planted_mode,
)

import dlzoo
from dlzoo.evaluation import partition
from dlzoo.evaluation.health import health, pseudo_likelihood
from dlzoo.evaluation.likelihood import Annealing, log_z
from dlzoo.evaluation.partition import Estimate, ais, exact_log_z, reverse_ais_log_z
from dlzoo.kernels.activations import softplus_sum
from dlzoo.models import RBM
from dlzoo.samplers.annealing import Base, schedule
from dlzoo.samplers.scouts import log_mass

FLU = ["model=rbm", "dataset=flu", "model.hidden=2", "trainer.epochs=20", "trainer.lr=0.5"]


def ais_log_z(rbm, visible, chains, steps):
    base = Base(visible[None], torch.linspace(-1, 1, rbm.code_size)[None])
    return ais(rbm, base, chains, steps)[0].log_z()


@pytest.mark.parametrize("sizes", [(6, 3), (3, 6)])
@pytest.mark.parametrize("visible", ["binary", "categorical"])
@pytest.mark.parametrize("hidden", ["binary", "categorical", "softmax"])
def test_log_z_from_either_layer_is_the_sum_over_both(sizes, visible, hidden):
    rbm = randomised(RBM(*sizes, visible, hidden, categories=3))
    assert exact_log_z(rbm) == pytest.approx(enumerated(rbm)[1].logsumexp(dim=0).item())


def test_with_gaussian_units_the_density_integrates_to_1():
    rbm, v = tiny_rbm(1, 3, visible_units="gaussian"), torch.linspace(-20, 20, 4001).double()
    density = (-rbm.free_energy(v[:, None]) - exact_log_z(rbm)).exp()
    assert torch.trapezoid(density, v).item() == pytest.approx(1)


@pytest.mark.parametrize(
    ("visible", "hidden"),
    [("binary", "binary"), ("gaussian", "binary"), ("binary", "gaussian"), ("categorical",) * 2],
)
@torch.no_grad()
def test_ais_finds_log_z_within_its_error_bar(visible, hidden):
    rbm = randomised(RBM(12, 8, visible, hidden, categories=4), std=0.5).float()
    estimate = ais_log_z(rbm, torch.randn(12), chains=1000, steps=300)
    assert abs(estimate.value - exact_log_z(rbm)) < 3.5 * estimate.error < 0.2


@torch.no_grad()
def test_the_error_bar_is_the_spread_of_repeated_runs():
    rbm = tiny_rbm(8, 6).float()
    runs = [ais_log_z(rbm, torch.zeros(8), chains=200, steps=60) for _ in range(40)]
    values, errors = torch.tensor([[run.value, run.error] for run in runs]).T
    assert values.std().item() == pytest.approx(errors.mean().item(), rel=0.35)


@torch.no_grad()
def test_reverse_ais_errs_on_the_other_side_and_closes_in():
    rbm, base = tiny_rbm(10, 8).float(), Base(torch.zeros(1, 10), torch.ones(1, 8))
    states, log_p = enumerated(rbm.double())
    v, exact = states[log_p.softmax(0).multinomial(300, True)].float(), exact_log_z(rbm.float())
    short, long = (reverse_ais_log_z(rbm, base, v, 2, steps) for steps in (10, 1000))
    assert short.value > exact + 3 * short.error
    assert long.value == pytest.approx(exact, abs=0.08)


@pytest.mark.parametrize("excess", [-10, 0, 2, 60])
@pytest.mark.parametrize("lit", [12, 40])
@torch.no_grad()
def test_a_planted_mode_is_found_and_counted_once(excess, lit, monkeypatch):
    rbm, data = with_planted_mode(excess, lit)
    exact = exact_log_z(rbm)
    monkeypatch.setattr(partition, "MOST_STATES", 1)
    found = log_z(rbm, data, data, Annealing(steps=400))
    assert found["log_z"] == pytest.approx(exact, abs=0.15)
    assert found["log_z_reverse"] == pytest.approx(exact, abs=0.15)
    assert found["log_z_missed"] == pytest.approx(math.log1p(math.exp(excess)), abs=0.15)


@torch.no_grad()
def test_no_known_state_outweighs_z_however_short_the_annealing(monkeypatch):
    rbm, data = with_planted_mode(60, lit=40)
    monkeypatch.setattr(partition, "MOST_STATES", 1)
    found = log_z(rbm, data, data, Annealing(chains=2, steps=1))
    heaviest = -rbm.free_energy(rbm.decode(torch.eye(9)[:1]).round()).item()
    assert min(found["log_z"], found["log_z_reverse"]) >= heaviest


@torch.no_grad()
def test_a_modes_mass_is_the_enumerated_variational_bound():
    rbm, drive = tiny_rbm(), torch.randn(5, 4).double()
    states, log_p = enumerated(rbm)
    log_q = drive @ states.T - torch.nn.functional.softplus(drive).sum(dim=1, keepdim=True)
    entropy = -(log_q.exp() * log_q).sum(dim=1)
    torch.testing.assert_close(log_mass(rbm, drive), entropy - rbm.free_energy(drive.sigmoid()))
    assert (log_mass(rbm, drive) < log_p.logsumexp(dim=0)).all()


def test_the_default_schedule_is_the_published_one():
    steps = torch.tensor(schedule(14_500)).diff()
    expected = torch.tensor([1e-3] * 500 + [1e-4] * 4000 + [1e-5] * 10_000).double()
    torch.testing.assert_close(steps, expected, rtol=1e-6, atol=0)


@pytest.mark.parametrize("scale", [0.001, 1, 300])
def test_the_quick_sum_of_softplus_is_torchs(scale):
    x = scale * torch.randn(7, 2000)
    exact = torch.nn.functional.softplus(x.double()).sum(dim=1)
    torch.testing.assert_close(softplus_sum(x).double(), exact, rtol=3e-7, atol=0)


def test_pseudo_likelihood_is_the_sum_of_the_enumerated_conditionals():
    rbm, numbers = tiny_rbm(), torch.arange(16)
    p = joint_distribution(rbm).sum(dim=1)
    expected = sum((p / (p + p[numbers ^ bit])).log() for bit in (1, 2, 4, 8))
    torch.testing.assert_close(pseudo_likelihood(rbm, binary_states(4)), expected)


def test_pseudo_likelihood_counts_all_units_though_it_tries_a_few():
    rbm = RBM(100, 3, init_std=1e-9)
    assert pseudo_likelihood(rbm, torch.ones(1, 100)).item() == pytest.approx(-100 * math.log(2))


def test_idle_units_and_the_free_energy_gap():
    rbm, train, val = tiny_rbm(4, 5), binary_states(4)[:9], binary_states(4)[9:]
    rbm.hidden_bias.detach().copy_(torch.tensor([-30, -30, 30, 0, 0]))
    signs, log_p = health(rbm, train, val), joint_distribution(rbm).sum(dim=1).log()
    assert (signs["units/dead"], signs["units/saturated"]) == pytest.approx((0.4, 0.2))
    assert signs["val/free_energy_gap"] == pytest.approx(
        (log_p[:9].mean() - log_p[9:].mean()).item()
    )


def test_evaluate_gives_the_enumerated_likelihood(command):
    run = dlzoo.fit(*FLU)
    assert "test/log_likelihood" in command("evaluate", f"run={run.path}")
    written = json.loads((run.path / "evaluation.json").read_text())
    test = dlzoo.data.flu(500, 500, 0.1, 0, 0.2).test.x
    p = joint_distribution(run.model.double()).sum(dim=1)[
        test.long() @ 2 ** torch.arange(5, -1, -1)
    ]
    assert written["test/log_likelihood"] == pytest.approx(p.log().mean().item(), abs=1e-4)
    assert (written["log_z_error"], written["binarisation"]) == (0, "none")


def test_evaluate_says_when_forward_and_reverse_ais_disagree(command, monkeypatch):
    run = dlzoo.fit(*FLU)
    exact = run.evaluate()["log_z"]
    monkeypatch.setattr(partition, "MOST_STATES", 1)
    assert "disagree" not in command("evaluate", f"run={run.path}", "steps=300")
    assert run.evaluate(steps=300)["log_z"] == pytest.approx(exact, abs=0.1)
    monkeypatch.setattr(partition, "reverse_ais_log_z", lambda *_: Estimate(exact + 3, 0))
    assert "AIS disagree by 3.0 nats" in command("evaluate", f"run={run.path}", "steps=1000")


@pytest.mark.parametrize("how", ["none", "threshold", "sampled"])
def test_binarisation_is_recorded_and_grey_data_gets_a_warning(command, how):
    run = dlzoo.fit("model=rbm", "model.hidden=3", "trainer.epochs=0", f"dataset.binarize={how}")
    output = command("evaluate", f"run={run.path}")
    assert ["binarisation", how] in map(str.split, output.splitlines())
    assert ("not true likelihoods" in output) == (how == "none")
