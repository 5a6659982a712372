import pytest
import torch

from dlzoo.evaluation.inference import inferring
from dlzoo.runtime import device


@pytest.mark.parametrize(
    ("hardware", "work", "expected"),
    [(True, 10**8, torch.bfloat16), (True, 10**4, torch.float32), (False, 10**8, torch.float32)],
)
def test_auto_takes_bfloat16_only_where_it_pays(monkeypatch, hardware, work, expected):
    monkeypatch.setattr(device, "has_bfloat16", lambda _: hardware)
    assert device.choose_dtype("auto", torch.device("cpu"), work) is expected


def test_other_code_can_read_and_set_cudnns_flags_during_inference(monkeypatch):
    monkeypatch.setattr(torch.cuda, "is_initialized", lambda: True)
    cudnn = torch.backends.cudnn
    with inferring():
        assert not cudnn.allow_tf32 and "tf32" not in (
            cudnn.conv.fp32_precision,
            cudnn.rnn.fp32_precision,
        )
        with cudnn.flags(enabled=False):
            pass
    assert cudnn.allow_tf32
