import pytest
import torch
import torch.nn.functional as F

from dlzoo.kernels.products import affine, linear


@pytest.mark.parametrize("transposed", [False, True])
@pytest.mark.parametrize("with_bias", [False, True])
@torch.no_grad()
def test_the_quick_float32_product_has_float32_accuracy(transposed, with_bias):
    x, weight = torch.randn(301, 301), torch.randn(301, 301)
    x, weight = (x.t(), weight.t()) if transposed else (x, weight)
    bias = torch.randn(301) if with_bias else None
    exact = x.double() @ weight.double() + (bias if with_bias else 0)
    torch.testing.assert_close(affine(x, weight, bias).double(), exact, rtol=0, atol=2e-4)


@pytest.mark.parametrize("transposed", [False, True])
def test_a_large_float32_layer_has_torchs_own_first_and_second_derivatives(transposed):
    weight = torch.randn(200, 300).t() if transposed else torch.randn(300, 200)
    leaves = [t.requires_grad_() for t in (torch.randn(5, 20, 200), weight, torch.randn(300))]

    def derivatives(function):
        first = torch.autograd.grad(function(*leaves).square().sum(), leaves, create_graph=True)
        return [*first, *torch.autograd.grad(first[0].square().mean(), leaves)]

    for found, expected in zip(derivatives(linear), derivatives(F.linear), strict=True):
        assert (found - expected).norm() < 1e-5 * expected.norm()
