import pytest
import torch

from dlzoo.kernels import muon, stepping


def after_steps(shape, step, **options):
    torch.manual_seed(0)
    weight = torch.nn.Parameter(torch.randn(shape))
    optimizer = torch.optim.Muon([weight], lr=0.1, **options)
    for _ in range(3):
        weight.grad = torch.randn(shape)
        step(optimizer)
    return weight.detach()


@pytest.mark.parametrize("shape", [(6, 20), (20, 6)])
@pytest.mark.parametrize("options", [{}, {"nesterov": False, "adjust_lr_fn": "match_rms_adamw"}])
@pytest.mark.parametrize("hardware", [True, False])
def test_it_takes_torchs_own_steps(monkeypatch, shape, options, hardware):
    monkeypatch.setattr(muon, "has_bfloat16", lambda _: hardware)
    torch.testing.assert_close(
        after_steps(shape, stepping.step, **options),
        after_steps(shape, torch.optim.Muon.step, **options),
        rtol=0,
        atol=0 if hardware else 0.005,  # bfloat16's own error; the weights move by 0.1
    )


def test_it_takes_float32_where_bfloat16_would_be_emulated(monkeypatch):
    monkeypatch.setattr(muon, "has_bfloat16", lambda _: False)
    group = torch.optim.Muon([torch.zeros(1, 1)]).defaults
    result = muon.orthogonalised(torch.randn(5, 30), group)
    assert result.dtype is torch.float32
    assert all(0.6 < value < 1.3 for value in torch.linalg.svdvals(result))
