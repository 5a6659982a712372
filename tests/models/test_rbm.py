import itertools

import pytest
import torch
import torch.nn.functional as F
from helpers import binary_states, joint_distribution, tiny_rbm
from hypothesis import given
from hypothesis import strategies as st
from scipy.stats import binomtest, chisquare, kstest, multinomial, norm

from dlzoo.models.units import Binary, Gaussian, NoisyReLU, Softmax


@given(st.integers(1, 6), st.integers(1, 6), st.integers(0, 999))
def test_free_energy_and_conditionals_agree_with_the_enumerated_energy(visible, hidden, seed):
    torch.manual_seed(seed)
    rbm, v, h = tiny_rbm(visible, hidden), binary_states(visible), binary_states(hidden)
    p = joint_distribution(rbm)
    torch.testing.assert_close((-rbm.free_energy(v)).softmax(0), p.sum(1))
    torch.testing.assert_close(rbm.encode(v), p / p.sum(1, keepdim=True) @ h)
    torch.testing.assert_close(rbm.decode(h), (p / p.sum(0)).T @ v)


def test_gaussian_visible_units_are_a_mixture_of_unit_normals():
    rbm, v, h = tiny_rbm(visible_units="gaussian"), torch.randn(9, 4).double(), binary_states(3)
    means = rbm.decode(h)
    log_weights = h @ rbm.hidden_bias + means.square().sum(1) / 2
    expected = (log_weights - torch.cdist(v, means) ** 2 / 2).logsumexp(1)
    torch.testing.assert_close(-rbm.free_energy(v), expected)


def test_gaussian_hidden_units_are_integrated_out():
    rbm, v = tiny_rbm(hidden=1, hidden_units="gaussian"), binary_states(4)
    h = torch.linspace(-20, 20, 4001).double()
    minus_energy = (
        (v @ rbm.visible_bias)[:, None] + (v @ rbm.weight + rbm.hidden_bias) * h - h**2 / 2
    )
    torch.testing.assert_close(-rbm.free_energy(v), torch.trapezoid(minus_energy.exp(), h).log())


def test_replicated_softmax_is_one_softmax_unit_for_each_word():
    rbm, h = tiny_rbm(visible_units="softmax"), binary_states(3)
    words = F.one_hot(torch.tensor([2, 0, 2, 3, 2]), 4).double()
    each_word = words @ rbm.weight @ h.T + (words @ rbm.visible_bias)[:, None] + h @ rbm.hidden_bias
    expected = each_word.sum(0).logsumexp(0, keepdim=True)
    torch.testing.assert_close(-rbm.free_energy(words.sum(0, keepdim=True)), expected)


def test_word_counts_are_multinomial_with_each_rows_own_length():
    units, p = Softmax(), torch.tensor([0.2, 0.5, 0.3], dtype=torch.float64)
    sizes = torch.tensor([[3.0], [0.0], [7.0]]).repeat(5000, 1)
    counts = units.sample(p.log().expand(len(sizes), 3), sizes)
    assert torch.equal(counts.sum(1, keepdim=True), sizes.double())
    outcomes = [c for c in itertools.product(range(4), repeat=3) if sum(c) == 3]
    seen = [(counts[::3] == torch.tensor(c)).all(1).sum().item() for c in outcomes]
    assert chisquare(seen, multinomial.pmf(outcomes, 3, p.numpy()) * 5000).pvalue > 1e-3


def test_gaussian_units_add_unit_noise():
    assert kstest(Gaussian().sample(torch.full((5000, 2), 3.0)).flatten() - 3, "norm").pvalue > 1e-3


@pytest.mark.parametrize("scale", [1, 100])
def test_cross_entropy_equals_torchs(scale):
    drive, target = (torch.randn(5, 7) * scale).requires_grad_(), torch.rand(5, 7)
    ours = Binary().loss(drive, target)
    torchs = F.binary_cross_entropy_with_logits(drive, target, reduction="sum") / 5
    torch.testing.assert_close(ours, torchs)
    torch.testing.assert_close(torch.autograd.grad(ours, drive), torch.autograd.grad(torchs, drive))


@pytest.mark.parametrize("drive", [-1.0, 0.5, 3.0])
def test_a_noisy_relu_is_a_rectified_normal_of_variance_sigmoid(drive):
    draws = NoisyReLU().sample(torch.full((20_000, 1), drive)).flatten()
    normal = norm(drive, torch.tensor(drive).sigmoid().sqrt().item())
    assert binomtest(int((draws == 0).sum()), 20_000, normal.cdf(0)).pvalue > 1e-3
    assert kstest(draws[draws > 0], lambda x: 1 - normal.sf(x) / normal.sf(0)).pvalue > 1e-3
