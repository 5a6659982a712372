"""Rosenblatt's error-correction rule, without autograd."""

from collections.abc import Iterable, Sequence
from typing import Any

import torch
from torch import Tensor

from dlzoo.kernels import choice
from dlzoo.kernels.perceptron import correct_in_turn
from dlzoo.models.perceptron import Perceptron
from dlzoo.rules.rule import Rule


class ErrorCorrection(Rule):
    """On a mistake, add x to the right unit's weights and take it from its strongest rival's.

    With two classes and y = ±1, that is: if y(w·x + b) ≤ 0, then w ← w + ηyx and b ← b + ηy.
    A batch adds up its examples' corrections. The loss is the share of mistakes.
    """

    adds_up = replayable = True

    def __init__(self, model: Perceptron) -> None:
        self.perceptron = model

    def __call__(self, x: Tensor, y: Tensor | None) -> Tensor:
        assert y is not None
        model, x, right = self.perceptron, x.flatten(1).float(), y[:, None]
        with torch.no_grad():
            scores = model(x)
            rival_score, rival = scores.scatter(1, right, -torch.inf).max(dim=1, keepdim=True)
            mistake = (scores.gather(1, right) <= rival_score).float()
            # The optimizer subtracts the gradient, hence the signs.
            blame = (
                torch.zeros_like(scores).scatter_(1, rival, mistake).scatter_(1, right, -mistake)
            )
            blame = blame[:, -model.out_features :]  # a lone unit's threshold does not learn
            model.weight.grad, model.bias.grad = blame.t() @ x, blame.sum(dim=0)
        return mistake.mean()

    def descend(
        self, batches: Sequence[tuple[Tensor, Any]], rates: Iterable[float]
    ) -> list[Tensor]:
        model, (xs, ys) = self.perceptron, zip(*batches, strict=True)
        unchanged = type(self) is ErrorCorrection and type(model) is Perceptron
        if not (unchanged and len(xs[0]) == 1 and xs[0].is_cpu and choice.wanted.get()):
            return []
        x, y = torch.cat(xs).flatten(1).float(), torch.cat(ys)
        return list(correct_in_turn(model.weight, model.bias, x, y, list(rates)))
