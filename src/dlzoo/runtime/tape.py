"""Recordings for a CPU: a function's calls of torch, written out as one straight run of Python.

On a tiny model, the layers of Python above those calls take as long as the calls themselves.
"""

from collections.abc import Callable
from typing import Any

import torch
from torch import Tensor
from torch.overrides import TorchFunctionMode

from dlzoo.runtime.replay import Function, Tensors

READS = {"item", "tolist", "numpy", "__bool__", "__float__", "__int__", "__index__"}
WRITES = {"__setitem__", "__iadd__", "__isub__", "__imul__", "__itruediv__"}


def tape(function: Function, inputs: Tensors) -> Function:
    """For a function without autograd, whose calls depend on nothing but its inputs' shapes."""
    fixed = {name: tensor.clone() for name, tensor in inputs.items()}
    writer = _Writer()
    writer.lines.append(f"{writer.assigned(list(fixed.values()))} = inputs.values()")
    with writer:
        outputs = function(fixed)
    writer.lines.append(f"return {writer.spelt(list(outputs.values()))}")
    # The source holds only names that the writer made up; all values are in `constants`.
    exec("\n    ".join(["def run(inputs):", *writer.lines]), writer.constants)
    run, names = torch.inference_mode()(writer.constants["run"]), list(outputs)
    return lambda inputs: dict(zip(names, run(inputs), strict=True))


class _Writer(TorchFunctionMode):
    def __init__(self) -> None:
        self.lines: list[str] = []
        self.constants: dict[str, Any] = {}
        self.variables: dict[Tensor, str] = {}

    def __torch_function__(
        self, func: Callable[..., Any], types: Any, args: Any = (), kwargs: Any = None
    ) -> Any:
        name, kwargs = func.__name__, kwargs or {}
        if name in READS:
            raise RuntimeError(f"it reads a tensor's values, by {name}")
        result = func(*args, **kwargs)
        made = result if isinstance(result, tuple | list) else [result]
        known = [*self.variables.keys() & _tensors(made), *_tensors(args)]
        new = not set(_tensors(made)) <= set(known)
        if name == "t" and args[0] not in self.variables:
            return result  # a view of a weight is as constant as the weight
        if new or name in WRITES or "out" in kwargs or (name[-1] == "_" and name[-2] != "_"):
            words = [*map(self.spelt, args), *(f"{k}={self.spelt(v)}" for k, v in kwargs.items())]
            call = f"{self.spelt(func)}({', '.join(words)})"
            self.lines.append(f"{self.assigned(result)} = {call}" if new else call)
        return result

    def spelt(self, value: Any) -> str:
        if isinstance(value, Tensor) and value in self.variables:
            return self.variables[value]
        if isinstance(value, tuple | list) and _tensors(value):
            items = "".join(f"{self.spelt(item)}, " for item in value)
            return f"({items})" if isinstance(value, tuple) else f"[{items}]"
        self.constants[name := f"c{len(self.constants)}"] = value
        return name

    def assigned(self, result: Any) -> str:
        if isinstance(result, Tensor):
            return self.variables.setdefault(result, f"t{len(self.variables)}")
        return f"[{', '.join(map(self.assigned, result))}]"


def _tensors(values: Any) -> list[Tensor]:
    return [value for value in values if isinstance(value, Tensor)]
