import pytest
import torch

from dlzoo.runtime.products import affine


@pytest.mark.parametrize("transposed", [False, True])
@pytest.mark.parametrize("with_bias", [False, True])
@torch.no_grad()
def test_the_quick_float32_product_has_float32_accuracy(transposed, with_bias):
    x, weight = torch.randn(301, 301), torch.randn(301, 301)
    x, weight = (x.t(), weight.t()) if transposed else (x, weight)
    bias = torch.randn(301) if with_bias else None
    exact = x.double() @ weight.double() + (bias if with_bias else 0)
    torch.testing.assert_close(affine(x, weight, bias).double(), exact, rtol=0, atol=2e-4)
