"""Every sampler against the enumerated distribution, for every unit type that has one."""

import pytest
import torch
from helpers import enumerated, randomised
from scipy.stats import chisquare, kstest, norm

from dlzoo.models import RBM
from dlzoo.models.units import Gaussian
from dlzoo.samplers.gibbs import Gibbs
from dlzoo.samplers.metropolis import Metropolis, RandomWalk, Redraw
from dlzoo.samplers.tempering import Tempering

SAMPLERS = {
    "gibbs": Gibbs,
    "tempering": lambda rbm: Tempering(rbm, 4),
    "blockwise": lambda rbm: Metropolis(rbm.free_energy, Redraw(rbm.visible)),
    "componentwise": lambda rbm: Metropolis(
        rbm.free_energy, Redraw(rbm.visible), rbm.visible.group
    ),
    "asymmetric blockwise": lambda rbm: Metropolis(
        rbm.free_energy, Redraw(rbm.visible, rbm.visible_bias / 2)
    ),
    "asymmetric componentwise": lambda rbm: Metropolis(
        rbm.free_energy, Redraw(rbm.visible, rbm.visible_bias / 2), rbm.visible.group
    ),
}


@torch.no_grad()
def run(sampler, start, steps):
    sampler.init(start)
    for _ in range(steps):
        sampler.step()
    return sampler.visible


@pytest.mark.parametrize("name", SAMPLERS)
@pytest.mark.parametrize(
    ("visible", "hidden"),
    [
        ("binary", "binary"),
        ("categorical", "binary"),
        ("binary", "categorical"),
        ("softmax", "binary"),
        ("binary", "softmax"),
    ],
)
def test_chains_reach_the_enumerated_distribution(name, visible, hidden):
    rbm = randomised(
        RBM(6 if visible == "categorical" else 3, 3, visible, hidden, categories=3), 0.7
    )
    states, log_p = enumerated(rbm)
    draws = run(SAMPLERS[name](rbm), states[0].repeat(4000, 1), steps=40)
    counts = (draws[:, None] == states).all(dim=2).sum(dim=0)
    assert chisquare(counts, log_p.softmax(dim=0) * 4000).pvalue > 1e-4


@pytest.mark.parametrize("make", [Gibbs, SAMPLERS["tempering"], SAMPLERS["asymmetric blockwise"]])
def test_gaussian_visible_units_reach_their_mixture(make):
    rbm = randomised(RBM(1, 1, "gaussian"), 0.7).requires_grad_(False)
    a, w, b = rbm.visible_bias.item(), rbm.weight.item(), rbm.hidden_bias.item()
    on = torch.tensor(b + a * w + w * w / 2).sigmoid().item()
    draws = run(make(rbm), torch.zeros(5000, 1).double(), steps=150)[:, 0]
    assert (
        kstest(draws, lambda x: (1 - on) * norm.cdf(x - a) + on * norm.cdf(x - a - w)).pvalue > 1e-3
    )


@pytest.mark.parametrize("block", [None, 1])
@pytest.mark.parametrize("propose", [RandomWalk(), Redraw(Gaussian(), torch.tensor([0.5, -0.5]))])
def test_metropolis_samples_any_energy(propose, block):
    def energy(x):  # x₀ ~ N(0, 0.5²), and x₁ ~ N(x₀, 0.5²)
        return 2 * x[:, 0] ** 2 + 2 * (x[:, 1] - x[:, 0]) ** 2

    x = run(Metropolis(energy, propose, block), torch.ones(4000, 2), steps=200)
    assert kstest(torch.cat([x[:, 0], x[:, 1] - x[:, 0]]) * 2, "norm").pvalue > 1e-3


def test_tempering_crosses_between_modes_that_trap_gibbs():
    rbm = RBM(6, 6).requires_grad_(False)
    for parameter, value in zip(rbm.parameters(), (4, -12, -12), strict=True):
        parameter.fill_(value)  # all off and all on are equally likely
    start = torch.zeros(500, 6)
    assert run(Gibbs(rbm), start, 150).mean() < 0.01
    assert run(Tempering(rbm, 10), start, 150).mean() == pytest.approx(0.5, abs=0.09)


def test_the_rates_are_those_of_the_moves_since_they_were_last_asked():
    flat = RBM(3, 2).requires_grad_(False)
    flat.weight.zero_()
    run(tempering := Tempering(flat, 3), torch.zeros(9, 3), 4)
    assert tempering.rates() == {"swap_rate/1": 1, "swap_rate/2": 1}
    assert tempering.rates() == {}

    walk = Metropolis(lambda x: x[:, 0] ** 2 / 2, RandomWalk(stride=2))
    run(walk, torch.randn(5000, 1), 10)
    assert walk.rates()["acceptance_rate"] == pytest.approx(0.5, abs=0.01)  # 2/π·atan(2/stride)
