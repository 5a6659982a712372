"""The convolutional RBM against a dense one with tied weights, and against enumeration."""

import itertools

import pytest
import torch
import torch.nn.functional as F
from helpers import assert_distributed_as, binary_states, contrastive, randomised

from dlzoo.errors import DlzooError
from dlzoo.kernels.choice import plain_versions
from dlzoo.models import RBM, ConvDBN, ConvRBM
from dlzoo.models.conv_rbm import downward
from dlzoo.models.max_pooled import MaxPooled
from dlzoo.rules import ConvolutionalCD


def dense(conv):
    """Its (visible, hidden) weights and its biases, written out one connection at a time."""
    (colours, height, width), (maps, rows, columns) = conv.shape, conv.hidden.shape
    side, W = conv.weight.shape[-1], torch.zeros(*conv.shape, rows, columns, maps).double()
    for y, x, i, j in itertools.product(range(rows), range(columns), range(side), range(side)):
        if y + i < height and x + j < width:
            W[:, y + i, x + j, y, x] = conv.weight[:, :, i, j].T
    a = conv.visible_bias.repeat_interleave(height * width)
    return W.view(colours * height * width, -1), a, conv.hidden_bias.repeat(rows * columns)


@pytest.mark.parametrize("units", ["binary", "gaussian"])
def test_without_pooling_it_is_a_dense_rbm_with_tied_weights(units):
    conv, rbm = randomised(ConvRBM((3, 5, 4), 2, 3, 1, units)), RBM(60, 12, units).double()
    rbm.load_state_dict(dict(zip(rbm.state_dict(), dense(conv), strict=True)))
    v = torch.rand(7, 60).double()
    torch.testing.assert_close(conv.free_energy(v), rbm.free_energy(v))
    torch.testing.assert_close(conv.reconstruct(v), rbm.reconstruct(v))


def test_a_margin_keeps_both_passes_those_of_one_matrix():
    conv = randomised(ConvRBM((1, 5, 6), 2, 3, 2))
    (W, a, b), v, h = dense(conv), torch.rand(3, 30).double(), torch.rand(3, 32).double()
    torch.testing.assert_close(conv.hidden_drive(v), v @ W + b)
    torch.testing.assert_close(conv.visible_drive(h), h @ W.T + a)


@pytest.mark.parametrize(("colours", "side", "size"), [(1, 5, 8), (3, 2, 5), (1, 12, 3), (2, 1, 4)])
def test_the_downward_kernel_is_the_transposed_convolution(colours, side, size):
    maps, weight = torch.randn(2, 4, size, size + 1), torch.randn(4, colours, side, side)
    torch.testing.assert_close(downward(maps, weight), F.conv_transpose2d(maps, weight))


def test_pooling_equals_enumeration():
    units, drive, every = MaxPooled((1, 2, 4), 2), torch.randn(1, 8).double(), binary_states(8)
    on_in_block = every.view(-1, 2, 2, 2).sum(dim=(1, 3))
    allowed = (on_in_block <= 1).all(dim=1)
    weights = (every @ drive[0]).exp() * allowed
    p = weights / weights.sum()
    torch.testing.assert_close(units.log_partition(drive)[0], weights.sum().log())
    torch.testing.assert_close(units.mean(drive)[0], p @ every)
    torch.testing.assert_close(units.pooled(drive).flatten(), p @ on_in_block)
    states = units.sample(drive.expand(30_000, -1))
    counts = (states.long() @ 2 ** torch.arange(7, -1, -1)).bincount(minlength=256)
    assert not counts[~allowed].any()
    torch.testing.assert_close(counts / 30_000, p.float(), atol=0.012, rtol=0)  # 4 standard errors


def test_long_chains_sample_the_model_and_give_the_likelihoods_gradient():
    conv, places = randomised(ConvRBM((1, 2, 3), 2, 2, 2), std=0.5), 4
    v = (torch.rand(20_000, 6) < 0.3).double()
    log_p = -conv.free_energy(binary_states(6))
    cost = conv.free_energy(v).mean() + log_p.logsumexp(0)
    exact = torch.autograd.grad(cost / places, list(conv.parameters()))
    (rule := ConvolutionalCD(conv, contrastive(gibbs_steps=12), torch.float64))(v, None)
    for parameter, expected in zip(conv.parameters(), exact, strict=True):
        torch.testing.assert_close(parameter.grad, expected, atol=0.008, rtol=0)
    with torch.no_grad():
        drawn, _ = rule.negative_phase(conv.hidden.mean(conv.hidden_drive(v)))
    assert_distributed_as(drawn, log_p.softmax(0))


def test_sparsity_moves_only_the_hidden_biases():
    conv, v, gradients = randomised(ConvRBM((1, 6, 6), 2, 3)), torch.rand(9, 36).double(), []
    for sparsity in (None, 0.001):
        torch.manual_seed(0)
        ConvolutionalCD(conv, contrastive(sparsity=sparsity), torch.float64)(v, None)
        gradients.append([p.grad for p in conv.parameters()])
    (*plain, db), (*sparse, sparse_db) = gradients
    torch.testing.assert_close(plain, sparse)
    assert (sparse_db > db).all()


def test_filters_that_do_not_fit_are_refused():
    with pytest.raises(DlzooError, match="5x5 does not fit a layer's input of 2x2"):
        ConvDBN((1, 8, 8), 10, [4, 4], 5)


def test_the_pooling_kernel_has_the_plain_versions_gradient():
    units, drive = MaxPooled((3, 6, 3), 3), torch.randn(2, 54).double().requires_grad_()
    fast, weights = units.pooled(drive), torch.randn(2, 3, 2, 1).double()
    with plain_versions():
        plain = units.pooled(drive)
    torch.testing.assert_close(fast, plain)
    torch.testing.assert_close(*(torch.autograd.grad(p, drive, weights) for p in (fast, plain)))
