"""Backpropagation with each layer's inputs centred (LeCun et al. 1998, "Efficient BackProp")."""

from contextlib import ExitStack
from typing import Any

import torch
from torch import Tensor

from dlzoo.models.autoencoder import Unrolled
from dlzoo.rules.backprop import Backprop


class CentredBackprop(Backprop):
    """For the length of an epoch, each x·W + b is rewritten as (x - μ)·W + c, with c = b + μ·W.

    That is the same function, but logistic units are all positive, so in the first form the
    weights into a unit tend to rise or fall together. Autoencoders learn twice as fast in the
    second. Between epochs the model is in its usual form.
    """

    replayable = True

    def __init__(self, model: Unrolled, task: Any, settings: Any, dtype: torch.dtype) -> None:
        super().__init__(model, task, settings, dtype)
        self.maps = model.affine_maps()

    @torch.no_grad()
    def start_epoch(self, x: Tensor, y: Tensor | None) -> None:
        means = {}
        with ExitStack() as hooks:
            for centre, _, _ in self.maps:
                hook = centre.register_forward_hook(
                    lambda c, _, seen: means.update({c: seen.mean(dim=0)})
                )
                hooks.enter_context(hook)
            self.model.eval()(x)
        for centre, weight, bias in self.maps:
            if weight.requires_grad and bias.requires_grad:
                centre.mean = means[centre].to(self.dtype)
                bias += centre.mean.to(weight.dtype) @ weight

    def end_epoch(self) -> None:
        for name, bias in self.usual_form().items():
            self.model.get_parameter(name).detach().copy_(bias)
        for centre, _, _ in self.maps:
            centre.mean = None

    @torch.no_grad()
    def usual_form(self) -> dict[str, Tensor]:
        names: dict[Tensor, str] = {p: name for name, p in self.model.named_parameters()}
        return {
            names[bias]: bias - centre.mean.to(weight.dtype) @ weight
            for centre, weight, bias in self.maps
            if centre.mean is not None
        }

    def state_dict(self) -> dict[str, Tensor]:
        return {str(n): c.mean for n, (c, _, _) in enumerate(self.maps) if c.mean is not None}

    def load_state_dict(self, state: dict[str, Tensor]) -> None:
        for n, mean in state.items():
            centre, _, _ = self.maps[int(n)]
            centre.mean = mean.to(self.dtype)
