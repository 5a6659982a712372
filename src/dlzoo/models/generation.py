"""New sequences from a model of the next step."""

import torch
from torch import Tensor

from dlzoo.models.recurrent import Recurrent

PROMPT_STEPS_AT_ONCE = 1000


@torch.no_grad()
def continuation(
    model: Recurrent, prompt: Tensor, steps: int, temperature: float = 1, top_k: int | None = None
) -> Tensor:
    """The steps that follow a prompt of (time,) tokens or (time, features) binary frames.

    Each is drawn from the model's scores over `temperature`, and fed back in. At 0, the likeliest.
    """
    model.eval()
    drawn, state = prompt.new_empty(steps, *prompt.shape[1:]), None
    unread = prompt[None].split(PROMPT_STEPS_AT_ONCE, dim=1)
    for step in range(steps):
        for piece in unread:
            h, state = model.read(piece, state)
        scores = model.output(h[0, -1])
        if prompt.is_floating_point():
            drawn[step] = scores > temperature * torch.rand_like(scores).logit_(eps=1e-9)
        else:
            drawn[step] = _token(scores, temperature, top_k)
        unread = (drawn[None, step : step + 1],)
    return drawn


def _token(scores: Tensor, temperature: float, top_k: int | None) -> Tensor:
    """The best score under Gumbel noise is a draw from the softmax."""
    if top_k is not None and top_k < len(scores):
        scores, tokens = scores.topk(top_k)
        return tokens[_token(scores, temperature, None)]
    return (scores - temperature * torch.empty_like(scores).exponential_().log_()).argmax()
