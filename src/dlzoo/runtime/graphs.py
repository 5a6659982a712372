"""Recordings for a GPU, as CUDA graphs."""

import gc
import warnings
from collections.abc import Iterator
from contextlib import contextmanager

import torch

from dlzoo.runtime.replay import Function, Record, Tensors


def for_device(device: torch.device) -> Record | None:
    return cuda_graph if device.type == "cuda" else None


def cuda_graph(function: Function, inputs: Tensors) -> Function:
    """A graph reads and writes fixed addresses, so each call's inputs are copied to those."""
    fixed = {name: tensor.clone() for name, tensor in inputs.items()}
    graph, device = torch.cuda.CUDAGraph(), next(iter(fixed.values())).device
    with torch.cuda.device(device):
        stream = torch.cuda.Stream()
        stream.wait_stream(torch.cuda.current_stream())
        try:
            # The warm-up also finds any wait for the host, which would spoil a capture half-way.
            with torch.cuda.stream(stream), _refusing_to_wait():
                function(fixed)
        finally:
            torch.cuda.current_stream().wait_stream(stream)
        try:
            with _capturing(graph, stream):
                outputs = function(fixed)
        except Exception:
            # A spoilt capture leaves torch's generator waiting for its end. A whole one frees it.
            with _capturing(torch.cuda.CUDAGraph(), stream):
                torch.rand(1, device=device)
            raise

    def replay(inputs: Tensors) -> Tensors:
        for name, tensor in inputs.items():
            fixed[name].copy_(tensor)
        graph.replay()
        return dict(outputs)

    return replay


@contextmanager
def _capturing(graph: torch.cuda.CUDAGraph, stream: torch.cuda.Stream) -> Iterator[None]:
    collecting = gc.isenabled()
    gc.disable()  # freeing another graph would spoil this one
    try:
        with torch.cuda.stream(stream), torch.cuda.graph(graph, stream=stream):
            yield
    finally:
        if collecting:
            gc.enable()


@contextmanager
def _refusing_to_wait() -> Iterator[None]:
    before = torch.cuda.get_sync_debug_mode()
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Synchronization debug mode is a prototype")
        torch.cuda.set_sync_debug_mode("error")
        try:
            yield
        finally:
            torch.cuda.set_sync_debug_mode(before)
