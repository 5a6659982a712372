"""How well a model predicts each next step."""

import math

import torch
from torch import Tensor

from dlzoo.data.builtin.time_lags import legal_successors
from dlzoo.data.specs.sequences import present
from dlzoo.data.specs.spec import Spec
from dlzoo.data.specs.tokens import TextSpec
from dlzoo.data.splits import Split, Stream, lanes
from dlzoo.evaluation.inference import inferring
from dlzoo.models.recurrent import Recurrent, State
from dlzoo.rules.next_step import step_nll

SCORES_AT_ONCE = 4_000_000
STEPS_AT_ONCE = 8_000
LANE_TOKENS = 2_000  # the least that a lane reads, so that its zero state hardly counts


@inferring()
def next_step_scores(model: Recurrent, spec: Spec, split: Split) -> dict[str, float]:
    """Nats for each predicted token or frame, over all of them; and for a grammar, the error."""
    assert split.y is not None and spec.outputs
    window = split.x.shape[1]
    rows = max(1, min(SCORES_AT_ONCE // spec.outputs, STEPS_AT_ONCE) // window)
    if carried := isinstance(split, Stream):
        rows = max(1, min(rows, len(split) * window // LANE_TOKENS))
    nats, steps, failures = 0.0, 0, 0
    state: State = []
    for batch in lanes(len(split), math.ceil(len(split) / rows)):
        x, y = spec.prepare(split.x[batch]), split.y[batch]
        scores, state = model.every_step(x, [s[:, : len(x)] for s in state if carried])
        nats += step_nll(scores, y).double().sum().item()
        steps += int(present(y).sum())
        if isinstance(spec, TextSpec) and spec.grammar:
            failures += int(_breaks_grammar(scores, x).sum())
    metrics = {"nll": nats / steps}
    if isinstance(spec, TextSpec) and spec.grammar:
        return metrics | {"error": failures / len(split)}
    if isinstance(spec, TextSpec):
        return metrics | {"perplexity": math.exp(min(metrics["nll"], 700))}
    return metrics


def _breaks_grammar(scores: Tensor, strings: Tensor) -> Tensor:
    """Whether at any step the legal successors are not the most active outputs."""
    legal = legal_successors(strings)
    weakest_legal = scores.where(legal, torch.inf).amin(dim=2)
    strongest_other = scores.where(~legal, -torch.inf).amax(dim=2)
    return ((weakest_legal <= strongest_other) & present(strings)).any(dim=1)
