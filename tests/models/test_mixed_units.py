"""An RBM with Gaussian, binary and Potts units side by side, against sums over all its states."""

import itertools

import numpy as np
import pytest
import torch
from helpers import binary_states, contrastive, randomised
from scipy.stats import chisquare
from torch.distributions import MultivariateNormal

from dlzoo.evaluation.partition import ais, exact_log_z
from dlzoo.kernels.choice import plain_versions
from dlzoo.models import RBM, covariance
from dlzoo.models.gaussian import best_covariance
from dlzoo.models.units import one_of_each
from dlzoo.rules import ContrastiveDivergence
from dlzoo.samplers.annealing import Base
from dlzoo.samplers.gaps import CAREFUL, Effort, Gaps, summed_out
from dlzoo.samplers.jumps import jumped

NAN, USUAL = float("nan"), torch.tensor([0, 0, 0, 0.5, 0.3, 0.3, 0.4])
ROWS = torch.tensor(
    [
        [0.5, NAN, -1.0, 1, 0, 1, 0],
        [NAN, 0.3, NAN, NAN, 1, 0, 0],
        [0.2, -0.4, 1.0, 0, NAN, NAN, NAN],
        [NAN] * 7,
    ]
).double()


@pytest.fixture(params=["correlated", "independent"])
def rbm(request, monkeypatch):
    monkeypatch.setattr(covariance, "MOST_CORRELATED", 100 * (request.param == "correlated"))
    rbm = randomised(RBM(7, 3, layout=[0, 0, 0, 2, 3], unit_per_column=True), std=0.6)
    rbm.covariance.start_at(torch.randn(50, 3) @ torch.randn(3, 3) / 2)
    return rbm


def oracle(rbm, x):
    """log p(known values) and the mean of all, as a mixture with one part for each hidden state."""
    h = binary_states(3)
    drive = h @ rbm.weight.T + rbm.visible_bias
    unscaled = rbm.covariance.values(torch.eye(7).double())[:3, :3]
    mean, cov = drive[:, :3] @ unscaled, unscaled.T @ unscaled
    on, states = drive[:, 3].sigmoid(), drive[:, 4:].softmax(dim=1)
    log_p = h @ rbm.hidden_bias + drive[:, :3].square().sum(dim=1) / 2
    log_p = (log_p + drive[:, 3].exp().log1p() + drive[:, 4:].logsumexp(dim=1)).log_softmax(dim=0)
    if (k := ~x[:3].isnan()).any():
        log_p = log_p + MultivariateNormal(mean[:, k], cov[k][:, k]).log_prob(x[:3][k])
        mean = mean + (x[:3][k] - mean[:, k]) @ cov[k][:, k].inverse() @ cov[k]
    log_p = log_p + (x[3] * on + (1 - x[3]) * (1 - on)).log().nan_to_num()
    log_p = log_p + (states @ x[4:]).log().nan_to_num()
    means = log_p.softmax(dim=0) @ torch.cat([mean, on[:, None], states], dim=1)
    return log_p.logsumexp(dim=0), means.where(x.isnan(), x)


@torch.no_grad()
def test_the_free_energy_and_log_z_give_the_density(rbm):
    x = torch.tensor([[0.5, 2, -1, 1, 0, 1, 0]]).double()
    found = rbm.covariance.log_det() - rbm.free_energy(rbm.covariance.states(x)) - exact_log_z(rbm)
    torch.testing.assert_close(found[0], oracle(rbm, x[0])[0])
    [run] = ais(rbm, Base.even(rbm), chains=200, steps=100)
    assert run.log_z().value == pytest.approx(exact_log_z(rbm), abs=4 * run.log_z().error)


@torch.no_grad()
def test_missing_values_are_summed_out_and_guessed(rbm):
    log_p, means = map(torch.stack, zip(*(oracle(rbm, x) for x in ROWS), strict=True))
    masses, guesses = summed_out(rbm, ROWS, USUAL, Effort(2000, 10))
    torch.testing.assert_close(masses - exact_log_z(rbm), log_p, rtol=0, atol=0.02)
    torch.testing.assert_close(guesses, means, rtol=0, atol=0.05)
    drawn = rbm.covariance.values(Gaps(rbm, ROWS.repeat(4000, 1), USUAL).drawn()).view(-1, 4, 7)
    assert ((drawn.mean(dim=0) - means).abs() < 0.1 * drawn.std(dim=0) + 1e-9).all()


@torch.no_grad()
def test_a_rows_guess_does_not_depend_on_the_other_rows_or_the_seed(rbm):
    together, alone = (summed_out(rbm, x, USUAL, CAREFUL) for x in (ROWS, ROWS[2:3]))
    torch.testing.assert_close([each[2:3] for each in together], list(alone))


def test_the_gradient_of_the_variances_is_autograds(rbm):
    x = torch.cat([torch.randn(5, 3), torch.ones(5, 1), torch.eye(3)[[0, 1, 2, 0, 1]]], 1).double()
    loss = rbm.free_energy(rbm.covariance.states(x)).mean() - rbm.covariance.log_det()
    expected = torch.autograd.grad(loss, parameters := list(rbm.covariance.parameters()))
    ContrastiveDivergence(rbm, contrastive(), torch.float64)(x, None)
    torch.testing.assert_close([p.grad for p in parameters], list(expected))


@torch.no_grad()
def test_jumps_keep_the_distribution_of_a_discrete_layer():
    rbm = randomised(RBM(8, 30, layout=[2, 3, 4], unit_per_column=True), std=0.3)
    parts = torch.tensor([[0.0], [1.0]]), torch.eye(3), torch.eye(4)
    states = torch.stack([torch.cat(each) for each in itertools.product(*parts)]).double()
    log_p = -rbm.free_energy(states)
    assert exact_log_z(rbm) == pytest.approx(log_p.logsumexp(dim=0).item())
    v = start = states[torch.multinomial(log_p.softmax(dim=0), 20_000, True)]
    for _ in range(3):
        v = jumped(rbm, v, states[:2])
    counts = (v[:, None] == states).all(dim=2).sum(dim=0)
    assert (v != start).any(dim=1).float().mean() > 0.5
    assert chisquare(counts, log_p.softmax(dim=0) * len(v)).pvalue > 1e-3


@pytest.mark.parametrize("states", [1, 3, 21])
def test_the_fast_potts_draw_is_the_plain_one(states):
    drive, uniform = 300 + 5 * torch.randn(200, 6, states).double(), torch.rand(200, 6).double()
    fast = one_of_each(drive, uniform)
    with plain_versions():
        assert torch.equal(fast, one_of_each(drive, uniform))


def test_the_first_covariance_is_found_through_gaps():
    true = torch.tensor([[1, 0.9, 0], [0.9, 1, 0], [0, 0, 1]]).double()
    x = MultivariateNormal(torch.zeros(3).double(), true).sample((3000,))
    found = best_covariance(x.masked_fill(torch.rand_like(x) < 0.2, NAN))
    np.testing.assert_allclose(found, true, atol=0.07)
