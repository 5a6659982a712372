"""Unlabelled examples are learnt from, and hidden labels are not."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
import torch
import torch.nn.functional as F
from helpers import assert_same_weights, backprop, training_of
from PIL import Image

import dlzoo
from dlzoo.config.compose import compose
from dlzoo.data.specs.spec import Spec
from dlzoo.data.user import few_labels, splitting
from dlzoo.errors import DlzooError
from dlzoo.models import MLP
from dlzoo.rules import Backprop, Consistency
from dlzoo.runs.building import build_training
from dlzoo.runs.loading import build_data
from dlzoo.sklearn import DBNClassifier
from dlzoo.training.auto_sizes import adapted
from dlzoo.training.loop import Observer

QUICK = "device=cpu model.hidden=[8,6] trainer.pretrain.epochs=2 trainer.finetune.epochs=3"


def data_of(settings, given=None):
    return build_data(compose(settings.split()), given=given)


def visits(rows=200, labelled=40):
    rng = np.random.default_rng(0)
    frame = pd.DataFrame({"a": rng.normal(size=rows), "ward": rng.choice(["n", "s"], rows)})
    frame["ill"] = np.where(frame.a > 0, "yes", "no")
    frame.loc[labelled:, ["ill", "ward"]] = "", "e"
    frame.loc[labelled:, "a"] += 10
    return frame


def test_labels_are_drawn_in_equal_shares_and_validation_counts_among_them():
    whole, few = data_of("dataset=digits"), data_of("dataset=digits dataset.labels=300")
    assert torch.cat([few.train.y, few.val.y]).bincount().tolist() == [30] * 10
    assert len(few.val) == 45 and len(few.pool) == len(whole.train) + len(whole.val) - 45
    assert few.test.x.equal(whole.test.x) and few.pool.y is None
    assert not len(data_of("dataset=digits dataset.labels=50").val)
    assert not data_of("dataset=digits dataset.labels=300 dataset.seed=1").val.x.equal(few.val.x)


def test_a_class_that_runs_out_leaves_its_share_to_the_others():
    labels = np.repeat([0, 1, 2], [2, 50, 50])
    train, _ = few_labels.kept_labels(np.arange(102), labels, 20, 0, seed=0)
    assert np.bincount(labels[train]).tolist() == [2, 9, 9]


@pytest.mark.parametrize("own", [False, True])
def test_scrambling_the_hidden_labels_changes_no_weight(monkeypatch, own):
    digits, drawn, draw = data_of("dataset=digits dataset.val_size=0"), [], few_labels.kept_labels

    def drawn_once(*arguments):
        drawn.append(drawn[0] if drawn else draw(*arguments))
        return drawn[0]

    def trained_on(y):
        if own:
            config = compose([*QUICK.split(), "dataset=memory", "dataset.labels=250"])
            data = build_data(config, given=(digits.train.x.flatten(1).numpy(), y.numpy()))
        else:
            config, whole = compose(QUICK.split()), replace(digits.train, y=y)
            data = replace(digits, train=whole[:-300], val=whole[-300:])
            data = few_labels.with_hidden_labels(data, 250, seed=0)
        (training := build_training(adapted(config, data), data)).run(Observer())
        assert len(data.val) and type(training.stages[-1].rule) is Consistency
        return training

    for module in (few_labels, splitting):
        monkeypatch.setattr(module, "kept_labels", drawn_once)
    first, kept = trained_on(digits.train.y), np.concatenate(drawn[0])
    scrambled = torch.randint_like(digits.train.y, 10)
    scrambled[kept] = digits.train.y[kept]
    second = trained_on(scrambled)
    assert_same_weights(first.model, second.model)
    assert first.history == second.history


def test_a_tables_unlabelled_rows_reach_preprocessing_and_pretraining(caplog):
    visits().to_csv("t.csv", index=False)
    table = "dataset=table dataset.path=t.csv dataset.target=ill"
    training = training_of(f"{QUICK} {table}")
    data = training.data
    assert len(data.pool) - len(data.train) == 160
    assert data.spec.categories["ward"] == ["e", "n", "s"] and data.spec.centres[0] > 7
    assert [stage.examples for stage in training.stages] == [len(data.pool)] * 3
    without = data_of(f"{table} dataset.use_unlabelled=false")
    assert without.pool is None and without.test.y.equal(data.test.y)

    run = dlzoo.fit(*QUICK.split(), *table.split())
    assert "160 unlabelled examples" in (run.path / "train.log").read_text()
    assert run.evaluate()["test/nll"] == pytest.approx(run.metrics["test/nll"])


def test_a_separate_file_gives_what_empty_targets_give():
    frame = visits()
    pd.concat([frame[40:], frame[:40]]).to_csv("all.csv", index=False)
    frame[:40].to_csv("some.csv", index=False)
    frame[40:][["ward", "a"]].to_csv("more.csv", index=False, sep=";")
    one = data_of("dataset=table dataset.target=ill dataset.path=all.csv")
    two = data_of(
        "dataset=table dataset.target=ill dataset.path=some.csv dataset.unlabelled=more.csv"
    )
    torch.testing.assert_close(one.spec.prepare(one.pool.x), two.spec.prepare(two.pool.x))
    assert one.test.y.equal(two.test.y)


def test_arrays_and_images_take_a_path_of_more(tmp_path):
    x = np.random.default_rng(0).integers(256, size=(70, 5, 5), dtype=np.uint8)
    np.savez("x.npz", x=x[:20], y=np.arange(20) % 2)
    np.save("more.npy", x[20:])
    for n, image in enumerate(x):
        (folder := tmp_path / (f"x/{n % 2}" if n < 20 else "more")).mkdir(
            parents=True, exist_ok=True
        )
        Image.fromarray(image).save(folder / f"{n}.png")
    for kind, path, more in (("arrays", "x.npz", "more.npy"), ("images", "x", "more")):
        data = data_of(f"dataset={kind} dataset.path={path} dataset.unlabelled={more}")
        assert len(data.pool) == len(data.train) + 50
        assert {image.tobytes() for image in x[20:]} < {i.numpy().tobytes() for i in data.pool.x}


def test_unlabelled_copies_and_groups_of_held_out_rows_are_left_out():
    frame = visits(40).assign(patient=np.arange(40))
    again = frame.assign(ill="", a=frame.a + 100)
    for rows, group in ((again, "dataset.group=patient"), (frame.assign(ill=""), "")):
        both = pd.concat([frame, rows], ignore_index=True)
        data = data_of(f"dataset=memory dataset.target=ill {group}", both)
        assert len(data.pool) == 2 * len(data.train)


def test_consistency_follows_the_gradient_of_its_written_cost():
    model, x, y = MLP(5, 3, [7]), torch.randn(9, 5), torch.tensor([0, 2])
    spec = Spec((5,), "gaussian", classes=[0, 1, 2])
    rule = backprop(model, Consistency, spec, consistency=2.0, entropy=0.3)
    early, numbers = (
        torch.tensor([0.7, 0.2, 0.1]),
        {"step": 0.4, "ramp": 1.0, "fit": 1.0, "waited": 0.0},
    )
    state = {name: torch.tensor(number) for name, number in numbers.items()}
    rule.load_state_dict(state | dict.fromkeys(("early", "labelled", "recent"), early))
    logits = model(probe := x.clone().requires_grad_())
    classes = torch.cat([y, logits[2:].argmax(dim=1)])
    [g] = torch.autograd.grad(F.cross_entropy(logits, classes), probe)
    p, after = logits[2:].softmax(1).detach(), model(x + 0.4 * F.normalize(g))
    q = after[2:].softmax(1)
    cost = F.cross_entropy(after[:2], y) + 2 * (p * (p / q).log() - 0.3 * q * q.log()).sum() / 7
    recent = early.lerp(q.mean(dim=0).detach(), early * 7 / 20)
    cost = cost - 2 * 3 * (early[0] / recent[0] - 1 / 0.9) * q[:, 0].mean()  # the one that has lost
    expected = torch.autograd.grad(cost, list(model.parameters()))
    rule(x, y)
    torch.testing.assert_close([p.grad for p in model.parameters()], list(expected))


def test_consistency_is_on_only_where_most_examples_are_unlabelled():
    cases = {"=100": Consistency, "=1000": Backprop, "=100 trainer.consistency=0": Backprop}
    for settings, rule in cases.items():
        assert type(training_of(f"model=mlp dataset.labels{settings}").stages[0].rule) is rule


def test_the_estimator_gains_from_unlabelled_examples_of_unequal_classes():
    rng, y = np.random.default_rng(0), (np.arange(1000) % 7 == 0).astype(int)
    x = rng.normal(size=(1000, 20)) + np.outer(y, np.full(20, 1.2))
    known = np.isin(np.arange(1000), [0, 7, 14, 1, 2, 3])  # as many of each
    net = DBNClassifier([16], pretrain_epochs=0, epochs=35, batch_size=32, random_state=0)
    alone = net.fit(x[known], y[known]).score(x, y)
    assert net.fit(x, np.where(known, y, -1)).classes_.tolist() == [0, 1]
    assert net.score(x, y) > max(alone, 0.97) and abs(net.predict(x).mean() - 1 / 7) < 0.03


@pytest.mark.parametrize(("count", "mend"), [(5, "too few for 10 classes"), (5000, "only 1,437")])
def test_impossible_counts_are_refused(count, mend):
    with pytest.raises(DlzooError, match=mend):
        data_of(f"dataset=digits dataset.labels={count}")
