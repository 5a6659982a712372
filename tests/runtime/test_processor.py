import json

import pytest
import torch
from helpers import assert_same_weights

import dlzoo
from dlzoo.runtime import processor
from dlzoo.runtime.processor import Kernels, suited_to


@pytest.mark.parametrize(
    ("described", "has_mkl", "limit", "bfloat16", "onednn"),
    [
        ({"cpu_name": "Intel Xeon Gold 6248", "avx512_vnni": True}, True, "", False, False),
        ({"cpu_name": "Intel Xeon 8480", "amx_bf16": True}, True, "", True, False),
        ({"cpu_name": "AMD Ryzen 5 3600", "avx512_bf16": False}, True, "", False, True),
        ({"cpu_name": "AMD EPYC", "avx512_bf16": True}, True, "", True, True),
        ({"cpu_name": "AMD EPYC", "avx512_bf16": True}, True, "avx2", False, True),
        ({"cpu_name": "Apple M2", "bf16": True}, False, "", False, False),
        ({}, True, "", False, False),
    ],
)
def test_each_processor_gets_its_kernels(described, has_mkl, limit, bfloat16, onednn):
    assert suited_to(described, has_mkl, limit)[:2] == (bfloat16, onednn)


@pytest.mark.parametrize(
    ("avx2", "has_mkl", "int8"), [(True, True, True), (False, True, False), (True, False, False)]
)
def test_8_bit_chains_need_avx2_and_mkl(avx2, has_mkl, int8):
    assert suited_to({"avx2": avx2}, has_mkl).int8 == int8


def test_a_stored_run_never_brings_emulated_bfloat16(monkeypatch):
    monkeypatch.setattr(processor, "_at_hand", lambda: Kernels(False, False))
    with processor.using_kernels(Kernels(True, True)):
        assert processor.kernels() == Kernels(False, True)


@pytest.mark.skipif(not torch.backends.mkldnn.is_available(), reason="needs oneDNN")
def test_a_run_resumes_with_the_kernels_that_it_began_with(monkeypatch, tmp_path):
    settings = ["model=mlp", "dataset=digits", "model.hidden=[700,700]", "trainer.epochs=2"]
    monkeypatch.setattr(processor, "_at_hand", lambda: Kernels(False, True))
    whole = dlzoo.fit(*settings, "output_dir=whole")
    dlzoo.fit(*settings, "output_dir=cut")
    for name in ("metrics.json", "model.safetensors", "checkpoint.pt"):
        (tmp_path / "cut" / name).unlink(missing_ok=True)
    stored = json.loads((tmp_path / "cut/dlzoo.json").read_text())["machine"]["kernels"]
    assert stored == {"bfloat16": False, "onednn": True, "int8": False}

    monkeypatch.setattr(processor, "_at_hand", lambda: Kernels(False, False))
    assert_same_weights(dlzoo.fit("resume=cut").model, whole.model)
    with pytest.raises(AssertionError):
        assert_same_weights(dlzoo.fit(*settings).model, whole.model)
