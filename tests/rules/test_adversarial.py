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
