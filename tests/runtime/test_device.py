import pytest
import torch

from dlzoo.runtime import device


@pytest.mark.parametrize(
    ("hardware", "work", "expected"),
    [(True, 10**8, torch.bfloat16), (True, 10**4, torch.float32), (False, 10**8, torch.float32)],
)
def test_auto_takes_bfloat16_only_where_it_pays(monkeypatch, hardware, work, expected):
    monkeypatch.setattr(device, "has_bfloat16", lambda _: hardware)
    assert device.choose_dtype("auto", torch.device("cpu"), work) is expected
