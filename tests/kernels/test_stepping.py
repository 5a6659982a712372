import pytest
import torch

from dlzoo.kernels import stepping


@pytest.mark.parametrize(
    ("kind", "settings"),
    [
        (torch.optim.SGD, {"momentum": 0.9}),
        (torch.optim.SGD, {"momentum": 0.5, "nesterov": True}),
        (torch.optim.SGD, {}),
        (torch.optim.AdamW, {"betas": (0.0, 0.9)}),
        (torch.optim.AdamW, {"amsgrad": True}),
    ],
)
def test_the_direct_step_is_torchs_bit_for_bit(kind, settings):
    def final_weights(step):
        torch.manual_seed(0)
        weight, late, unused = (torch.randn(5, 3, requires_grad=True) for _ in range(3))
        groups = [{"params": [weight, unused], "weight_decay": 0.1}, {"params": [late]}]
        optimizer = kind(groups, lr=0.1, fused=True, **settings)
        for number in range(6):
            weight.grad, late.grad = torch.randn(5, 3), torch.randn(5, 3) if number > 1 else None
            step(optimizer)
        return torch.cat([weight, late, unused])

    assert torch.equal(final_weights(stepping.step), final_weights(lambda o: o.step()))
