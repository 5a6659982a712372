"""What the loop, the reports and a finished run ask of a task."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Iterator
from typing import TYPE_CHECKING, Any

import numpy as np
from torch import Tensor, nn

from dlzoo.data.specs.spec import Spec
from dlzoo.data.splits import Data, Split
from dlzoo.errors import DlzooError
from dlzoo.evaluation.baselines import linear_model
from dlzoo.evaluation.boosting import boosted_trees
from dlzoo.evaluation.likelihood import Annealing
from dlzoo.evaluation.summaries import OnSummaries
from dlzoo.ranking import Ranking
from dlzoo.rules import Adversarial, Backprop, Consistency, Rule

if TYPE_CHECKING:  # matplotlib is slow to import, so figures are imported where they are drawn
    from matplotlib.figure import Figure

Scores = dict[str, float]
Figures = Iterator[tuple[str, "Figure"]]


class Task(ABC):
    """One model with one kind of data.

    Attributes:
        ranking: its primary metric, and the direction of each.
        stopping_key: the metric that early stopping goes by, if not the primary one.
        has_classes: whether each example has one class, so that classes can be weighted.
        has_probabilities: whether the model gives those of the classes, as `consistency` needs.
        needs_targets: if not, it learns from unlabelled examples as from any others.
        usual_rate: what `lr: auto` stands for.
        generates: whether the run starts chains of its own, from the data's base rates.
        has_codes: whether TensorBoard's projector gets the model's codes.
        exported: the name of what an ONNX file of it gives; None if it can't be exported.
        tracker: what it carries from one epoch's scores to the next, such as an RBM's log Z.
    """

    ranking: Ranking
    stopping_key: str | None = None
    usual_rate = 0.001
    generates = has_classes = has_probabilities = has_codes = False
    needs_targets = True
    exported: str | None = None
    tracker: Any = None

    def __init__(self, model: Any, spec: Spec) -> None:
        self.model, self.spec = model, spec

    @classmethod
    def equip(cls, model: nn.Module, spec: Any) -> None:
        """Give a new model the buffers that `calibrate` fits, so that they are stored with it."""

    # Learning

    @abstractmethod
    def loss(self, x: Tensor, y: Any, label_smoothing: float = 0) -> Tensor:
        """The mean cost of a batch, for backpropagation."""

    def completed(self, x: Tensor) -> Tensor:
        """Prepared inputs, with a draw in place of each value that is still missing."""
        return x

    def terms(self, x: Tensor, y: Any) -> Tensor | int:
        """How many things that is the mean of."""
        return len(x)

    def backprop_rule(self, settings: Any) -> Callable[..., Rule]:
        for name in ("adversarial", "consistency"):
            if getattr(settings, name, 0):
                raise DlzooError(f"The setting {name} is for classifiers. Set it to 0.")
        return Backprop

    def pretraining_rule(self, settings: Any) -> Callable[..., Rule]:
        """For this model as one layer of a stack."""
        return self.backprop_rule(settings)

    def start_at_base_rates(self, train: Split) -> None:
        raise DlzooError("The setting base_rates is for RBMs and for text. Set it to false.")

    def calibrate(self, held_out: Split) -> None:
        """Fit whatever part of the model is fitted to validation data."""

    # Scoring

    @abstractmethod
    def measure(self, split: Split) -> Scores:
        """Metrics by their bare names."""

    def score(self, split: Split, name: str) -> Scores:
        """Metrics keyed `name/...`. An empty split has none."""
        self.model.eval()
        return keyed(f"{name}/", self.measure(split) if len(split) else {})

    def final_scores(self, split: Split, name: str) -> Scores:
        """`score`, and whatever is too slow or too long for every epoch."""
        return self.score(split, name)

    def signs(self, splits: Iterable[Split]) -> Scores:
        """Further curves, from some prepared training examples and some validation examples."""
        return {}

    def baselines(self, data: Data) -> Scores:
        """What simpler methods score on the test split."""
        return {}

    def report(self, data: Data) -> Scores:
        """All that is measured when training ends."""
        test, val = self.final_scores(data.test, "test"), self.final_scores(data.val, "val")
        return test | self.baselines(data) | val

    def final_metrics(self, data: Data) -> Scores:
        return self.report(data) | {"parameters": sum(p.numel() for p in self.model.parameters())}

    def likelihoods(self, data: Data, annealing: Annealing) -> dict[str, Any]:
        """What only `evaluate` measures, since it is slow."""
        return {}

    def judge(self, data: Data, annealing: Annealing) -> tuple[Scores, Figures]:
        """How well its samples resemble the data. Only `evaluate` asks."""
        return {}, iter(())

    # Showing

    def figures(self, data: Data, metrics: Scores) -> Figures:
        from dlzoo.figures import weights

        if self.spec.is_image:
            yield from weights.first_layer(self.model, self.spec)
            yield from weights.feature_maps(self.model, self.spec.prepare(data.shown.x[:1]))

    def tables(self, data: Data) -> Iterator[tuple[str, dict[str, Any]]]:
        """Results that are too long for the metrics: each table's name, and its columns."""
        return iter(())

    def pretraining_figures(self, data: Data, name: str) -> Figures:
        """Of a stack, as far as it has been pretrained."""
        return iter(())

    def text_sample(self) -> str | None:
        return None

    # Using

    @property
    def abilities(self) -> list[str]:
        """The methods that a run has."""
        return ["predict", "encode"] if hasattr(self.model, "encode") else ["predict"]

    def encode(self, x: Tensor) -> Tensor:
        return self.model.encode(x)

    def columns(self, run: Any, examples: Any) -> dict[str, np.ndarray]:
        """What `dlzoo predict` writes for these examples, by heading."""
        return {"prediction": run.predict(examples)}

    def export(self, x: Tensor) -> Tensor:
        """From prepared inputs to what `exported` names."""
        return self.model(x)


class Labelling(Task, ABC):
    """A task whose answers are classes, so that adversarial training suits it."""

    def backprop_rule(self, settings: Any) -> Callable[..., Rule]:
        if getattr(settings, "consistency", 0):
            if not self.has_probabilities:
                raise DlzooError(
                    "The setting consistency needs one class for each example. Set it to 0."
                )
            return Consistency
        return Adversarial if getattr(settings, "adversarial", 0) else Backprop


def rivals(data: Data) -> Iterator[tuple[str, nn.Module]]:
    """Simpler models fitted to a user's own data, each with the start of its metrics' keys."""
    if not data.spec.is_own:
        return
    yield "baseline/", (OnSummaries if hasattr(data.spec, "summary") else linear_model)(data)
    if len(data.spec.shape) == 1 and (trees := boosted_trees(data)):
        yield "baseline/boosting_", trees


def keyed(start: str, scores: Scores) -> Scores:
    return {f"{start}{metric}": value for metric, value in scores.items()}


def means_over(split: Split, **each: Tensor) -> Scores:
    """Their means, and their weighted means too if the split's examples have weights."""
    if split.weights is None:
        return means(**each)
    shares = split.weights / split.weights.mean()
    weighted = means(**{metric: values * shares for metric, values in each.items()})
    return means(**each) | keyed("weighted_", weighted)


def means(**each: Tensor) -> Scores:
    """Of values for each example."""
    return {metric: values.double().mean().item() for metric, values in each.items()}
