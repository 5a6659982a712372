import pytest
import torch
from helpers import (
    assert_distributed_as,
    binary_states,
    contrastive,
    joint_distribution,
    randomised,
    tiny_rbm,
    training_of,
)

from dlzoo.models import RBM
from dlzoo.rules.contrastive import ContrastiveDivergence, gradient
from dlzoo.runs import migrations

UNITS = ["binary", "gaussian", "softmax", "noisy_relu", "categorical"]


def gradients(rbm):
    return tuple(parameter.grad for parameter in rbm.parameters())


def free_energy_gradient(rbm, v, v_model):
    difference = rbm.free_energy(v).mean() - rbm.free_energy(v_model).mean()
    return torch.autograd.grad(difference, list(rbm.parameters()))


@pytest.mark.parametrize("visible", UNITS)
@pytest.mark.parametrize("hidden", UNITS)
@pytest.mark.parametrize(("steps", "persistent"), [(1, False), (3, False), (1, True)])
def test_the_update_is_autograds_of_the_free_energy_difference(visible, hidden, steps, persistent):
    rbm = randomised(RBM(4, 6, visible, hidden), std=0.3)
    rule = ContrastiveDivergence(
        rbm, contrastive(gibbs_steps=steps, persistent=persistent), torch.float64
    )
    for count in (8, 5):  # persistent chains then outnumber the batch
        v = torch.randint(2, (count, 4)).double()
        assert not rule(v, None).requires_grad
        expected = free_energy_gradient(
            rbm, v, rule.negative_phase.sampler.chains["visible"][:count]
        )
        torch.testing.assert_close(gradients(rbm), expected)


def test_with_exact_expectations_it_is_the_enumerated_likelihood_gradient():
    rbm, states, data = tiny_rbm(), binary_states(4), [3, 3, 9, 14, 6]
    p = joint_distribution(rbm).sum(dim=1)
    expected = torch.autograd.grad(-p[data].log().mean(), list(rbm.parameters()))

    # The update is linear in the model's statistics, so weighting chains in each state is exact.
    total = [0, 0, 0]
    with torch.no_grad():
        for chain, weight in zip(states[:, None].expand(-1, len(data), -1), p, strict=True):
            found = gradient(rbm, states[data], rbm.encode(states[data]), chain, rbm.encode(chain))
            total = [t + weight * g for t, g in zip(total, found, strict=True)]
    torch.testing.assert_close(tuple(total), expected)


@pytest.mark.parametrize(("steps", "persistent", "moves"), [(2, False, 2), (1, True, 3)])
def test_chains_restart_at_the_data_unless_they_persist(steps, persistent, moves):
    rbm, states = randomised(RBM(4, 3), std=3), binary_states(4)
    p = joint_distribution(rbm).detach()
    transition = (p / p.sum(1, keepdim=True)) @ (p / p.sum(0)).T
    start = transition.diag().logit().abs().argmin()  # a state that chains leave slowly
    rule = ContrastiveDivergence(
        rbm, contrastive(gibbs_steps=steps, persistent=persistent), torch.float64
    )
    for _ in range(3):
        rule(states[start].expand(100_000, 4), None)
    expected = transition.matrix_power(moves)[start] @ states
    # Four standard errors at most.
    torch.testing.assert_close(
        rule.negative_phase.sampler.chains["visible"].mean(0), expected, rtol=0, atol=0.0064
    )


def test_cd1_samples_only_the_hidden_states_as_in_2006():
    rbm = tiny_rbm()
    rule = ContrastiveDivergence(rbm, contrastive(gibbs_steps=1, persistent=False), torch.float64)
    rule(torch.rand(20, 4).double(), None)
    distances = torch.cdist(
        rule.negative_phase.sampler.chains["visible"], rbm.decode(binary_states(3))
    )
    assert distances.amin(dim=1).max() < 1e-7


def test_bfloat16_follows_the_float32_weights_closely():
    rbm, v = RBM(60, 40), torch.rand(100, 60).round()
    rule = ContrastiveDivergence(rbm, contrastive(gibbs_steps=1, persistent=True), torch.bfloat16)
    rbm.weight.detach().normal_(0, 0.3)  # after the rule took its copy
    rule(v.bfloat16(), None)
    expected = free_energy_gradient(rbm, v, rule.negative_phase.sampler.chains["visible"].float())
    for ours, exact in zip(gradients(rbm), expected, strict=True):
        assert (ours - exact).norm() < 0.01 * exact.norm()


@pytest.mark.parametrize("sampler", ["tempering", "metropolis"])
def test_any_sampler_drives_the_negative_phase(sampler):
    rbm, v = tiny_rbm(), torch.zeros(20_000, 4).double()
    rule = ContrastiveDivergence(rbm, contrastive(sampler=sampler, gibbs_steps=25), torch.float64)
    rule(v, None)
    assert_distributed_as(rule.negative_phase.sampler.visible, joint_distribution(rbm).sum(dim=1))
    torch.testing.assert_close(
        gradients(rbm), free_energy_gradient(rbm, v, rule.negative_phase.sampler.visible)
    )


def test_a_centred_update_is_a_step_in_the_centred_energys_own_parameters():
    rbm, v = tiny_rbm(), torch.rand(9, 4).round().double()
    rule = ContrastiveDivergence(rbm, contrastive(centred=True, gibbs_steps=2), torch.float64)
    W, a, b = (p.detach().clone() for p in rbm.parameters())
    mu, lam = v.mean(dim=0), rbm.encode(v).mean(dim=0).detach()
    rule(v, None)
    torch.optim.Adam(rbm.parameters(), lr=0.1).step()
    rule.end_step()

    def free_energy(v):
        hidden = torch.nn.functional.softplus(b + (v - mu) @ W).sum(dim=1)
        return (-v @ a + (v - mu) @ W @ lam - hidden).mean()

    W, a, b = centred = [p.requires_grad_() for p in (W, a + W @ lam, b + mu @ W)]
    (free_energy(v) - free_energy(rule.negative_phase.sampler.visible)).backward()
    torch.optim.Adam(centred, lr=0.1).step()
    torch.testing.assert_close(tuple(rbm.parameters()), (W, a - W @ lam, b - mu @ W))


def test_a_sparsity_target_adds_its_shortfall_to_the_gradient_of_each_hidden_drive():
    rbm, v = tiny_rbm(), torch.rand(9, 4).round().double()
    rule = ContrastiveDivergence(rbm, contrastive(sparsity=0.1, sparsity_cost=3.0), torch.float64)
    rule(v, None)
    excess = 3 * (rbm.encode(v).mean(dim=0) - 0.1)
    W, a, b = free_energy_gradient(rbm, v, rule.negative_phase.sampler.visible)
    torch.testing.assert_close(gradients(rbm), (W + v.mean(dim=0).outer(excess), a, b + excess))


def test_a_checkpoint_that_holds_the_chains_hidden_means_carries_on():
    training = training_of("model=rbm model.hidden=3 trainer.persistent=true")
    rbm, v, state = training.model, torch.rand(5, 64).round(), training.state_dict()
    state["rule"] = {"visible": v, "hidden_mean": rbm.encode(v).detach()}
    training.load_state_dict(migrations.checkpoint_for(training, state))
    torch.testing.assert_close(
        training.stages[0].rule.state_dict(), {"visible": v, "hidden_drive": rbm.hidden_drive(v)}
    )
