"""Python's collector, in processes that are dlzoo's own."""

import atexit
import gc
from functools import cache


@cache
def collect_seldom() -> None:
    """Each full collection walks the million objects that torch imports, to free next to none."""
    gc.set_threshold(100_000)
    atexit.register(gc.freeze)
