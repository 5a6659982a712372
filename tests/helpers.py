"""Oracles and small set-ups that many tests share."""

import functools
import itertools

import torch
from scipy.stats import chisquare

from dlzoo.config.compose import compose
from dlzoo.models import RBM
from dlzoo.runs.building import prepare
from dlzoo.training.loop import Observer

TINY_DBN = [
    "device=cpu",
    "model.hidden=[32,24]",
    "trainer.pretrain.epochs=4",
    "trainer.finetune.epochs=12",
]


def binary_states(units):
    """(2^units, units), in the order of the numbers that they spell."""
    return torch.tensor(list(itertools.product([0, 1], repeat=units)), dtype=torch.float64)


def randomised(model, std=1.0):
    """In float64, with weights large enough to show a wrong sign."""
    for parameter in model.double().parameters():
        parameter.detach().normal_(0, std)
    return model


def tiny_rbm(visible=4, hidden=3, **units):
    return randomised(RBM(visible, hidden, **units))


def joint_distribution(rbm):
    """p(v, h) of a binary RBM, from its energy alone."""
    v, h = binary_states(len(rbm.visible_bias)), binary_states(len(rbm.hidden_bias))
    minus_energy = v @ rbm.weight @ h.T + (v @ rbm.visible_bias)[:, None] + h @ rbm.hidden_bias
    return minus_energy.flatten().softmax(0).view_as(minus_energy)


def assert_distributed_as(states, probabilities):
    """A chi-squared test of binary states against probabilities in `binary_states` order."""
    numbers = states.long() @ 2 ** torch.arange(states.shape[1] - 1, -1, -1)
    counts = numbers.bincount(minlength=len(probabilities))
    assert chisquare(counts, probabilities.detach() * len(states)).pvalue > 1e-3


def training_of(settings):
    return prepare(compose(["device=cpu", *settings.split()]))


def trained(settings, observer=None):
    """The finished `Training`, with no run folder."""
    training = training_of(settings)
    training.run(observer or Observer())
    return training


def assert_same_weights(model, other):
    torch.testing.assert_close(model.state_dict(), other.state_dict(), rtol=0, atol=0)


def enumerated(rbm):
    """The visible states of any discrete RBM, and their unnormalised log p from its energy alone.

    Word counts are those of two-word documents, each of which stands for all its orders.
    """

    def states(units, count):
        if units.group == 1:
            return binary_states(count)
        group, every = units.group or count, binary_states(count)
        return every[(every.unflatten(1, (-1, group)).sum(dim=2) == 1).all(dim=1)]

    v, h = states(rbm.visible, len(rbm.visible_bias)), states(rbm.hidden, len(rbm.hidden_bias))
    words, orders = 1, torch.ones(1)
    if rbm.visible.group is None:
        words, (v, orders) = 2, (v[:, None] + v).flatten(0, 1).unique(dim=0, return_counts=True)
    minus_energy = (
        v @ rbm.weight @ h.T + (v @ rbm.visible_bias)[:, None] + words * h @ rbm.hidden_bias
    )
    return v, minus_energy.logsumexp(dim=1).detach() + orders.log()


def contrastive(**changes):
    return _usual_contrastive().model_copy(update=changes)


@functools.cache
def _usual_contrastive():
    return compose(["model=rbm"]).trainer
