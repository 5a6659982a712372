import pytest
import torch
from helpers import assert_distributed_as, binary_states
from scipy.stats import binomtest, kstest

from dlzoo.kernels.draws import bernoulli, keep_mask, uniform_like
from dlzoo.runtime.random import seeded


def test_quick_draws_are_uniform_and_never_0_or_1():
    draws = uniform_like(torch.empty(1_000_003))
    assert kstest(draws, "uniform").pvalue > 1e-3
    assert 0 < draws.min() < draws.max() < 1


@pytest.mark.parametrize("dtype", [torch.float32, torch.bfloat16])
def test_neighbouring_draws_are_independent_with_their_own_probabilities(dtype):
    # Six columns, so that draws from one 64-bit word fall both within and across rows.
    p = torch.tensor([0.1, 0.5, 0.9, 0.3, 0.7, 0.25], dtype=dtype)
    exact = torch.where(binary_states(6).bool(), p.double(), 1 - p.double()).prod(dim=1)
    assert_distributed_as(bernoulli(p.expand(200_000, 6)), exact)


def test_successive_calls_are_independent():
    p = torch.full((20_000,), 0.5)
    calls = torch.stack([bernoulli(p) for _ in range(4)], dim=1)
    assert_distributed_as(calls, torch.full((16,), 1 / 16, dtype=torch.float64))


@pytest.mark.parametrize("p", [0, 2**-12, 1])
def test_extreme_probabilities(p):
    ones = int(bernoulli(torch.full((2_000_000,), p, dtype=torch.bfloat16)).float().sum())
    assert binomtest(ones, 2_000_000, p).pvalue > 1e-3


def test_a_mask_drops_the_share_asked_for():
    assert binomtest(int(keep_mask(torch.empty(100_000), 0.2).sum()), 100_000, 0.8).pvalue > 1e-3


def test_a_seeded_block_depends_on_its_keys_alone_and_leaves_no_trace():
    def draw(*keys):
        with seeded(*keys):
            return uniform_like(torch.empty(20_000))

    before = torch.get_rng_state()
    first = draw(0, "a")
    assert torch.equal(torch.get_rng_state(), before)
    torch.manual_seed(5)
    assert torch.equal(draw(0, "a"), first)
    assert not torch.equal(draw(0, "b"), first)


def test_fine_draws_fall_between_the_steps():
    firsts = torch.stack([uniform_like(torch.empty(9000), fine=True)[0] for _ in range(500)])
    assert kstest((firsts.double() * 2**16).frac(), "uniform").pvalue > 1e-3
