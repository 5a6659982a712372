"""Each kernel gives what the plain mathematics gives, and is what runs by default."""

from functools import partial
from unittest.mock import patch

import pytest
import torch
from helpers import EVERY_RULE, randomised, tiny_rbm, trained, write_tiny_text
from torch.utils._python_dispatch import TorchDispatchMode

from dlzoo.kernels import choice, products, stepping
from dlzoo.kernels.choice import plain_versions
from dlzoo.models.cells.gru import GRU
from dlzoo.models.cells.lstm import LSTM
from dlzoo.models.cells.peephole import PeepholeLSTM
from dlzoo.models.cells.rnn import RNN
from dlzoo.rules.contrastive import gradient
from dlzoo.tasks.next_step import token_nll


class Calls(TorchDispatchMode):
    def __init__(self):
        super().__init__()
        self.names = []

    def __torch_dispatch__(self, op, types, args=(), kwargs=None):
        self.names.append(op.overloadpacket.__name__)
        return op(*args, **(kwargs or {}))


def assert_equal_by_other_means(work):
    with Calls() as fast:
        found = work()
    with plain_versions(), Calls() as plain:
        expected = work()
    torch.testing.assert_close(found, expected)
    assert fast.names != plain.names


@pytest.mark.parametrize("steps", [1, 5])
@pytest.mark.parametrize("kind", [RNN, LSTM, PeepholeLSTM, GRU, partial(GRU, reset="before")])
def test_a_cells_kernel_equals_its_step(kind, steps):
    cell, x = randomised(kind(3, 4)), torch.randn(steps, 2, 3).double().requires_grad_()
    state = torch.randn(cell.state_parts, 2, 4).double().requires_grad_()

    def outputs_and_gradients():
        h, last = cell(x, state)
        cost = h.sin().sum() + last.cos().sum()
        return h, last, *torch.autograd.grad(cost, [x, state, *cell.parameters()])

    assert_equal_by_other_means(outputs_and_gradients)


def test_a_cell_with_a_step_of_its_own_never_gets_its_parents_kernel():
    class Leaky(RNN):
        def step(self, Wx, state, U):
            return (state + super().step(Wx, state, U)) / 2

    cell, x = Leaky(3, 4), torch.randn(1, 2, 3)
    torch.testing.assert_close(cell(x)[0], (x @ cell.input_weight.T).tanh() / 2)


@pytest.mark.parametrize("visible", ["binary", "softmax"])
def test_one_product_gives_the_datas_term_less_the_models(visible):
    rbm, states = tiny_rbm(visible_units=visible), [torch.rand(7, n).double() for n in (4, 3, 4, 3)]
    assert_equal_by_other_means(lambda: gradient(rbm, *states))


def test_the_cross_entropy_in_place():
    logits, tokens = torch.randn(3, 4, 6, requires_grad=True), torch.randint(6, (3, 4))
    assert_equal_by_other_means(
        lambda: (nll := token_nll(logits, tokens), torch.autograd.grad(nll.sum(), logits))
    )


@pytest.mark.parametrize("name", ["mlp", "cd-3", "gru", "lstm", "peephole", "autoencoder"])
def test_a_whole_run_by_the_plain_versions_ends_where_the_kernels_do(name):
    write_tiny_text()
    with plain_versions():
        plain = trained(EVERY_RULE[name]).model.state_dict()
    torch.testing.assert_close(
        trained(EVERY_RULE[name]).model.state_dict(), plain, rtol=0, atol=1e-3
    )


def test_training_goes_on_in_a_torch_without_the_private_functions():
    settings = "model=rbm model.hidden=700 trainer.epochs=1 precision=float32"
    usual = trained(settings).model.state_dict()
    assert choice.private("ops.mkldnn._no_such_kernel.default") is None
    with (
        patch.object(products, "_HAS_ONEDNN", False),
        patch.object(stepping, "_HAS_KERNELS", False),
        Calls() as calls,
    ):
        without = trained(settings).model.state_dict()
    assert "_linear_pointwise" not in calls.names
    torch.testing.assert_close(without, usual, rtol=0, atol=0.02)


@torch.no_grad()
def test_a_rounded_weight_is_rounded_again_once_it_has_changed():
    x, weight = torch.ones(2, 3).bfloat16(), torch.ones(4, 3)
    with products.reusing_weights():
        assert products.affine(x, weight[1:].t()).tolist() == [[3] * 3] * 2
        weight[2] = 2
        assert products.affine(x, weight[1:].t()).tolist() == [[3, 6, 3]] * 2


@pytest.mark.parametrize("data", ["dataset=digits", "dataset=xor", "trainer.schedule=linear"])
def test_the_perceptrons_shortcut_makes_the_optimizers_own_updates(data):
    settings = f"model=perceptron trainer.epochs=2 {data}"
    with plain_versions():
        plain = trained(settings)
    with Calls() as calls:
        quick = trained(settings)
    assert calls.names.count("_fused_sgd_") < quick.stages[0].steps
    torch.testing.assert_close(quick.model.state_dict(), plain.model.state_dict())
    assert [row["loss"] for row in quick.history] == [row["loss"] for row in plain.history]
