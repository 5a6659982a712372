"""New examples from a trained model, in the data's own terms."""

import inspect
from collections.abc import Callable
from numbers import Integral, Real
from os import PathLike
from pathlib import Path
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn

from dlzoo.data.readers.rows import read_rows
from dlzoo.data.specs.columns import TableSpec
from dlzoo.data.specs.spec import Spec
from dlzoo.data.specs.tokens import TextSpec
from dlzoo.errors import DlzooError, unknown
from dlzoo.models.belief_net import BeliefNet
from dlzoo.models.generation import continuation
from dlzoo.models.rbm import RBM
from dlzoo.models.recurrent import Recurrent
from dlzoo.runtime.random import seeded
from dlzoo.samplers import dreams

LEAD_IN = 16  # frames drawn and dropped, since no training sequence began with silence
LEAST = {"n": 1, "steps": 1, "frames": 1, "top_k": 1, "temperature": 0}


def can_sample(model: nn.Module, spec: Spec) -> bool:
    if isinstance(model, Recurrent):
        return spec.stepwise and not getattr(spec, "grammar", False)
    return isinstance(model, RBM | BeliefNet)


@torch.no_grad()
def sample(model: nn.Module, spec: Spec, seed: int = 0, **how: Any) -> Any:
    """Text or an array. Those of `how` that are None keep their defaults."""
    draw: Callable[..., Any] = _sequence if isinstance(model, Recurrent) else _examples
    offered = list(inspect.signature(draw).parameters)[2:]
    how = {key: value for key, value in how.items() if value is not None}
    for key, value in how.items():
        if key not in offered:
            raise DlzooError(f"This run's samples take {', '.join(offered)} and seed, not {key}.")
        if key in LEAST and not isinstance(value, Real if key == "temperature" else Integral):
            raise DlzooError(f"{key} should be a whole number, not {value!r}.")
        if key in LEAST and not value >= LEAST[key]:
            raise DlzooError(f"{key} should be {LEAST[key]} or more, not {value}.")
    with seeded("sample", seed, device=next(model.parameters()).device):
        return draw(model, spec, **how)


def _sequence(
    model: Recurrent,
    spec: Spec,
    n: int = 500,
    prompt: Any = None,
    temperature: float = 1.0,
    top_k: int | None = None,
) -> str | np.ndarray:
    """The prompt and `n` more tokens as text; or the `n` frames that follow it."""
    if isinstance(spec, TextSpec):
        start = spec.store([prompt or ""])[0]
    elif top_k is not None:
        raise DlzooError("top_k is for text. Leave it out.")
    else:
        start = torch.zeros(1, spec.shape[1]) if prompt is None else spec.store([prompt])[0]
    lead_in = LEAD_IN if prompt is None and start.is_floating_point() else 0
    start = start.to(model.output.weight.device)
    drawn = continuation(model, start, lead_in + n, temperature, top_k)[lead_in:].cpu()
    if not isinstance(spec, TextSpec):
        return drawn.byte().numpy()
    text, before = spec.spell(drawn.tolist()), prompt or ""
    needs_no_space = spec.tokens == "words" and not before[-1:].strip()
    return before + (text.removeprefix(" ") if needs_no_space else text)


def _examples(
    model: RBM | BeliefNet,
    spec: Spec,
    n: int | None = None,
    steps: int = 1000,
    frames: int | None = None,
    label: Any = None,
    given: Any = None,
) -> np.ndarray:
    """(n, ...) means at the ends of `n` Gibbs chains; with `frames`, (frames, n, ...) along them.

    Args:
        given: examples with NaN for the values to fill in. There is one chain for each, or `n`
            for a single one.
    """
    bottom, hold = model if isinstance(model, RBM) else next(iter(model)), None
    if given is not None:
        known = _prepared_with_gaps(given, spec).to(bottom.weight.device)
        if len(known) > 1 and n not in (None, len(known)):
            raise DlzooError(
                f"Each of the {len(known)} given examples gets one chain. Leave out n."
            )
        n, hold = n or len(known), lambda v: v.where(known.isnan(), known)
    start = _independent_draws(bottom, spec, n or 64)
    # A chain changes most at first.
    stops = np.geomspace(1, steps, frames).round().astype(int).tolist() if frames else [steps]
    stops[-1] = steps
    if isinstance(model, BeliefNet):
        labels = None if label is None else _class_numbers(label, spec, len(start)).to(start.device)
        states = dreams.of_belief_net(model, start, stops, hold, labels)
    elif label is None:
        states = dreams.of_rbm(model, start, stops, hold or (lambda v: v))
    else:
        raise DlzooError("An RBM knows no classes. For label, train model=dbn trainer=up_down.")
    seen = np.stack([spec.as_returned(state) for state in states])
    return seen if frames else seen[0]


def _independent_draws(rbm: RBM, spec: Spec, count: int) -> Tensor:
    """Each input at its rate in the training data."""
    mean = rbm.visible_bias.new_tensor(spec.base_rates or [0.5] * spec.inputs).expand(count, -1)
    return rbm.visible.sample(rbm.visible.drive_for(mean), rbm.visible.size(mean))


def _prepared_with_gaps(given: Any, spec: Spec) -> Tensor:
    if spec.units == "softmax":
        raise DlzooError("Word counts depend on their total, so they can't be filled in.")
    if isinstance(spec, TableSpec) and (spec.named or spec.gappy):
        raise DlzooError("Filling in is for runs on images or whole arrays, not on tables.")
    if isinstance(given, str | PathLike):
        given = np.concatenate([*read_rows(Path(given), spec.inputs, True, spec.reading(names=()))])
    values = np.ma.filled(np.ma.asanyarray(given).astype(np.float32), np.nan)
    gaps = torch.from_numpy(np.isnan(values))
    if not gaps.any():
        raise DlzooError("Nothing is missing from the given examples. Mark what to fill with NaN.")
    prepared = spec.prepare(spec.store(np.where(gaps, 0, values))).flatten(1)
    return prepared.masked_fill(gaps.reshape(prepared.shape), torch.nan)


def _class_numbers(label: Any, spec: Spec, count: int) -> Tensor:
    """One label for all chains, or several that share them out in turn."""
    names = [str(name) for name in spec.classes or ()]
    wanted = [str(one) for one in np.atleast_1d(label)]
    if strange := [name for name in wanted if name not in names]:
        raise unknown("label", strange[0], names)
    return torch.tensor([names.index(wanted[n * len(wanted) // count]) for n in range(count)])
