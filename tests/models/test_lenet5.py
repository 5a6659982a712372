import pytest
import torch
import torch.nn.functional as F
from helpers import randomised

from dlzoo.models import LeNet5
from dlzoo.models.lenet5 import C3_TABLE, RBF, Subsampling, TableConvolution, squash

PAPER = {  # output size, trainable parameters, connections
    "c1": ((6, 28, 28), 156, 122_304),
    "s2": ((6, 14, 14), 12, 5_880),
    "c3": ((16, 10, 10), 1_516, 151_600),
    "s4": ((16, 5, 5), 32, 2_000),
    "c5": ((120,), 48_120, 48_120),
    "f6": ((84,), 10_164, 10_164),
    "rbf": ((10,), 0, 840),
}


@pytest.mark.parametrize("name", PAPER)
def test_each_layer_has_the_papers_size_parameters_and_connections(name):
    model, seen = LeNet5((1, 28, 28), 10), {}
    layer = getattr(model, name)
    layer.register_forward_hook(lambda _, inputs, output: seen.update(x=inputs[0], y=output))
    model(torch.rand(1, 1, 28, 28))
    x, y = seen["x"].detach(), seen["y"]

    # A connection is an input on which an output depends, or a bias.
    links = torch.autograd.functional.jacobian(layer, x, vectorize=True).count_nonzero().item()
    biases = y.numel() * hasattr(layer, "bias")
    assert (y.shape[1:], sum(p.numel() for p in layer.parameters()), links + biases) == PAPER[name]


def test_the_totals_are_the_papers():
    assert sum(p.numel() for p in LeNet5((1, 28, 28), 10).parameters()) == 60_000
    assert sum(connections for _, _, connections in PAPER.values()) == 340_908


def test_c3_equals_sixteen_convolutions_of_the_tables_maps():
    c3, x = randomised(TableConvolution(C3_TABLE, 5)), torch.randn(2, 6, 14, 14).double()
    kernels = c3.weight.split([len(sources) for sources in C3_TABLE])
    maps = [
        F.conv2d(x[:, s], k[None], b[None])
        for s, k, b in zip(C3_TABLE, kernels, c3.bias, strict=True)
    ]
    torch.testing.assert_close(c3(x), torch.cat(maps, dim=1))


def test_subsampling_sums_each_block_then_scales_it():
    layer, x = randomised(Subsampling(3, width=6)), torch.randn(2, 3, 4, 6).double()
    sums = x[..., ::2, ::2] + x[..., 1::2, ::2] + x[..., ::2, 1::2] + x[..., 1::2, 1::2]
    torch.testing.assert_close(
        layer(x), sums * layer.gain[:, None, None] + layer.bias[:, None, None]
    )


def test_the_squashing_function_passes_through_plus_and_minus_one():
    assert squash(torch.tensor([-1.0, 1.0, 50])).tolist() == pytest.approx(
        [-1, 1, 1.7159], abs=1e-4
    )


def test_the_input_is_32_square_with_the_papers_background_and_ink():
    model, seen = LeNet5((1, 28, 28), 10), []
    model.c1.register_forward_pre_hook(lambda _, inputs: seen.extend(inputs))
    model(torch.ones(1, 1, 28, 28))
    torch.testing.assert_close(
        seen[0], F.pad(torch.full((1, 1, 28, 28), 1.175), [2] * 4, value=-0.1)
    )


def test_the_centre_of_class_7_looks_like_a_7():
    rows = [
        "".join(".#"[pixel > 0] for pixel in row) for row in RBF(10).centres[7].view(12, 7).tolist()
    ]
    assert rows[:5] == ["#######", ".....##", ".....##", "....##.", "...##.."]
    assert RBF(10).centres.unique().tolist() == [-1, 1]


def test_the_loss_is_equation_9():
    model, labels = LeNet5((1, 28, 28), 10, rubbish=2.0), torch.tensor([3, 8])
    states = model.rbf.centres[labels] + 0.15 * torch.randn(2, 84)
    y = torch.cdist(states, model.rbf.centres) ** 2
    expected = y[[0, 1], labels] + torch.log(torch.tensor(-2.0).exp() + (-y).exp().sum(1))
    torch.testing.assert_close(model.loss(-model.rbf(states), labels), expected.mean())


@pytest.mark.parametrize(
    ("shape", "classes"), [((1, 8, 8), 2), ((3, 32, 32), 100), ((3, 25, 70), 11)]
)
def test_other_images_and_class_counts_get_distinct_centres(shape, classes):
    model = LeNet5(shape, classes)
    assert model(torch.rand(2, *shape)).shape == (2, classes)
    assert len(model.rbf.centres.unique(dim=0)) == classes
