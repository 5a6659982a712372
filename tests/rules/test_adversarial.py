import torch
import torch.nn.functional as F
from helpers import backprop
from torch import nn

from dlzoo.rules.adversarial import Adversarial


def test_a_linear_model_also_learns_each_example_moved_straight_towards_the_boundary():
    model, x, y = nn.Linear(3, 2), torch.randn(5, 3), torch.randint(2, (5,))
    backprop(model, Adversarial, adversarial=0.7)(x, y)
    moved = x + 0.7 * F.normalize(model.weight[1 - y] - model.weight[y]).detach()
    loss = F.cross_entropy(model(x), y) + F.cross_entropy(model(moved), y)
    expected = torch.autograd.grad(loss, model.parameters())
    torch.testing.assert_close((model.weight.grad, model.bias.grad), expected)


def test_without_clean_it_learns_only_the_moved_examples_however_sure_it_is():
    linear, x, y = nn.Linear(3, 2), torch.randn(5, 3), torch.zeros(5, dtype=torch.long)
    linear.bias.data = torch.tensor([50.0, 0.0])  # so that the gradient's squares underflow
    linear.weight.data[0] = 0
    backprop(linear, Adversarial, adversarial=0.7, clean=False)(x, y)
    moved = x + 0.7 * F.normalize(linear.weight[1:]).detach()
    expected = torch.autograd.grad(F.cross_entropy(linear(moved), y), linear.parameters())
    torch.testing.assert_close((linear.weight.grad, linear.bias.grad), expected, rtol=1e-3, atol=0)


def test_the_direction_is_found_without_dropout_and_learnt_with_it():
    model, modes = nn.Sequential(nn.Dropout(), nn.Linear(3, 2)), []
    model[0].register_forward_hook(lambda dropout, *_: modes.append(dropout.training))
    backprop(model, Adversarial, adversarial=1, clean=False)(
        torch.randn(5, 3), torch.ones(5).long()
    )
    assert modes == [False, True]
