"""Sequences with a label or a value each, from arrays, lists and long tables."""

import numpy as np
import pandas as pd
import pytest
import torch

import dlzoo
from dlzoo import DlzooError
from dlzoo.config.compose import compose
from dlzoo.models import Recurrent
from dlzoo.reporting.board import Board
from dlzoo.runs.building import prepare
from dlzoo.runs.loading import build_data
from dlzoo.training.loop import Observer

QUICK = "model.hidden=8", "trainer.epochs=8", "trainer.lr=0.03", "device=cpu"


@pytest.fixture(autouse=True)
def no_pictures(monkeypatch):
    monkeypatch.setattr(Board, "add_figures", lambda *_: None)


def ramps(count=100, seed=0):
    """Whether the first feature rises or falls: only the order of the steps tells."""
    rng = np.random.default_rng(seed)
    y = rng.choice(["up", "down"], count)
    lines = (np.linspace(-1, 1, rng.integers(4, 20)) * (1 if c == "up" else -1) for c in y)
    return [np.column_stack([500 + 40 * x, rng.normal(size=len(x))]) for x in lines], y


def padded(sequences):
    return np.array(
        [np.pad(x, ((0, 25 - len(x)), (0, 0)), constant_values=np.nan) for x in sequences]
    )


def long(sequences, y):
    rows = (
        pd.DataFrame(
            {"id": f"s{n}", "t": range(len(x)), "a": x[:, 0], "b": x[:, 1], "label": label}
        )
        for n, (x, label) in enumerate(zip(sequences, y, strict=True))
    )
    frame = pd.concat(rows, ignore_index=True)
    return frame.assign(side=np.where(frame.b > 0, "left", "right"))


@pytest.mark.parametrize("model", ["rnn", "lstm", "gru", "peephole_lstm", "cnn_lstm"])
def test_every_recurrent_model_learns_sequences_of_any_lengths(model):
    x, y = ramps()
    np.savez("x.npz", x=padded(x), y=y)
    training = prepare(compose([f"model={model}", "dataset=arrays", "dataset.path=x.npz", *QUICK]))
    training.run(Observer())
    assert training.task.score(training.data.test, "test")["test/error"] == 0


def test_an_answer_depends_on_its_own_sequence_alone(command):
    x, y = ramps()
    run = dlzoo.load(dlzoo.fit("model=lstm", *QUICK, data=(x, y)).path)
    new, labels = ramps(12, seed=1)
    new[3] = new[3].repeat(30, axis=0)
    alone = np.concatenate([run.predict_proba(sequence) for sequence in new])
    np.testing.assert_allclose(run.predict_proba(new), alone, atol=1e-5)
    np.savez("new.npz", x=padded(new[4:]), y=labels[4:])
    command("predict", f"run={run.path}", "input=new.npz", "output=a.csv")
    assert pd.read_csv("a.csv").prediction.tolist() == labels[4:].tolist()
    assert run.evaluate(input="new.npz")["test/error"] == 0 == run.metrics["baseline/error"]
    assert run.evaluate(data=(x, y))["test/nll"] == run.metrics["test/nll"]
    with pytest.raises(DlzooError, match=r"shape \(time, 2\), but the input's steps have 3"):
        run.predict(np.ones((4, 9, 3)))


def test_rows_of_an_array_are_sequences_of_one_feature_with_a_value_each():
    x = np.random.default_rng(0).normal(size=(200, 6))
    run = dlzoo.fit("model=gru", *QUICK, data=(x, 100 + 10 * x[:, -1]))
    assert run.metrics["test/mae"] < 2.5  # a constant has 8
    assert run.predict(x[:3]).shape == (3,) and run.predict(x[0, 2:]).shape == (1,)


