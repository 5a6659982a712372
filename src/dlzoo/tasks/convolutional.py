"""What convolutional RBMs learn, alone or as a stack."""

from collections.abc import Callable, Iterator
from itertools import pairwise
from typing import Any

from torch import Tensor

from dlzoo.data.splits import Data
from dlzoo.rules import ConvolutionalCD, Rule
from dlzoo.samplers.generate import Hold
from dlzoo.samplers.gibbs import gibbs_step
from dlzoo.tasks.generative import Generative, refuse_label
from dlzoo.tasks.reconstruct import Reconstruct
from dlzoo.tasks.task import Figures


class Convolutional(Generative, Reconstruct):
    """One convolutional RBM."""

    @property
    def bottom(self) -> Any:
        return self.model

    def pretraining_rule(self, settings: Any) -> Callable[..., Rule]:
        return ConvolutionalCD

    def chains(
        self, start: Tensor, stops: list[int], hold: Hold | None, label: Any
    ) -> Iterator[Tensor]:
        refuse_label(label)
        rbm, held = self.model, hold or (lambda v: v)
        v = held(start)
        for done, stop in pairwise([0, *stops]):
            for _ in range(stop - done):
                v = held(gibbs_step(rbm, rbm.hidden_drive(v)).v)
            yield held(rbm.visible.mean(gibbs_step(rbm, rbm.hidden_drive(v)).visible_drive))


class ConvolutionalStack(Reconstruct):
    def pretraining_figures(self, data: Data, name: str) -> Figures:
        from dlzoo.figures.projections import filters_as_pixels

        yield "filters", filters_as_pixels(list(self.model.layers))
