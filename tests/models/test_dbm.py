"""The deep Boltzmann machine against enumeration of all its states."""

import itertools
from pathlib import Path

import numpy as np
import pytest
import torch
from helpers import assert_distributed_as, binary_states, contrastive, randomised
from safetensors.torch import load_file

import dlzoo
from dlzoo.data.specs.spec import Spec
from dlzoo.errors import DlzooError
from dlzoo.evaluation import partition
from dlzoo.models import DBM
from dlzoo.rules import MeanField
from dlzoo.samplers.annealing import Base
from dlzoo.tasks import task_for

SIZES = [[4, 3, 2], [3, 2, 3, 2]]


def tiny(sizes, std=1.0):
    return randomised(DBM(sizes[0], sizes[1:]), std)


def minus_energy(weights, biases, layers):
    total = sum(s @ b for s, b in zip(layers, biases, strict=True))
    return total + sum(((layers[n] @ W) * layers[n + 1]).sum(1) for n, W in enumerate(weights))


def unnormalised(weights, biases):
    """log p(v) + log Z, for each visible state."""
    sizes = [len(b) for b in biases]
    layers = binary_states(sum(sizes)).split(sizes, dim=1)
    return minus_energy(weights, biases, layers).view(2 ** sizes[0], -1).logsumexp(dim=1)


def rule_for(dbm, **settings):
    settings = contrastive(
        persistent=True, mean_field_steps=40, gibbs_steps=40, upper_scale=1, **settings
    )
    return MeanField(dbm, settings, torch.float64)


@pytest.mark.parametrize(("sizes", "first"), list(itertools.product(SIZES, (0, 1))))
def test_either_view_has_the_machines_log_z_and_annealing_finds_it(sizes, first):
    dbm = tiny(sizes).requires_grad_(False)
    rbm, exact = dbm.as_rbm(first), unnormalised(dbm.weights, dbm.biases).logsumexp(0).item()
    assert partition.exact_log_z(rbm) == pytest.approx(exact, abs=1e-9)
    estimate = partition.ais(rbm, Base.even(rbm), chains=300, steps=100)[0].log_z()
    assert abs(estimate.value - exact) < 4 * estimate.error < 0.15


@pytest.mark.parametrize("sizes", SIZES)
@torch.no_grad()
def test_the_bound_rises_with_mean_field_and_never_passes_log_p(sizes):
    dbm, v = tiny(sizes, std=1.5), binary_states(sizes[0])
    exact = unnormalised(dbm.weights, dbm.biases)
    bounds = torch.stack([dbm.variational_bound(v, steps) for steps in (1, 2, 5, 50)] + [exact])
    assert (bounds.diff(dim=0) > -1e-9).all()
    for upper in dbm.weights[1:]:  # the posterior then factorises
        upper.zero_()
    torch.testing.assert_close(dbm.variational_bound(v), unnormalised(dbm.weights, dbm.biases))


@torch.no_grad()
def test_the_slack_is_the_gap_up_to_log_p():
    dbm, v = tiny(SIZES[0]), binary_states(4)
    task = task_for(dbm, Spec((4,), "binary"))
    gap = unnormalised(dbm.weights, dbm.biases) - task.unnormalised(v)
    estimate = task.slack(v.repeat(20, 1)).view(20, -1).mean(dim=0)
    torch.testing.assert_close(estimate, gap, atol=0.03, rtol=0)
    assert gap.max() > 0.06


@pytest.mark.parametrize("sizes", SIZES)
def test_the_rule_follows_the_bounds_gradient_and_its_chains_follow_the_machine(sizes):
    dbm = tiny(sizes, std=0.7)
    v = (torch.rand(40_000, sizes[0]) < 0.3).double()
    log_p = unnormalised(dbm.weights, dbm.biases)
    mu = [m.detach() for m in dbm.mean_field(v, 40)]
    cost = log_p.logsumexp(0) - minus_energy(dbm.weights, dbm.biases, mu).mean()
    exact = torch.autograd.grad(cost, list(dbm.parameters()))
    (rule := rule_for(dbm))(v, None)
    for parameter, expected in zip(dbm.parameters(), exact, strict=True):
        torch.testing.assert_close(parameter.grad, expected, atol=0.01, rtol=0)  # 4 standard errors
    drive = rule.negative_phase.sampler.chains["hidden_drive"][:, : sizes[0]]
    assert_distributed_as(drive.sigmoid().bernoulli(), log_p.softmax(0))


