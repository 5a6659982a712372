"""New examples from a trained model, in the data's own terms."""

import numpy as np
import torch
from torch import nn

from dlzoo.data.spec import Spec
from dlzoo.data.tokens import TextSpec
from dlzoo.errors import DlzooError
from dlzoo.models.generation import continuation
from dlzoo.models.recurrent import Recurrent
from dlzoo.runtime.random import seeded


def writes_sequences(model: nn.Module, spec: Spec) -> bool:
    return isinstance(model, Recurrent) and spec.stepwise and not getattr(spec, "grammar", False)


def sequence(
    model: Recurrent,
    spec: Spec,
    n: int,
    seed: int,
    prompt: object = None,
    temperature: float = 1.0,
    top_k: int | None = None,
) -> str | np.ndarray:
    """The prompt and `n` more tokens as text; or the `n` frames that follow it."""
    if not (temperature >= 0 and (top_k is None or top_k >= 1)):
        raise DlzooError("temperature should be 0 or more, and top_k 1 or more.")
    if isinstance(spec, TextSpec):
        start = spec.store([prompt or ""])[0]
    elif top_k is not None:
        raise DlzooError("top_k is for text. Leave it out.")
    else:
        start = torch.zeros(1, spec.shape[1]) if prompt is None else spec.store([prompt])[0]
    device = model.output.weight.device
    with seeded("sample", seed, device=device):
        drawn = continuation(model, start.to(device), n, temperature, top_k).cpu()
    if not isinstance(spec, TextSpec):
        return drawn.byte().numpy()
    text, before = spec.spell(drawn.tolist()), str(prompt or "")
    needs_no_space = spec.tokens == "words" and not before[-1:].strip()
    return before + (text.removeprefix(" ") if needs_no_space else text)
