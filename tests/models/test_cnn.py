import pytest
import torch
import torch.nn.functional as F
from helpers import randomised, training_of
from hypothesis import given
from hypothesis import strategies as st

from dlzoo import DlzooError
from dlzoo.config.compose import compose
from dlzoo.data.specs.spec import Spec
from dlzoo.models import CNN, MLP
from dlzoo.runs.building import build_model


@pytest.mark.parametrize(("pooling", "pool"), [("max", F.max_pool2d), ("average", F.avg_pool2d)])
def test_a_block_convolves_pools_and_rectifies(pooling, pool):
    model = randomised(CNN((3, 8, 8), 2, [4], kernels=3, pooling=pooling, batch_norm=False))
    x, conv = torch.randn(2, 3, 8, 8).double(), model.features[0]
    expected = pool(F.conv2d(x, conv.weight, conv.bias, padding=1), 2).relu()
    torch.testing.assert_close(model.features(x), expected)


@given(st.integers(1, 20), st.integers(1, 20), st.lists(st.integers(1, 3), min_size=1, max_size=4))
def test_any_image_fits_any_pools(height, width, pools):
    model = CNN((3, height, width), 5, [2] * len(pools), kernels=3, pools=pools).eval()
    assert model(torch.rand(2, 3, height, width)).shape == (2, 5)


def test_lists_of_the_wrong_length_are_refused():
    with pytest.raises(DlzooError, match="Give one size, or 2"):
        training_of("model=cnn model.channels=[4,4] model.kernels=[3,3,3]")


def test_batch_norm_of_a_single_value_is_refused():
    with pytest.raises(DlzooError, match="Batch norm on 1x1 maps"):
        training_of("model=cnn model.channels=[4,4,4] trainer.batch_size=1")


@pytest.mark.parametrize("settings", ["model=cnn", "experiment=cnn_mnist_best"])
def test_the_cnns_are_of_lenets_size(settings):
    model = build_model(compose([settings]), Spec((1, 28, 28), "binary", classes=list(range(10))))
    assert sum(p.numel() for p in model.parameters()) <= 62_000


@pytest.mark.parametrize("activation", ["sigmoid", "tanh", "relu"])
def test_an_mlp_applies_its_activation_to_hidden_layers_only(activation):
    model, x = MLP(4, 2, [3, 3], activation), torch.randn(5, 4)
    f, (first, second) = getattr(torch, activation), model.layers
    torch.testing.assert_close(model(x), model.output(f(second(f(first(x))))))
