"""Which pictures a model and its data get."""

from collections.abc import Iterator
from typing import Any

import torch
from matplotlib.figure import Figure

from dlzoo.data.builtin.strings import StringSpec
from dlzoo.data.specs.forecasting import SeriesSpec
from dlzoo.data.specs.sequences import FrameSpec
from dlzoo.data.splits import Data
from dlzoo.evaluation.inference import over_rows
from dlzoo.evaluation.report import Report
from dlzoo.models import RBM, Attention, BeliefNet, Recurrent
from dlzoo.models.layer import Reconstructor
from dlzoo.runs import sampling
from dlzoo.runs.figures import (
    codes,
    curves,
    decisions,
    reconstructions,
    samples,
    sequences,
    weights,
)
from dlzoo.training.stage import Stage

Figures = Iterator[tuple[str, Figure]]
FRAMES_SAMPLED = 64


@torch.no_grad()
def of_pretraining(stage: Stage, data: Data) -> Figures:
    if not (data.spec.is_image and isinstance(stage.scored, Reconstructor)):
        return
    if stage.transform is None:
        for name, figure in weights.first_layer(stage.trained, data.spec):
            yield f"{stage.name}/{name}", figure
    methods = {stage.name: stage.scored.eval().reconstruct}
    yield f"{stage.name}/reconstructions", reconstructions.rows(methods, data.spec, data.shown)


@torch.no_grad()
def of_run(report: Report, history: list[dict[str, Any]]) -> Figures:
    model, spec = report.model, report.data.spec
    if history:
        yield "curves", curves.learning_curves(history)
        yield from curves.gradient_sizes(history)
    if spec.is_image and not isinstance(model, Recurrent):
        yield from weights.first_layer(model, spec)
        yield from weights.feature_maps(model, spec.prepare(report.data.shown.x[:1]))
    if spec.is_image and isinstance(model, RBM):
        images = sampling.sample(model, spec, n=50)
        yield "samples", samples.grid(images, spec, "50 chains, after 1,000 Gibbs steps", 10)
    if spec.is_image and isinstance(model, BeliefNet):
        classes = (spec.classes or [])[:10]
        images = sampling.sample(model, spec, n=10 * len(classes), label=classes)
        yield "samples", samples.grid(images, spec, "One row for each class, after 1,000 steps", 10)
    if isinstance(model, Reconstructor):
        yield from _of_reconstructor(model, report)
    elif isinstance(spec, SeriesSpec):
        yield "forecast", sequences.forecast(report, spec)
    elif isinstance(spec, StringSpec):
        if isinstance(model, Attention):
            yield "attention", sequences.attention(model, spec, report.data.shown)
    elif spec.stepwise:
        if isinstance(model, Recurrent) and isinstance(spec, FrameSpec):
            frames = sampling.sample(model, spec, n=FRAMES_SAMPLED)
            yield "sample", sequences.piano_roll(torch.as_tensor(frames))
    else:
        yield from _of_predictor(report)


def _of_reconstructor(model: Reconstructor, report: Report) -> Figures:
    spec, split = report.data.spec, report.data.shown
    methods = {"model": model.reconstruct}
    if report.pca is not None:
        methods = {"autoencoder": model.reconstruct, "PCA": report.pca.reconstruct}
        yield (
            "codes",
            codes.maps({"Autoencoder": model.encode, "PCA": report.pca.encode}, spec, split),
        )
    if spec.is_image:
        yield "reconstructions", reconstructions.rows(methods, spec, split)
    if "test/precision_at_1" in report.metrics:
        yield "retrieval", codes.retrieval(report.metrics, model.code_size)


def _of_predictor(report: Report) -> Figures:
    model, spec, split = report.model, report.data.spec, report.data.shown.sample(20_000)
    if not spec.classes:
        if spec.is_own and spec.values == 1:
            yield "predictions", decisions.predicted_against_true(model, spec, split)
        elif spec.inputs == spec.values == 1:
            yield "fit", decisions.fitted_curve(model, spec, split)
        return
    scores = over_rows(lambda x: model(spec.prepare(x)), split.x)
    split_name = "validation" if len(report.data.val) else "test"
    yield "confusion", decisions.confusion(scores, spec, split, split_name)
    if spec.is_image and split.y is not None and (scores.argmax(dim=1) != split.y).any():
        yield "mistakes", decisions.worst_mistakes(scores, spec, split, split_name)
    if spec.shape == (2,) and not getattr(spec, "categories", None) and split.x.shape[1] == 2:
        yield "boundary", decisions.boundary(model, spec, split)
