"""The processes that `torchrun` starts, working as one. Alone, every function here is trivial."""

import atexit
import os
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from typing import Any, TypeVar

import torch
import torch.distributed as dist
from torch import Tensor

from dlzoo.errors import DlzooError
from dlzoo.runtime.device import working_gpus

T = TypeVar("T")
# Only within `joined`, so that an estimator in someone's distributed program trains by itself.
rank, ranks = 0, 1


class LostRank(DlzooError):
    """Another process has died, or can't be reached."""


@contextmanager
def joined() -> Iterator[None]:
    """Under torchrun, join the other ranks, and take this rank's GPU if there are any."""
    global rank, ranks
    before = rank, ranks
    if "TORCHELASTIC_RUN_ID" in os.environ and int(os.environ["WORLD_SIZE"]) > 1:
        if not dist.is_initialized():
            own_gpus = len(gpus := working_gpus()) >= int(os.environ["LOCAL_WORLD_SIZE"])
            if own_gpus:  # NCCL refuses two ranks on one GPU
                torch.cuda.set_device(gpus[int(os.environ["LOCAL_RANK"])])
            # The store outlives a restart, and with it the addresses of the ranks that died.
            store, place, size = next(dist.rendezvous("env://"))
            store = dist.PrefixStore(f"dlzoo/{restarts()}", store)
            backend = "cpu:gloo,cuda:nccl" if own_gpus and dist.is_nccl_available() else "gloo"
            dist.init_process_group(backend, store=store, rank=place, world_size=size)
            atexit.register(dist.destroy_process_group)
        rank, ranks = dist.get_rank(), dist.get_world_size()
    try:
        yield
    finally:
        rank, ranks = before


def restarts() -> int:
    return int(os.environ.get("TORCHELASTIC_RESTART_COUNT", 0))


def by_leader(work: Callable[[], T]) -> T:
    """Only rank 0 does the work. All get its result, or its complaint."""
    if ranks == 1:
        return work()
    outcome: list[Any] = [None, None]
    if rank == 0:
        try:
            outcome[0] = work()
        except (DlzooError, OSError) as error:
            outcome[1] = error
    _collective(dist.broadcast_object_list, outcome, src=0, device=torch.device("cpu"))
    if outcome[1] is not None:
        raise outcome[1]
    return outcome[0]


class Led:
    """Stands for an object whose methods and properties run on rank 0 alone."""

    def __init__(self, leaders: object) -> None:
        self._leaders = leaders

    def __getattr__(self, name: str) -> Any:
        kind = getattr(type(self._leaders), name, None)
        if isinstance(kind, property):
            return by_leader(lambda: getattr(self._leaders, name))
        found = getattr(self._leaders, name)
        return (lambda *given: by_leader(lambda: found(*given))) if callable(kind) else found


def from_each(value: T) -> list[T]:
    """Every rank's value, in order."""
    values = [value] * ranks
    if ranks > 1:
        _collective(dist.all_gather_object, values, value)
    return values


def greatest(*numbers: int) -> list[int]:
    """Of each number, over the ranks."""
    if ranks == 1:
        return list(numbers)
    _collective(dist.all_reduce, joint := torch.tensor(numbers), dist.ReduceOp.MAX)
    return joint.tolist()


@torch.no_grad()
def average(means: list[Tensor], count: Tensor | int) -> None:
    """Turn means over this rank's `count` terms into means over all ranks', by one message."""
    if ranks == 1:
        return
    sums = torch.cat([*(mean.flatten() for mean in means), means[0].new_ones(1)]).mul_(count)
    _collective(dist.all_reduce, sums)
    joint = sums[:-1].div_(sums[-1]).split([mean.numel() for mean in means])
    for mean, values in zip(means, joint, strict=True):
        mean.copy_(values.view(mean.shape))


def batch_mean(x: Tensor, dtype: torch.dtype | None = None) -> Tensor:
    """The mean row of the whole batch, of which this rank holds x."""
    average([mean := x.mean(dim=0, dtype=dtype)], len(x))
    return mean


def follow_leader(tensors: Iterable[Tensor]) -> None:
    for tensor in tensors if ranks > 1 else ():
        _collective(dist.broadcast, whole := tensor.contiguous(), src=0)
        tensor.copy_(whole)


def _collective(operation: Callable[..., object], *arguments: Any, **options: Any) -> None:
    try:
        operation(*arguments, **options)
    except torch.OutOfMemoryError:
        raise
    except RuntimeError as error:
        raise LostRank(f"Rank {rank} has lost touch with another rank.") from error
