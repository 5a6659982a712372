import pytest
import torch
from helpers import binary_states, joint_distribution, randomised, tiny_rbm

from dlzoo.models import RBM
from dlzoo.rules.contrastive import ContrastiveDivergence, set_gradient

UNITS = ["binary", "gaussian", "softmax"]


def gradients(rbm):
    return tuple(parameter.grad for parameter in rbm.parameters())


def free_energy_gradient(rbm, v, v_model):
    difference = rbm.free_energy(v).mean() - rbm.free_energy(v_model).mean()
    return torch.autograd.grad(difference, list(rbm.parameters()))


@pytest.mark.parametrize("visible", UNITS)
@pytest.mark.parametrize("hidden", UNITS)
@pytest.mark.parametrize(("steps", "persistent"), [(1, False), (3, False), (1, True)])
def test_the_update_is_autograds_of_the_free_energy_difference(visible, hidden, steps, persistent):
    rbm = randomised(RBM(4, 3, visible, hidden), std=0.3)
    rule = ContrastiveDivergence(rbm, steps, persistent, torch.float64)
    for count in (8, 5):  # persistent chains then outnumber the batch
        v = torch.randint(2, (count, 4)).double()
        assert not rule(v, None).requires_grad
        expected = free_energy_gradient(rbm, v, rule.sampler.chains["visible"][:count])
        torch.testing.assert_close(gradients(rbm), expected)


def test_with_exact_expectations_it_is_the_enumerated_likelihood_gradient():
    rbm, states, data = tiny_rbm(), binary_states(4), [3, 3, 9, 14, 6]
    p = joint_distribution(rbm).sum(dim=1)
    expected = torch.autograd.grad(-p[data].log().mean(), list(rbm.parameters()))

    # The update is linear in the model's statistics, so weighting chains in each state is exact.
    total = [0, 0, 0]
    with torch.no_grad():
        for chain, weight in zip(states[:, None].expand(-1, len(data), -1), p, strict=True):
            set_gradient(rbm, states[data], rbm.encode(states[data]), chain, rbm.encode(chain))
            total = [t + weight * g for t, g in zip(total, gradients(rbm), strict=True)]
    torch.testing.assert_close(tuple(total), expected)


@pytest.mark.parametrize(("steps", "persistent", "moves"), [(2, False, 2), (1, True, 3)])
def test_chains_restart_at_the_data_unless_they_persist(steps, persistent, moves):
    rbm, states = randomised(RBM(4, 3), std=3), binary_states(4)
    p = joint_distribution(rbm).detach()
    transition = (p / p.sum(1, keepdim=True)) @ (p / p.sum(0)).T
    start = transition.diag().logit().abs().argmin()  # a state that chains leave slowly
    rule = ContrastiveDivergence(rbm, steps, persistent, torch.float64)
    for _ in range(3):
        rule(states[start].expand(100_000, 4), None)
    expected = transition.matrix_power(moves)[start] @ states
    # Four standard errors at most.
    torch.testing.assert_close(
        rule.sampler.chains["visible"].mean(0), expected, rtol=0, atol=0.0064
    )


def test_cd1_samples_only_the_hidden_states_as_in_2006():
    rbm = tiny_rbm()
    rule = ContrastiveDivergence(rbm, 1, False, torch.float64)
    rule(torch.rand(20, 4).double(), None)
    distances = torch.cdist(rule.sampler.chains["visible"], rbm.decode(binary_states(3)))
    assert distances.amin(dim=1).max() < 1e-7


def test_bfloat16_follows_the_float32_weights_closely():
    rbm, v = RBM(60, 40), torch.rand(100, 60).round()
    rule = ContrastiveDivergence(rbm, 1, True, torch.bfloat16)
    rbm.weight.detach().normal_(0, 0.3)  # after the rule took its copy
    rule(v.bfloat16(), None)
    expected = free_energy_gradient(rbm, v, rule.sampler.chains["visible"].float())
    for ours, exact in zip(gradients(rbm), expected, strict=True):
        assert (ours - exact).norm() < 0.01 * exact.norm()