def test_a_centred_step_is_a_plain_step_of_the_centred_parameters():
    plain, v = tiny(SIZES[1]), torch.rand(50, 3).round().double()
    centred = tiny(SIZES[1])
    centred.load_state_dict(plain.state_dict())
    offsets = [m.mean(dim=0).detach() for m in plain.mean_field(v, 40)]
    for dbm in (plain, centred):
        torch.manual_seed(1)
        (rule := rule_for(dbm, centred=dbm is centred))(v, None)
    torch.optim.SGD(centred.parameters(), lr=1).step()
    rule.end_step()

    def uncentred(weights, biases):
        below = [0, *(m @ W for m, W in zip(offsets, weights, strict=False))]
        above = [*(W @ m for m, W in zip(offsets[1:], weights, strict=True)), 0]
        return [*weights, *(b - u - w for b, u, w in zip(biases, below, above, strict=True))]

    own = [torch.zeros_like(p, requires_grad=True) for p in plain.parameters()]
    moves = torch.autograd.grad(
        uncentred(own[:3], own[3:]), own, [p.grad for p in plain.parameters()]
    )
    expected = [
        p - m for p, m in zip(plain.parameters(), uncentred(moves[:3], moves[3:]), strict=True)
    ]
    torch.testing.assert_close(list(centred.parameters()), expected)


def test_pretraining_doubles_the_input_of_each_layer_that_has_two_neighbours():
    dbm, v, h = tiny(SIZES[0]), torch.rand(5, 4).double(), torch.rand(5, 2).double()
    (W0, W1), (a, b, c) = dbm.weights, dbm.biases
    first, second = (part.layer for part in dbm.pretrained_layers())
    middle = (first.hidden_drive(v) + second.visible_drive(h)) / 2
    torch.testing.assert_close(middle, v @ W0 + h @ W1.T + b)
    torch.testing.assert_close(first.visible_drive(middle), middle @ W0.T + a)
    torch.testing.assert_close(second.hidden_drive(middle), middle @ W1 + c)


def test_a_run_stores_scores_samples_and_fills_in():
    rng = np.random.default_rng(0)
    y = rng.integers(2, size=400)
    x = (y[:, None] ^ (rng.random((400, 6)) < 0.05)).astype(np.uint8)
    sizes = "model.hidden=[4,3] trainer.updates=300 trainer.finetune.updates=150 trainer.lr=0.05"
    run = dlzoo.fit("model=dbm", "device=cpu", *sizes.split(), data=(x, y))
    stored, scores = load_file(run.path / "model.safetensors"), run.evaluate(data=(x, y))
    weights, biases = (
        [stored[f"{k}.{n}"].double() for n in range(c)] for k, c in (("weights", 2), ("biases", 3))
    )
    assert scores["log_z"] == pytest.approx(
        unnormalised(weights, biases).logsumexp(0).item(), abs=1e-3
    )
    assert (
        -2.5 < scores["test/log_likelihood_bound"] < -1.4
    )  # the truth is -1.9; no structure, -4.2
    assert scores["test/error"] < 0.05
    filled = run.sample(200, steps=30, given=[[1, 1, 1, 1, np.nan, np.nan]])
    assert (filled[:, :4] == 1).all() and filled[:, 4:].mean() > 0.85
    assert run.fill(np.array([[1, 1, 1, 1, 1, np.nan]]))[0, 5] > 0.85


def test_one_hidden_layer_is_refused():
    with pytest.raises(DlzooError, match="two hidden layers or more"):
        DBM(4, [3])


@pytest.mark.parametrize("model", ["dbm model.hidden=[6,4]", "conv_rbm model.channels=3"])
def test_unlabelled_colour_images_give_pictures_codes_and_samples(model):
    x = np.random.default_rng(0).integers(256, size=(30, 3, 7, 7), dtype=np.uint8)
    run = dlzoo.fit(*f"model={model} device=cpu trainer.epochs=2".split(), data=x)
    assert (run.path / "figures/reconstructions.png").exists()
    assert run.decode(run.encode(x)).shape == x.shape
    assert run.sample(2, steps=3).shape == (2, 3, 7, 7)


@pytest.mark.parametrize("name", ["dbm", "conv_dbn"])
def test_they_export_to_onnx(command, name):
    pytest.importorskip("onnxruntime")
    run = Path(__file__).parents[1] / "fixtures/format_1" / name
    command("export", f"run={run}", "output=net.onnx")  # which checks the file's answers
    assert Path("net.onnx").exists()
