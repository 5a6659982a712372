"""Refusing what can't fit, before the system kills the process for it."""

import math
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import cache
from pathlib import Path
from typing import Any

import psutil
import torch
from torch.overrides import TorchFunctionMode

from dlzoo.errors import DlzooError
from dlzoo.runtime.random import CPU

CONTAINER_LIMITS = ("/sys/fs/cgroup/memory.max", "/sys/fs/cgroup/memory/memory.limit_in_bytes")
# Torch has no class for this error. The second is how it words it on Windows.
CPU_SHORTAGE = ("can't allocate memory", "not enough memory")
MAKERS = (torch.empty, torch.zeros, torch.ones, torch.rand, torch.randn)


class OutOfMemory(DlzooError):
    """More was asked for than there is."""


@cache
def capacity(device: torch.device = CPU) -> int:
    """In bytes."""
    if device.type == "cuda":
        return torch.cuda.get_device_properties(device).total_memory
    limits = [path.read_text().strip() for path in map(Path, CONTAINER_LIMITS) if path.exists()]
    return min([psutil.virtual_memory().total, *(int(n) for n in limits if n.isdigit())])


def require(size: int, what: str, mend: str, device: torch.device = CPU) -> None:
    if size > (most := capacity(device)):
        raise OutOfMemory(
            f"{what} needs at least {size / 1e9:,.0f} GB of memory, and "
            f"{'this machine' if device == CPU else device} has {most / 1e9:,.0f} GB. {mend}"
        )


class Budget(TorchFunctionMode):
    """Counts each new tensor `copies` times over, and refuses the one that would not fit."""

    def __init__(self, copies: int, what: str, mend: str) -> None:
        self.copies, self.what, self.mend, self.spent = copies, what, mend, 0

    def __torch_function__(
        self, func: Callable[..., Any], types: Any, args: Any = (), kwargs: Any = None
    ) -> Any:
        if func in MAKERS and args:
            sizes = args[0] if isinstance(args[0], tuple | list) else args
            self.spent += 4 * self.copies * math.prod(sizes)
            require(self.spent, self.what, self.mend)
        return func(*args, **(kwargs or {}))


@contextmanager
def explaining_shortage(doing: str, mend: str) -> Iterator[None]:
    try:
        yield
    except (MemoryError, RuntimeError) as error:
        on_cpu = any(words in str(error) for words in CPU_SHORTAGE)
        if not (on_cpu or isinstance(error, MemoryError | torch.OutOfMemoryError)):
            raise
        raise OutOfMemory(f"Memory ran out {doing}. {mend}") from error
