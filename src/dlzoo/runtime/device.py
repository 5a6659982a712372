"""Where the work runs, and in which precision."""

import logging
import re
from collections.abc import Iterator
from contextlib import contextmanager

import torch

from dlzoo.errors import DlzooError
from dlzoo.runtime import processor

log = logging.getLogger(__name__)

# Multiply-adds in a step below which converting to bfloat16 costs more than it saves.
BFLOAT16_PAYS = 5_000_000


def working_gpus() -> list[int]:
    """Those on which this build of torch can run a kernel. Asking takes none of their memory."""
    if not torch.cuda.is_available():  # with too old a driver, they are counted all the same
        return []
    return [index for index in range(torch.cuda.device_count()) if _has_kernels_for(index)]


def _has_kernels_for(index: int) -> bool:
    """Code for sm_80 runs on any later 8.x, and code for compute_80 on anything later."""
    major, minor = torch.cuda.get_device_capability(index)
    builds = re.findall(r"(sm|compute)_(\d+)(\d)", " ".join(torch.cuda.get_arch_list()))
    for kind, built_major, built_minor in builds:
        recent_enough = (major, minor) >= (int(built_major), int(built_minor))
        if recent_enough and (kind == "compute" or major == int(built_major)):
            return True
    return not builds  # a build for AMD's GPUs lists none of these


def choose_device(name: str) -> torch.device:
    if not re.fullmatch(r"auto|cpu|cuda(:\d+)?", name):
        raise DlzooError(f"device should be auto, cpu, cuda or cuda:N, not '{name}'.")
    if name == "cpu":
        return torch.device("cpu")
    gpus = working_gpus()
    if name == "auto" and not gpus:
        return torch.device("cpu")
    if name in ("auto", "cuda") and gpus:
        current = torch.cuda.current_device()  # a rank, or a sweep's worker, has chosen its own
        return torch.device("cuda", current if current in gpus else gpus[0])
    if (index := int(name.partition(":")[2] or 0)) in gpus:
        return torch.device("cuda", index)
    usable = ", ".join(f"cuda:{gpu}" for gpu in gpus) or "no CUDA device"
    raise DlzooError(
        f"device={name}, but this build of torch can run on {usable}. Use device=auto or "
        "device=cpu, or install a torch that suits your GPU and its driver."
    )


def has_bfloat16(device: torch.device) -> bool:
    """Whether the hardware multiplies bfloat16 itself. Emulating it is slower than float32."""
    if device.type == "cuda":
        return torch.cuda.get_device_capability(device) >= (8, 0)
    return processor.kernels().bfloat16


def choose_dtype(precision: str, device: torch.device, multiply_adds: int) -> torch.dtype:
    """The type of a stage's products. Weights and their updates are always float32."""
    if precision == "auto":
        pays = has_bfloat16(device) and multiply_adds >= BFLOAT16_PAYS
        return torch.bfloat16 if pays else torch.float32
    if precision == "bfloat16" and not has_bfloat16(device):
        log.warning(f"{device} lacks bfloat16, so this will be slow. precision=auto is quicker.")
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
def in_float32() -> Iterator[None]:
    """The host program may have set another type as torch's default."""
    before = torch.get_default_dtype()
    torch.set_default_dtype(torch.float32)
    try:
        yield
    finally:
        torch.set_default_dtype(before)
