"""A model's weights in the precision of its products, for rules without autocast."""

import copy
from typing import Generic, TypeVar

import torch
from torch import nn

Model = TypeVar("Model", bound=nn.Module)


class WorkingCopy(Generic[Model]):
    """Products read the copy; the updates add up in the original."""

    def __init__(self, original: Model, dtype: torch.dtype) -> None:
        self._originals = tuple(original.parameters())
        same = self._originals[0].dtype is dtype
        self.model = original if same else copy.deepcopy(original).to(dtype).requires_grad_(False)
        self._copies = () if same else tuple(self.model.parameters())

    def refreshed(self) -> Model:
        if self._copies:
            torch._foreach_copy_(self._copies, self._originals)
        return self.model
