"""What this processor does quickly, and so which kernels suit it."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from functools import cache
from typing import Any, NamedTuple

import torch

WITHOUT_VNNI = ("SSE41", "AVX", "AVX2", "AVX2_VNNI", "AVX512_CORE")
WITHOUT_BFLOAT16 = (*WITHOUT_VNNI, "AVX512_CORE_VNNI")
BFLOAT16_INSTRUCTIONS = ("avx512_bf16", "amx_bf16")


class Kernels(NamedTuple):
    """The choices that change the last bits of a result.

    Attributes:
        bfloat16: the processor multiplies bfloat16 itself. Emulating it is slower than float32.
        onednn: large float32 products go through oneDNN, in place of torch's own library.
        int8: long chains of binary units may multiply by weights that are rounded to 8 bits.
    """

    bfloat16: bool
    onednn: bool
    int8: bool = False


_of_run: ContextVar[Kernels | None] = ContextVar("a stored run's kernels", default=None)


def kernels() -> Kernels:
    return _of_run.get() or _at_hand()


@contextmanager
def using_kernels(stored: Kernels) -> Iterator[None]:
    """Choose as a stored run did, as far as this processor can."""
    here = _at_hand()
    token = _of_run.set(
        Kernels(stored.bfloat16 and here.bfloat16, stored.onednn, stored.int8 and here.int8)
    )
    try:
        yield
    finally:
        _of_run.reset(token)


def suited_to(processor: dict[str, Any], has_mkl: bool, limit: str = "") -> Kernels:
    """On x86, torch multiplies by Intel's MKL, which runs at half speed on other makers' chips.

    Args:
        processor: as `torch.cpu.get_capabilities` describes it.
        limit: the newest instructions that oneDNN may use.
    """
    name = processor.get("cpu_name", "").lower()
    native = any(map(processor.get, BFLOAT16_INSTRUCTIONS))
    return Kernels(
        bfloat16=native and limit.upper() not in WITHOUT_BFLOAT16,
        onednn=has_mkl and any(maker in name for maker in ("amd", "hygon")),
        int8=has_mkl and bool(processor.get("avx2")),
    )


@cache
def has_vnni() -> bool:
    """Whether it has AVX-512's instructions for 8-bit products."""
    return bool(_described().get("avx512_vnni")) and _limit().upper() not in WITHOUT_VNNI


@cache
def _at_hand() -> Kernels:
    return suited_to(_described(), torch.backends.mkl.is_available(), _limit())


def _described() -> dict[str, Any]:
    """A torch that is too old to describe the processor gets its own default kernels."""
    return dict(getattr(torch.cpu, "get_capabilities", dict)())


def _limit() -> str:
    return os.environ.get("ONEDNN_MAX_CPU_ISA", "")
