"""Each step of a sequence, from the steps before it."""

import math
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator
from typing import Any

import numpy as np
import torch
import torch.nn.functional as F
from torch import Tensor

from dlzoo.data.builtin.time_lags import legal_successors
from dlzoo.data.specs.sequences import present
from dlzoo.data.specs.tokens import TextSpec
from dlzoo.data.splits import Data, Split, lanes
from dlzoo.errors import DlzooError
from dlzoo.evaluation.inference import inferring
from dlzoo.kernels import cross_entropy
from dlzoo.kernels.choice import accelerated_by
from dlzoo.models.generation import continuation
from dlzoo.models.recurrent import State
from dlzoo.ranking import Ranking
from dlzoo.rules import Rule, ThroughTime
from dlzoo.tasks.sampling import sampled
from dlzoo.tasks.task import Figures, Scores, Task

LOGITS_AT_ONCE = 4_000_000
STEPS_AT_ONCE = 8_000
LANE_TOKENS = 2_000  # the least that a lane reads, so that its zero state hardly counts
LEAD_IN = 16  # frames drawn and dropped, since no training sequence began with silence
TOKENS_SHOWN, FRAMES_SHOWN = 300, 64


@accelerated_by(cross_entropy.in_place)
def token_nll(logits: Tensor, tokens: Tensor) -> Tensor:
    return F.cross_entropy(logits.transpose(1, 2), tokens, reduction="none")


class NextStep(Task, ABC):
    ranking = Ranking("nll", rising=[])

    @abstractmethod
    def step_nll(self, logits: Tensor, y: Tensor) -> Tensor:
        """(batch, time) nats, which are 0 at padding."""

    def loss(self, x: Tensor, y: Tensor, label_smoothing: float = 0) -> Tensor:
        return self.loss_from([], x, y)[0]

    def loss_from(self, state: State, x: Tensor, y: Tensor) -> tuple[Tensor, State]:
        logits, state = self.model.every_step(x, state)
        return self.step_nll(logits, y).sum() / self.terms(x, y), state

    def terms(self, x: Tensor, y: Tensor) -> Tensor:
        return present(y).sum()

    def backprop_rule(self, settings: Any) -> Callable[..., Rule]:
        super().backprop_rule(settings)
        if settings.label_smoothing:
            raise DlzooError("trainer.label_smoothing is for one label to an example. Set it to 0.")
        return ThroughTime

    def restart_chance(self, least: float) -> float:
        """How often a training sequence starts from a zero state, and not from the last one's."""
        return 1

    def measure(self, split: Split) -> Scores:
        """Nats for each predicted token or frame, over all of them."""
        nats, steps = 0.0, 0
        with inferring():
            for _, y, logits in self._read(split):
                nats += self.step_nll(logits, y).double().sum().item()
                steps += int(present(y).sum())
        return {"nll": nats / steps}

    def figures(self, data: Data, metrics: Scores) -> Figures:
        return iter(())

    @property
    def abilities(self) -> list[str]:
        return ["predict", "predict_proba", *super().abilities[1:], "sample"]

    def _read(self, split: Split) -> Iterator[tuple[Tensor, Tensor, Tensor]]:
        """Batches, each with its logits."""
        assert split.y is not None and self.spec.outputs
        window = split.x.shape[1]
        rows = max(1, min(LOGITS_AT_ONCE // self.spec.outputs, STEPS_AT_ONCE) // window)
        if split.consecutive:
            rows = max(1, min(rows, len(split) * window // LANE_TOKENS))
        state: State = []
        for batch in lanes(len(split), math.ceil(len(split) / rows)):
            x = self.spec.prepare(split.x[batch])
            carried = [s[:, : len(x)] for s in state if split.consecutive]
            logits, state = self.model.every_step(x, carried)
            yield x, split.y[batch], logits

    def _continued(self, start: Tensor, n: int, temperature: float, top_k: int | None) -> Tensor:
        device = self.model.output.weight.device
        return continuation(self.model, start.to(device), n, temperature, top_k).cpu()


class NextToken(NextStep):
    spec: TextSpec

    def step_nll(self, logits: Tensor, y: Tensor) -> Tensor:
        return token_nll(logits, y.long().clamp_min(0)) * present(y)

    def restart_chance(self, least: float) -> float:
        """At least as often as scoring meets a zero state."""
        return max(self.spec.shape[0] / self.spec.context if self.spec.context else 0, least)

    @inferring()
    def start_at_base_rates(self, train: Split) -> None:
        """Then a state that tells nothing gives the common tokens, from which the text recovers."""
        assert train.y is not None and self.spec.outputs
        counts = train.y[present(train.y)].bincount(minlength=self.spec.outputs)
        log_counts = (counts + 0.5).log()
        self.model.output.bias.copy_(log_counts - log_counts.mean())

    def measure(self, split: Split) -> Scores:
        scores = super().measure(split)
        return scores | {"perplexity": math.exp(min(scores["nll"], 700))}

    def text_sample(self) -> str | None:
        return self.sample(n=TOKENS_SHOWN)

    @sampled
    def sample(
        self, n: int = 500, prompt: str = "", temperature: float = 1.0, top_k: int | None = None
    ) -> str:
        """The prompt, and `n` more tokens."""
        drawn = self._continued(self.spec.store([prompt])[0], n, temperature, top_k)
        text = self.spec.spell(drawn.tolist())
        needs_no_space = self.spec.tokens == "words" and not prompt[-1:].strip()
        return prompt + (text.removeprefix(" ") if needs_no_space else text)


class Grammar(NextToken):
    """Strings of the embedded Reber grammar, which judges the predictions."""

    def restart_chance(self, least: float) -> float:
        return 1

    def measure(self, split: Split) -> Scores:
        """A string is an error if at any step the legal successors are not the most active."""
        failures = 0
        with inferring():
            for strings, _, logits in self._read(split):
                legal = legal_successors(strings)
                weakest_legal = logits.where(legal, torch.inf).amin(dim=2)
                strongest_other = logits.where(~legal, -torch.inf).amax(dim=2)
                wrong = (weakest_legal <= strongest_other) & present(strings)
                failures += int(wrong.any(dim=1).sum())
        return NextStep.measure(self, split) | {"error": failures / len(split)}

    def text_sample(self) -> None:
        return None

    @property
    def abilities(self) -> list[str]:
        return [name for name in super().abilities if name != "sample"]


class NextFrame(NextStep):
    """Each frame is a set of binary values, such as the keys of a piano."""

    def step_nll(self, logits: Tensor, y: Tensor) -> Tensor:
        each = F.binary_cross_entropy_with_logits(logits.float(), y.nan_to_num(), reduction="none")
        return each.sum(dim=2) * present(y)

    def figures(self, data: Data, metrics: Scores) -> Figures:
        from dlzoo.figures import sequences

        yield "sample", sequences.piano_roll(torch.as_tensor(self.sample(n=FRAMES_SHOWN)))

    @sampled
    def sample(self, n: int = 500, prompt: Any = None, temperature: float = 1.0) -> np.ndarray:
        """The `n` frames that follow the prompt."""
        silence = torch.zeros(1, self.spec.shape[1])
        start, lead_in = (silence, LEAD_IN) if prompt is None else (self.spec.store([prompt])[0], 0)
        return self._continued(start, lead_in + n, temperature, None)[lead_in:].byte().numpy()
