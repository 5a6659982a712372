import pytest
import torch
import torch.nn.functional as F
from helpers import binary_states, contrastive, randomised

from dlzoo.models import BeliefNet
from dlzoo.rules.up_down import UpDown
from dlzoo.samplers import generate


@pytest.fixture
def net():
    return randomised(BeliefNet(3, 2, [3, 2, 3]))


def log_bernoulli(states, drive):
    """(drives, states)"""
    return F.logsigmoid(drive) @ states.T + F.logsigmoid(-drive) @ (1 - states).T


@torch.no_grad()
def log_joint(net):
    """Unnormalised log p(label, h², h¹, x), from the energy and the generative weights alone."""
    three, two, top = binary_states(3), binary_states(2), net.top
    v = torch.cat([two.repeat(2, 1), torch.eye(2).repeat_interleave(4, dim=0)], dim=1)
    at_top = v @ top.weight @ three.T + (v @ top.visible_bias)[:, None] + three @ top.hidden_bias
    (w0, w1), (a0, a1) = net.generative_weights, (layer.visible_bias for layer in net)
    h1, x = log_bernoulli(three, two @ w1.T + a1), log_bernoulli(three, three @ w0.T + a0)
    return at_top.logsumexp(dim=1).view(2, 4, 1, 1) + h1[:, :, None] + x


def test_label_scores_are_the_top_rbms_log_probabilities(net):
    expected = log_joint(net).logsumexp(dim=(2, 3)).T
    torch.testing.assert_close(net.label_scores(binary_states(2)), expected)


@torch.no_grad()
def test_the_bound_is_the_enumerated_one_and_below_log_p(net):
    three, (lower, upper) = binary_states(3), net
    log_p = log_joint(net).logsumexp(dim=0)[..., 5]  # (h², h¹) for one x
    log_q = log_bernoulli(binary_states(2), upper.hidden_drive(three)).T
    log_q = log_q + log_bernoulli(three, lower.hidden_drive(three[5:6]))
    draws = net.variational_bound(three[5].repeat(50_000, 1))
    expected = (log_q.exp() * (log_p - log_q)).sum()
    assert abs(draws.mean() - expected) < 4 * draws.std() / 50_000**0.5
    assert expected < log_p.logsumexp(dim=(0, 1))


@torch.no_grad()
def test_dreams_of_a_class_have_its_enumerated_mean(net):
    start, labels = torch.zeros(20_000, 3).double(), torch.ones(20_000).long()
    [x] = generate.of_belief_net(net, start, [40], None, labels)
    expected = log_joint(net)[1].logsumexp(dim=(0, 1)).softmax(dim=0) @ binary_states(3)
    torch.testing.assert_close(x.mean(dim=0), expected, rtol=0, atol=4 * 0.5 / 20_000**0.5)


@pytest.mark.parametrize("weight", [0, 2.5])
def test_the_update_is_autograds_of_the_wake_the_top_and_the_sleep_terms(net, weight):
    rule, seen = UpDown(net, contrastive(gibbs_steps=3, discriminative=weight), torch.float64), {}
    for name in ("wake", "sleep"):
        real = getattr(net, name)
        setattr(net, name, lambda x, name=name, real=real: seen.setdefault(name, real(x)))
    x, y = torch.rand(7, 3).double(), torch.randint(2, (7,))
    rule(x, y)
    assert seen["sleep"][-1].equal(rule.negative_phase.sampler.visible[:, :2])

    cost = net.top.free_energy(net.with_labels(seen["wake"][-1], y)).sum()
    cost = cost - net.top.free_energy(rule.negative_phase.sampler.visible).sum()
    cost = cost + weight * F.cross_entropy(net.label_scores(seen["wake"][-1]), y, reduction="sum")
    for depth, layer in enumerate(net):
        (below, above), (dreamt_below, dreamt_above) = (seen[n][depth : depth + 2] for n in seen)
        down = above @ net.generative_weights[depth].T + layer.visible_bias
        up = dreamt_below @ layer.weight + layer.hidden_bias
        cost = cost + F.binary_cross_entropy_with_logits(down, below, reduction="sum")
        cost = cost + F.binary_cross_entropy_with_logits(up, dreamt_above, reduction="sum")
    expected = torch.autograd.grad(cost / 7, net.parameters())
    torch.testing.assert_close(tuple(p.grad for p in net.parameters()), expected)
