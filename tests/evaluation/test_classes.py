"""Scores by class, class weights, the boosting baseline, and how a run shows them."""

import numpy as np
import pandas as pd
import pytest
import torch
from helpers import trained, training_of
from sklearn import ensemble, metrics
from sklearn.utils.class_weight import compute_sample_weight
from tensorboard.backend.event_processing.event_accumulator import EventAccumulator

import dlzoo
from dlzoo.data.specs.spec import Spec
from dlzoo.data.splits import Data, Split
from dlzoo.errors import DlzooError
from dlzoo.evaluation.boosting import affordable_rounds
from dlzoo.figures import thresholds
from dlzoo.figures.labels import shortened
from dlzoo.reporting.summary import summary
from dlzoo.tasks import task_for
from dlzoo.training.weighting import drawn_by_weight, with_balanced_classes

RARE = "dataset=table dataset.path=rare.csv dataset.target=fraud"


def guesses(classes, count=600):
    """A task whose examples are their own logits, many of them tied, and data of uneven classes."""
    rng = np.random.default_rng(0)
    y = np.append(np.arange(classes), rng.binomial(classes - 1, 0.3, count - classes))
    logits = rng.integers(3, size=(count, classes)) + np.eye(classes)[y]
    split = Split(torch.tensor(logits).float(), torch.tensor(y))
    spec = Spec((classes,), "gaussian", classes=[f"c{n}" for n in range(classes)])
    return task_for(torch.nn.Identity(), spec), Data(spec, split[:400], split[:0], split)


def write_rare(path="rare.csv"):
    rng = np.random.default_rng(0)
    x = rng.normal(size=(1500, 3))
    fraud = x[:, 0] + rng.normal(size=1500) > 2.3
    pd.DataFrame(x, columns=list("abc")).assign(fraud=fraud.astype(int)).to_csv(path, index=False)


@pytest.mark.parametrize("classes", [2, 5])
def test_a_classifiers_report_is_scikit_learns(classes):
    task, data = guesses(classes)
    y, p = data.test.y.numpy(), data.test.x.softmax(dim=1).numpy()
    said = p.argmax(axis=1)
    expected = {
        "test/balanced_error": 1 - metrics.balanced_accuracy_score(y, said),
        "test/auc": metrics.roc_auc_score(y, p[:, 1] if classes == 2 else p, multi_class="ovr"),
        "baseline/constant_error": (y != np.bincount(y[:400]).argmax()).mean(),
        "train/count_of_c1": (y[:400] == 1).sum(),
    }
    precision, recall, _, count = metrics.precision_recall_fscore_support(y, said)
    for name, values in {"precision": precision, "recall": recall, "count": count}.items():
        expected |= {f"test/{name}_of_c{n}": value for n, value in enumerate(values)}
    report = task.report(data)
    assert {key: report[key] for key in expected} == pytest.approx(expected)
    assert task.ranking.cost("val/auc", 1) == task.ranking.cost("test/recall_of_a/b", 1) == -1


def test_of_a_thousand_classes_the_worst_are_listed_and_a_table_has_all():
    task, data = guesses(1000, 1200)
    report, [(_, table)] = task.report(data), task.tables(data)
    assert len(report) < 50 and len(summary(report).splitlines()) < 25
    recall = metrics.recall_score(data.test.y, data.test.x.argmax(dim=1), average=None)
    np.testing.assert_allclose(table["recall"], recall)
    assert [v for key, v in report.items() if "recall" in key] == sorted(recall)[:10]


def test_the_drawn_curves_are_scikit_learns():
    _, data = guesses(2)
    y, p = data.test.y.numpy(), data.test.x.softmax(dim=1).numpy()
    roc, recalls = (f.axes[0].lines[0] for _, f in thresholds.curves(p, y, data.spec, "test"))
    np.testing.assert_allclose(
        roc.get_data(), metrics.roc_curve(y, p[:, 1], drop_intermediate=False)[:2]
    )
    precision, recall, _ = metrics.precision_recall_curve(y, p[:, 1])
    np.testing.assert_allclose(recalls.get_xydata()[:0:-1].T, [recall[:-1], precision[:-1]])
    assert f"{metrics.average_precision_score(y, p[:, 1]):.3f}" in recalls.get_label()


def test_long_labels_are_shortened_and_stay_distinct():
    names = shortened(["cat", *(f"{'a' * 30}{middle}{'z' * 30}" for middle in "12")])
    assert names[0] == "cat" and len(set(names)) == 3 and max(map(len, names)) < 25


