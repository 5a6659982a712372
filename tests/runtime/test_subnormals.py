"""Some processors compute with subnormal numbers at full speed, so these tests count them."""

import platform
from contextlib import nullcontext

import pytest
import torch
from helpers import EVERY_RULE, training_of, write_tiny_text
from torch.utils._python_dispatch import TorchDispatchMode
from torch.utils._pytree import tree_leaves

from dlzoo.evaluation.inference import over_rows
from dlzoo.runtime.device import using_threads
from dlzoo.runtime.subnormals import flushing_subnormals, is_flushing
from dlzoo.training import loop

pytestmark = pytest.mark.skipif(platform.system() != "Linux", reason="needs GNU OpenMP")
TINY = torch.full((400_000,), 1e-20)


def subnormals(x):
    bits = x.detach().float().view(torch.int32) & 0x7FFFFFFF
    return int(((bits > 0) & (bits < 0x800000)).sum())


class Counter(TorchDispatchMode):
    """Of the subnormal operands that products meet."""

    found = 0

    def __torch_dispatch__(self, function, types, arguments=(), options=None):
        if "mm" in function.__name__ or "linear" in function.__name__:
            self.found += sum(subnormals(x) for x in tree_leaves(arguments) if torch.is_tensor(x))
        return function(*arguments, **options or {})


@pytest.mark.parametrize("threads", [1, 3])
def test_every_thread_flushes_and_then_stops(threads):
    with using_threads(threads):
        assert subnormals(TINY * TINY) == len(TINY)
        with pytest.raises(KeyError), flushing_subnormals():
            assert subnormals(TINY * TINY) == 0
            raise KeyError
        assert subnormals(TINY * TINY) == len(TINY)


def test_a_host_that_flushes_goes_on_doing_so():
    with flushing_subnormals():
        over_rows(torch.square, TINY[None])
        assert is_flushing()
    assert not is_flushing()


@pytest.mark.parametrize("values", [10, len(TINY)])
def test_predictions_make_none(values):
    with using_threads(2):
        assert subnormals(over_rows(torch.square, TINY[None, :values])) == 0


def fading(name):
    """The subnormal numbers in a run's products and optimizers, when some units are nearly dead."""
    training = training_of(EVERY_RULE[name])
    with torch.no_grad():
        for key, parameter in training.model.named_parameters():
            if "bias" in key:
                parameter[::2] = -87.5
    optimizations = list(training.remaining)
    with Counter() as counter:
        training.run(loop.Observer())
    return counter.found + sum(subnormals(x) for o in optimizations for x in o.tensors())


@pytest.mark.parametrize("name", ["cd-3", "mlp", "gru", "autoencoder"])
def test_training_makes_none(name, monkeypatch):
    write_tiny_text()
    assert fading(name) == 0
    assert not is_flushing()
    monkeypatch.setattr(loop, "flushing_subnormals", nullcontext)
    assert fading(name) > 0
