"""A model's weights in the precision of its products, for rules without autocast."""

import copy
from typing import Generic, TypeVar

import torch
from torch import nn

Model = TypeVar("Model", bound=nn.Module)


class WorkingCopy(Generic[Model]):
    """Products read the copy; the updates add up in the original.

    Args:
        without: a part that the copy's user never reads.
    """

    def __init__(
        self, original: Model, dtype: torch.dtype, without: nn.Module | None = None
    ) -> None:
        unread = set(without.parameters()) if without else set()
        self._originals = tuple(p for p in original.parameters() if p not in unread)
        self.model = original
        if not (same := self._originals[0].dtype is dtype):
            self.model = copy.deepcopy(original, {id(without): nn.Module()} if without else {})
            self.model.to(dtype).requires_grad_(False)
        self._copies = () if same else tuple(self.model.parameters())

    def refreshed(self) -> Model:
        if self._copies:
            torch._foreach_copy_(self._copies, self._originals)
        return self.model
