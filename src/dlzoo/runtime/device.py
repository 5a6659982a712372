"""Where the work runs, and in which precision."""

import ctypes
import platform
import re
from collections.abc import Iterator
from contextlib import contextmanager

import torch

from dlzoo.errors import DlzooError

# Multiply-adds in a step below which converting to bfloat16 costs more than it saves.
BFLOAT16_PAYS = 5_000_000


def choose_device(name: str) -> torch.device:
    if name == "auto":
        name = "cuda" if torch.cuda.is_available() else "cpu"
    if not re.fullmatch(r"cpu|cuda(:\d+)?", name):
        raise DlzooError(f"device should be auto, cpu, cuda or cuda:N, not '{name}'.")
    if name == "cpu":
        return torch.device("cpu")
    count = torch.cuda.device_count()
    # A rank, or a sweep's worker, has made its own GPU the current one.
    index = int(name.partition(":")[2] or (torch.cuda.current_device() if count else 0))
    if index >= count:
        raise DlzooError(
            f"device={name}, but torch finds {count or 'no'} CUDA device{'s' * (count != 1)}. "
            "Use device=cpu, or device=auto to take CUDA wherever there is one."
        )
    return torch.device("cuda", index)


def has_bfloat16(device: torch.device) -> bool:
    """Whether the hardware multiplies bfloat16 itself. Emulating it is slower than float32."""
    if device.type == "cuda":
        return torch.cuda.get_device_capability(device) >= (8, 0)
    return torch.cpu._is_avx512_bf16_supported()


def choose_dtype(precision: str, device: torch.device, multiply_adds: int) -> torch.dtype:
    """The type of a stage's products. Weights and their updates are always float32."""
    if precision == "auto":
        pays = has_bfloat16(device) and multiply_adds >= BFLOAT16_PAYS
        return torch.bfloat16 if pays else torch.float32
    return getattr(torch, precision)


@contextmanager
def using_threads(count: int) -> Iterator[None]:
    before = torch.get_num_threads()
    torch.set_num_threads(count)
    try:
        yield
    finally:
        torch.set_num_threads(before)


@contextmanager
def repeatable_convolutions() -> Iterator[None]:
    """Left alone, cuDNN may add up in any order, and no two runs or replays would agree."""
    before, torch.backends.cudnn.deterministic = torch.backends.cudnn.deterministic, True
    try:
        yield
    finally:
        torch.backends.cudnn.deterministic = before


@contextmanager
def keeping_freed_memory() -> Iterator[None]:
    """Stop glibc from returning each step's temporaries to the kernel, to fault them in again."""
    if platform.libc_ver()[0] != "glibc":
        yield
        return
    trim_threshold, mmap_threshold, most_mmaps = -1, -3, -4  # from malloc.h
    libc = ctypes.CDLL("libc.so.6")
    libc.mallopt(mmap_threshold, 32 << 20)  # the highest that it takes
    libc.mallopt(trim_threshold, 1 << 30)
    libc.mallopt(most_mmaps, 0)  # an LSTM's workspace is larger still
    try:
        yield
    finally:
        libc.mallopt(most_mmaps, 65536)
        libc.mallopt(trim_threshold, 64 << 20)  # where glibc's own tuning of the two ends
        libc.malloc_trim(0)
