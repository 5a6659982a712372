"""What `evaluate` says of an RBM's samples."""

import logging
from typing import TYPE_CHECKING

from torch import Tensor

from dlzoo.data.splits import Data, Split
from dlzoo.evaluation.likelihood import Annealing
from dlzoo.evaluation.samples import Statistics, drift, nearest, pearson
from dlzoo.tasks.task import Figures, Scores

if TYPE_CHECKING:
    from dlzoo.tasks.density import Density

VALUES_COMPARED = 50_000_000  # of the training split
ROWS_COMPARED = 5000
MULTIPLY_ADDS = 4_000_000  # of a step of samples, for each chain of annealing
MOST_FOR_EACH_CHAIN = 50
FAR_DRIFT = 1.0  # standard deviations
log = logging.getLogger(__name__)


def judged(task: "Density", data: Data, annealing: Annealing) -> tuple[Scores, Figures]:
    """The samples grow in number with annealing's chains, and in length with its steps."""
    rbm, spec = task.rbm, task.spec
    count = annealing.chains * min(max(MULTIPLY_ADDS // rbm.weight.numel(), 5), MOST_FOR_EACH_CHAIN)
    samples = task.draws(count, min(annealing.steps, 1000))
    splits = {
        "train": data.train.sample(max(VALUES_COMPARED // spec.inputs, 1000)),
        "test": data.test.sample(ROWS_COMPARED),
    }
    widths = [width for _, width in rbm.visible.variables(spec.inputs)]
    statistics = {"samples": Statistics.of(samples, widths)} | {
        name: Statistics.of(spec.prepare(split.x[:]).flatten(1), widths, split.weights)
        for name, split in splits.items()
    }
    train, test = (_values(task, split) for split in splits.values())
    distances = {
        "samples": nearest(samples, train),
        "test": nearest(test, train),
        "train": nearest(train[:ROWS_COMPARED], train, among_them=True),
    }
    starts = task.visible_states(data.train.sample(annealing.chains))[: 2 * annealing.chains]
    moved = drift(rbm, starts, annealing.steps)

    scores = _agreement(statistics) | {"samples/drift": moved[max(moved)]}
    for name, each in distances.items():
        scores[f"{name}/nearest"] = each.mean().item()
        scores[f"{name}/copies"] = (each == 0).float().mean().item()
    _warn(scores, annealing.steps)

    def figures() -> Figures:
        from dlzoo.figures import judging

        yield "sample_statistics", judging.statistics(statistics["test"], statistics["samples"])
        yield "sample_distances", judging.distances(distances)
        yield "sample_drift", judging.drift(moved, FAR_DRIFT)

    return scores, figures()


def _values(task: "Density", split: Split) -> Tensor:
    """Whole examples that the units can take."""
    x = task.completed(task.spec.prepare(split.x[:]).flatten(1))
    return task.rbm.visible.state_of(x)


def _agreement(statistics: dict[str, Statistics]) -> Scores:
    """The training split against the test split shows what the test split's size allows."""
    samples, train, test = (statistics[name] for name in ("samples", "train", "test"))
    scores = {
        "samples/mean_gap": (samples.means - test.means).square().mean().sqrt().item(),
        "train/mean_gap": (train.means - test.means).square().mean().sqrt().item(),
        "samples/pair_pearson": pearson(samples.pairs, test.pairs),
        "train/pair_pearson": pearson(train.pairs, test.pairs),
        "samples/pair_pearson_with_train": pearson(samples.pairs, train.pairs),
    }
    return {name: value for name, value in scores.items() if value is not None}


def _warn(scores: Scores, steps: int) -> None:
    copies = max(scores["test/copies"], scores["train/copies"])
    near = min(scores["test/nearest"], scores["train/nearest"])
    if scores["samples/copies"] > copies + 0.1 or (
        copies < 0.5 and scores["samples/nearest"] < near / 2
    ):
        log.warning(
            "The samples lie nearer to the training examples than real examples do, so the model "
            "copies them. Lower model.hidden, or raise trainer.weight_decay."
        )
    if abs(scores["samples/drift"]) > FAR_DRIFT:
        log.warning(
            f"In {steps:,} steps, chains drift away from the data, so long chains give poor "
            "samples. Train with persistent chains, and with more trainer.gibbs_steps."
        )
