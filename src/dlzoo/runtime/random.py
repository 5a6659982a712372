"""Random streams, each named by its keys."""

import hashlib
import threading
from collections.abc import Iterator
from contextlib import contextmanager

import torch

CPU = torch.device("cpu")
_TURN = threading.RLock()


def derive_seed(*keys: object) -> int:
    """A seed that depends on the keys alone, on every machine."""
    return int.from_bytes(hashlib.sha256(repr(keys).encode()).digest()[:7], "little")


def generator(*keys: object) -> torch.Generator:
    return torch.Generator().manual_seed(derive_seed(*keys))


@contextmanager
def seeded(*keys: object, device: torch.device = CPU) -> Iterator[None]:
    """Draw from the stream that the keys name, then put the caller's random state back.

    Torch has one generator for all threads, so they take turns.
    """
    with _TURN, keeping_random_state(CPU), keeping_random_state(device):
        for source in (_source(CPU), _source(device)):
            source.manual_seed(derive_seed(*keys))
        yield


@contextmanager
def keeping_random_state(device: torch.device) -> Iterator[None]:
    state = _source(device).get_state()
    try:
        yield
    finally:
        _source(device).set_state(state)


def _source(device: torch.device) -> torch.Generator:
    is_gpu = device.type == "cuda"
    return torch.cuda.default_generators[device.index] if is_gpu else torch.default_generator