def test_a_long_table_in_any_order_gives_an_answer_for_each_group(command):
    frame = long(*ramps())
    frame.loc[frame.t > 0, "label"] = None
    frame.loc[::17, "b"] = np.nan
    frame.sample(frac=1, random_state=0).to_csv("x.csv", index=False)
    table = "dataset=table", "dataset.path=x.csv", "dataset.group=id", "dataset.target=label"
    run = dlzoo.load(dlzoo.fit("model=lstm", *table, *QUICK).path)
    assert (run.spec.date, run.spec.of_step.columns) == ("t", ["a", "b", "side"])
    assert run.evaluate()["test/error"] == 0
    x, y = ramps(12, seed=1)
    (new := long(x, y))[::-1].to_csv("new.csv", index=False)
    command("predict", f"run={run.path}", "input=new.csv", "output=a.csv")
    found = pd.read_csv("a.csv")[::-1]
    assert found.id.tolist() == [f"s{n}" for n in range(12)] and (found.prediction == y).all()
    assert (run.predict(new.drop(columns="label")) == y).all()
    assert run.evaluate(input="new.csv")["examples"] == 12


def read(data, *settings):
    return build_data(compose(["model=lstm", "dataset=memory", *settings]), given=data)


@pytest.mark.parametrize("as_table", [False, True])
def test_only_training_sequences_set_the_scales_and_copies_stay_together(as_table):
    def data_of(x):
        names = "dataset.group=id", "dataset.target=label"
        return read(long(x * 2, [*y, *y]), *names) if as_table else read((x * 2, [*y, *y]))

    x, y = ramps(40)
    data = data_of(x)
    train, test = ({row[0, 2].item() for row in split.x[:]} for split in (data.train, data.test))
    assert not train & test
    changed = data_of([s * 9 if n in data.test.x.rows else s for n, s in enumerate(x)])
    assert changed.spec.step["centres"] == data.spec.step["centres"]


def test_sequences_without_a_label_join_the_pool():
    x, y = ramps(60)
    few = np.where(np.arange(60) < 20, y == "up", -1)
    run = dlzoo.fit("model=gru", *QUICK[:2], data=(x, few))
    assert sum(run.spec.split_sizes) == 20 and np.isfinite(run.metrics["test/nll"])
    data = read(long(x, np.where(few < 0, "", y)), "dataset.group=id", "dataset.target=label")
    assert len(data.inputs) == len(data.train) + 40


def test_images_are_still_images():
    images = np.random.default_rng(0).random((20, 8, 8))
    assert read((images, np.arange(20) % 2)).spec.is_image
    assert not read((images[..., :2], np.arange(20) % 2)).spec.is_image


def test_bad_sequences_are_refused_by_place():
    x, y = ramps(20)
    frame, names = long(x, y), ("dataset.group=id", "dataset.target=label")
    for data, settings, message in (
        (([*x[:-1], x[0][:, :1]], y), (), "sequence 19 has"),
        (([*x[:-1], x[0] * np.inf], y), (), "Sequence 19: .* infinite"),
        ((x, None), (), "needs a label or a value"),
        ((x[:5], y[:5]), (), "has 5 sequences"),
        (frame[:0], names, "has no values"),
        (frame, names[1:], "Set dataset.group"),
        (frame.assign(label=frame.t % 2), names, "row .* differs from a later row of its group"),
    ):
        with pytest.raises(DlzooError, match=message):
            read(data, *settings)


def test_one_long_sequence_does_not_make_the_others_long():
    model, lengths, steps = Recurrent((400, 1), 1, "lstm", [3]), [2, 400, 3] + [2] * 20, []
    x = torch.randn(23, 400, 1).masked_fill(
        (torch.arange(400) >= torch.tensor(lengths)[:, None])[..., None], torch.nan
    )
    expected = model.read(x)[0][range(23), np.subtract(lengths, 1)]
    model.layers[0].register_forward_pre_hook(lambda _, given: steps.append(given[0].numel()))
    torch.testing.assert_close(model.encode(x), expected)
    assert sum(steps) < 2 * sum(lengths)
