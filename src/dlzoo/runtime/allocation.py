"""Python's collector and glibc's allocator. Only a process that is dlzoo's own has them changed."""

import atexit
import ctypes
import gc
import platform
from collections.abc import Iterator
from contextlib import contextmanager

_is_ours = False


def own_this_process() -> None:
    """Each full collection walks the million objects that torch imports, to free next to none."""
    global _is_ours
    if not _is_ours:
        _is_ours = True
        gc.set_threshold(100_000)
        atexit.register(gc.freeze)


@contextmanager
def keeping_freed_memory() -> Iterator[None]:
    """Stop glibc from returning each step's temporaries to the kernel, to fault them in again."""
    if not (_is_ours and platform.libc_ver()[0] == "glibc"):
        bytes(31 << 20)  # once it has freed a large block, glibc keeps smaller ones by itself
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
