"""What a generative model imagines, as its Gibbs chain runs."""

from collections.abc import Callable, Iterator
from itertools import pairwise

import torch
from torch import Tensor

from dlzoo.kernels.products import reusing_weights
from dlzoo.models.belief_net import BeliefNet
from dlzoo.models.rbm import RBM
from dlzoo.samplers.gibbs import Gibbs

Hold = Callable[[Tensor], Tensor]


def of_rbm(
    rbm: RBM, start: Tensor, stops: list[int], hold: Hold, drawn: bool = False
) -> Iterator[Tensor]:
    """The (chains, visible) means after each of these numbers of steps.

    Args:
        hold: puts back the values that are given, after every step.
        drawn: gives the states themselves, in place of the means.
    """
    sampler, size = Gibbs(rbm), rbm.visible.size(start)
    sampler.init(hold(start))
    for done, stop in pairwise([0, *stops]):
        with reusing_weights(stop - done):
            for _ in range(stop - done):
                sampler.step(hold)
        if drawn:
            yield sampler.visible
        else:
            yield hold(rbm.decode(rbm.hidden.sample(sampler.chains["hidden_drive"]), size))


def of_belief_net(
    net: BeliefNet, start: Tensor, stops: list[int], hold: Hold | None, labels: Tensor | None
) -> Iterator[Tensor]:
    """The chain runs in the top RBM, under any (chains,) `labels`, and is passed down to be seen.

    The top can't see the inputs that `hold` gives. So the state goes down, meets them and comes up
    again at every step, which only approximates the conditional distribution.
    """

    def inputs_of(v: Tensor) -> Tensor:
        x = net.sleep(v[:, : -net.classes])[0]
        return hold(x) if hold else x

    def hold_top(v: Tensor) -> Tensor:
        features = net.wake(inputs_of(v))[-1] if hold else v[:, : -net.classes]
        if labels is not None:
            return net.with_labels(features, labels)
        return torch.cat([features, v[:, -net.classes :]], dim=1)

    any_labels = torch.randint(net.classes, (len(start),), device=start.device)
    first = net.with_labels(net.wake(hold(start) if hold else start)[-1], any_labels)
    return map(inputs_of, of_rbm(net.top, first, stops, hold_top))


def of_stack(
    rbms: list[RBM], start: Tensor, stops: list[int], hold: Hold | None
) -> Iterator[Tensor]:
    """The chain runs in the top RBM, and each lower one passes its state down once."""
    *lower, top = rbms

    def up(x: Tensor) -> Tensor:
        for rbm in lower:
            x = rbm.hidden.sample(rbm.hidden_drive(x))
        return x

    def down(v: Tensor) -> Tensor:
        for rbm in reversed(lower):
            v = rbm.decode(v, rbm.visible.size(start))
        return hold(v) if hold else v

    first = up(hold(start) if hold else start)
    return map(down, of_rbm(top, first, stops, lambda v: up(down(v)) if hold else v))
