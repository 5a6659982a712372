import pytest
import torch

from dlzoo import DlzooError
from dlzoo.runtime import device


def test_auto_takes_cuda_where_there_is_one(monkeypatch):
    monkeypatch.setattr(torch.cuda, "is_available", lambda: True)
    monkeypatch.setattr(torch.cuda, "device_count", lambda: 2)
    monkeypatch.setattr(torch.cuda, "current_device", lambda: 1)
    assert device.choose_device("auto") == torch.device("cuda:1")
    assert device.choose_device("cuda:0") == torch.device("cuda:0")
    with pytest.raises(DlzooError, match="finds 2 CUDA devices"):
        device.choose_device("cuda:2")


@pytest.mark.parametrize(
    ("hardware", "work", "expected"),
    [(True, 10**8, torch.bfloat16), (True, 10**4, torch.float32), (False, 10**8, torch.float32)],
)
def test_auto_takes_bfloat16_only_where_it_pays(monkeypatch, hardware, work, expected):
    monkeypatch.setattr(device, "has_bfloat16", lambda _: hardware)
    assert device.choose_dtype("auto", torch.device("cpu"), work) is expected
