"""Counting numbers below 1e-38 as 0. Many processors take a hundred times as long over those.

They arise wherever something fades: an idle unit's probability, momentum, a gradient through time.
"""

import ctypes
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import cache

import torch


@contextmanager
def flushing_subnormals(all_threads: bool = True) -> Iterator[None]:
    """Afterwards, the mode is as it was. Work that is too small to share needs no `all_threads`."""
    before = is_flushing()
    _flush(True, all_threads)
    try:
        yield
    finally:
        _flush(before, all_threads)


def is_flushing() -> bool:
    return sys.float_info.min / 2 == 0


def _flush(on: bool, all_threads: bool) -> None:
    torch.set_flush_denormal(on)  # which reaches only the thread that calls it
    if all_threads:
        _mode_sharer()()


@cache
def _mode_sharer() -> Callable[[], None]:
    """A function that has each of torch's OpenMP threads copy the caller's floating-point mode."""
    try:
        linked = ctypes.CDLL(torch._C.__file__)
        in_parallel, get_mode, set_mode = linked.GOMP_parallel, linked.fegetenv, linked.fesetenv
    except (AttributeError, OSError):  # another OpenMP, as on Windows
        return lambda: None

    def share() -> None:
        get_mode(mode := ctypes.create_string_buffer(256))
        in_parallel(set_mode, mode, torch.get_num_threads(), 0)

    return share