def test_balanced_weights_are_scikit_learns_and_say_how_often_a_row_is_drawn():
    task, data = guesses(5)
    split, expected = (
        with_balanced_classes(data.test),
        compute_sample_weight("balanced", data.test.y),
    )
    drawn = drawn_by_weight(split.weights, torch.Generator().manual_seed(0)).bincount(minlength=600)
    assert np.abs(drawn.numpy() - expected).max() < 1
    nll = metrics.log_loss(split.y, split.x.double().softmax(dim=1), sample_weight=expected)
    assert task.score(split, "val")["val/weighted_nll"] == pytest.approx(nll)


def test_class_weights_find_a_rare_class_and_the_summary_points_to_them():
    write_rare()
    words = f"model=dbn {RARE} trainer.pretrain.epochs=1 trainer.finetune.epochs=4"
    plain, weighted = trained(words), trained(f"{words} trainer.finetune.class_weight=balanced")
    plain, weighted = (t.task.final_scores(t.data.test, "test") for t in (plain, weighted))
    assert plain["test/recall_of_1"] == 0 and weighted["test/recall_of_1"] >= 0.6
    assert "class_weight" in summary(plain) and "class_weight" not in summary(weighted)


@pytest.mark.parametrize(
    ("words", "watched"),
    [
        ("model=mlp", "val/error"),
        (f"model=mlp {RARE} trainer.watch=chief", "val/balanced_error"),
        (f"model=mlp {RARE} trainer.class_weight=balanced", "val/weighted_nll"),
    ],
)
def test_early_stopping_on_a_users_data_does_not_go_by_the_plain_error(words, watched):
    write_rare()
    training = trained(f"{words} model.hidden=8 trainer.epochs=8 trainer.patience=8")
    assert training.stages[0].watched_key(training.history[0]) == watched
    kept = training.monitor.scores(training.stages[0])[watched]
    assert kept == min(row[watched] for row in training.history)


def test_class_weights_are_refused_without_classes():
    with pytest.raises(DlzooError, match=r"trainer\.class_weight is for classifiers"):
        training_of("model=mlp dataset=wave trainer.class_weight=balanced")


@pytest.mark.parametrize("target", ["fraud", "a"])
def test_the_boosting_baseline_is_scikit_learns_on_the_same_split(target):
    write_rare()
    training = training_of(f"model=mlp {RARE.replace('fraud', target)} dataset.test_size=0.7")
    data, spec = training.data, training.data.spec
    x, y, test = spec.prepare(data.train.x), data.train.y.ravel(), spec.prepare(data.test.x)
    scores = training.task.baselines(data)
    if spec.classes:
        said = ensemble.HistGradientBoostingClassifier().fit(x, y).predict(test)
        expected = metrics.zero_one_loss(data.test.y, said)
        assert scores["baseline/boosting_error"] == pytest.approx(expected)
    else:
        said = ensemble.HistGradientBoostingRegressor().fit(x, y).predict(test)
        expected = metrics.mean_absolute_error(data.test.y, said) * spec.value_scales[0]
        assert scores["baseline/boosting_mae"] == pytest.approx(expected, rel=1e-5)


def test_boosting_gets_fewer_rounds_as_the_work_grows():
    rounds = [affordable_rounds(5000, 20, trees) for trees in (1, 20, 1000)]
    assert rounds[0] == 100 > rounds[1] > rounds[2] == 0


def test_the_summary_says_when_boosting_wins_and_only_then():
    won, lost = (summary({"test/mae": mae, "baseline/boosting_mae": 2.0}) for mae in (3.0, 1.0))
    assert "boosting beats this network in mae (2 against 3)" in won and "beats" not in lost


def test_a_run_has_its_pictures_in_the_format_asked_for_plain_tags_and_repeatable_baselines():
    write_rare()
    run = dlzoo.fit("model=mlp", *RARE.split(), "trainer.epochs=2", "figure_format=svg")
    for name in ("roc", "precision_recall"):
        assert "<svg" in (run.path / f"figures/{name}.svg").read_text(encoding="utf-8")
    tags = EventAccumulator(str(run.path / "tensorboard")).Reload().Tags()["scalars"]
    assert {"train/error", "val/error", "train/loss", "final/test/auc"} <= set(tags)
    assert not [tag for tag in tags if tag.startswith("train/train") or "_of_" in tag]
    assert run.evaluate() | {"seconds": run.metrics["seconds"]} == run.metrics
