"""What can be shown of the CUDA path without a GPU: a CPU that keeps a CUDA graph's rules."""

import contextlib
from unittest.mock import Mock

import torch
from torch.utils._python_dispatch import TorchDispatchMode
from torch.utils._pytree import tree_leaves, tree_map_only

from dlzoo.kernels import draws
from dlzoo.runtime import graphs

# Each makes the host wait, for a value or for a shape that depends on values.
WAITS = {"_local_scalar_dense", "nonzero", "bincount", "equal", "masked_select", "_unique2"}


def tensors_in(value):
    return [leaf for leaf in tree_leaves(value) if isinstance(leaf, torch.Tensor)]


class Graph(TorchDispatchMode):
    """Replays the same kernels on the same memory, without the Python that first chose them."""

    replays = 0

    def __init__(self):
        super().__init__()
        self.kernels = []

    def __torch_dispatch__(self, op, types, args=(), kwargs=None):
        name = op.overloadpacket.__name__
        if name in WAITS or str(op) == "aten.repeat_interleave.Tensor":
            raise RuntimeError(f"{name} makes the host wait")
        if name == "lift_fresh" and args[0].ndim:
            raise RuntimeError("it copies values from the host")
        result = op(*args, **(kwargs or {}))
        if not (op.is_view or torch.Tag.inplace_view in op.tags):
            memory = tree_map_only(torch.Tensor, torch.Tensor.detach, (args, kwargs or {}, result))
            self.kernels.append((op, *memory, torch.is_grad_enabled()))
        return result

    def replay(self):
        Graph.replays += 1
        for op, args, kwargs, result, keeps_workspace in self.kernels:
            with torch.set_grad_enabled(keeps_workspace):
                fresh = op(*args, **kwargs)
            for place, values in zip(tensors_in(result), tensors_in(fresh), strict=True):
                if place.data_ptr() != values.data_ptr():
                    place.copy_(values)


def install(monkeypatch):
    """`cuda_graph` itself then runs, on the CPU."""
    for name in ("Stream", "current_stream", "get_sync_debug_mode", "set_sync_debug_mode"):
        monkeypatch.setattr(torch.cuda, name, Mock())
    for name in ("device", "stream"):
        monkeypatch.setattr(torch.cuda, name, contextlib.nullcontext)
    monkeypatch.setattr(torch.cuda, "CUDAGraph", Graph)
    monkeypatch.setattr(torch.cuda, "graph", lambda graph, stream: graph)
    monkeypatch.setattr(graphs, "for_device", lambda device: graphs.cuda_graph)
    monkeypatch.setattr(Graph, "replays", 0)


def draw_as_a_gpu_does(monkeypatch):
    monkeypatch.setattr(draws, "_FEW", float("inf"))


class OnlyOnDevice(TorchDispatchMode):
    """For a step on the meta device, which has no values to read: no kernel meets a CPU tensor."""

    def __torch_dispatch__(self, op, types, args=(), kwargs=None):
        strays = [t for t in tensors_in((args, kwargs)) if t.is_cpu and t.ndim]
        assert not strays, f"{op} was given a CPU tensor"
        if "_fused_" in str(op) or "binomial" in str(op):  # these have no meta version
            return None if "_fused_" in str(op) else torch.empty_like(args[0])
        result = op(*args, **(kwargs or {}))
        assert not any(t.is_cpu and t.ndim for t in tensors_in(result)), f"{op} made a CPU tensor"
        return result
