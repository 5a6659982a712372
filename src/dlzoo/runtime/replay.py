"""Recording a function's work once, to run it again without the Python around each operation."""

import logging
from collections.abc import Callable, Hashable, Iterator
from contextlib import contextmanager

import torch
from torch import Tensor

from dlzoo.runtime.random import keeping_random_state

Tensors = dict[str, Tensor]
Function = Callable[[Tensors], Tensors]
Record = Callable[[Function, Tensors], Function]

MOST_RECORDINGS = 48
TOLERANCE = 0.05  # of a tensor's change: some GPU kernels add up in no fixed order
log = logging.getLogger(__name__)


class Replay:
    """Calls a function, or a recording of it for inputs of the same shapes.

    The first call with new shapes is eager. The second records, and trusts the recording only if
    it does what an eager call does. Neither that trial nor the recording leaves any trace.

    Args:
        function: leaves its inputs alone. Its outputs are good until the next call.
        record: makes a recording, or raises.
        changed: gives the tensors that the function changes in place.
    """

    def __init__(
        self, name: str, function: Function, record: Record, changed: Callable[[], list[Tensor]]
    ) -> None:
        self.name, self.function, self.record, self.changed = name, function, record, changed
        self.recordings: dict[Hashable, Function | None] = {}
        self.given_up = False

    def __call__(self, inputs: Tensors, settings: Hashable = None) -> Tensors:
        """`settings` are the Python values that the function reads, which a recording fixes."""
        key = (settings, *inputs, *[tensor.shape for tensor in inputs.values()])
        if recording := self.recordings.get(key):
            return recording(inputs)
        if key in self.recordings:
            try:
                self.recordings[key] = recording = self._tried_recording(inputs)
            except Exception as error:  # if it is the function's own fault, it comes again below
                self._give_up(str(error).partition("\n")[0])
            else:
                return recording(inputs)
        before, outputs = self.changed(), self.function(inputs)
        if not set(before) <= set(self.changed()):
            self._give_up("it replaces a buffer or a parameter with a new tensor")
        if not self.given_up and len(self.recordings) < MOST_RECORDINGS:
            self.recordings[key] = None
        return outputs

    def _tried_recording(self, inputs: Tensors) -> Function:
        changed, device = self.changed(), next(iter(inputs.values())).device
        before = [tensor.detach().clone() for tensor in changed]

        @contextmanager
        def undone() -> Iterator[None]:
            try:
                with keeping_random_state(device):
                    yield
            finally:
                for tensor, values in zip(changed, before, strict=True):
                    tensor.detach().copy_(values)

        @undone()
        def effects(function: Function) -> list[Tensor]:
            outputs = [output.double().clone() for output in function(inputs).values()]
            return outputs + [a.detach().double() - b for a, b in zip(changed, before, strict=True)]

        with keeping_random_state(torch.device("cpu")):
            expected = effects(self.function)
            with undone():
                recording = self.record(self.function, inputs)
            found = effects(recording)
        for eager, replayed in zip(expected, found, strict=True):
            if not (replayed - eager).norm() <= TOLERANCE * eager.norm():
                raise RuntimeError("a replay gave other results than an eager step")
        return recording

    def _give_up(self, reason: str) -> None:
        if not self.given_up:
            self.recordings, self.given_up = {}, True
            announce_eager(self.name, reason)


def announce_eager(name: str, reason: str) -> None:
    log.info(f"{name} runs eagerly, without replay: {reason.rstrip('.')}.")
