"""Runs on text, series and other sequences, through the commands and the Python methods."""

from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import torch
from helpers import trained
from tensorboard.backend.event_processing.event_accumulator import EventAccumulator

import dlzoo
from dlzoo import DlzooError
from dlzoo.data.builtin import strings
from dlzoo.data.splits import Data, Split

LINE = "le café <b>noir</b>\n"


@pytest.fixture(scope="module")
def text_run(tmp_path_factory):
    folder = tmp_path_factory.mktemp("text")
    (folder / "my 文.txt").write_text(LINE * 150, encoding="utf-8")
    settings = "model=lstm model.hidden=24 dataset.window=20 trainer.batch_size=8 trainer.lr=0.03"
    paths = f"dataset.path={folder}/my 文.txt", f"output_dir={folder}/run"
    return dlzoo.fit("dataset=text", *settings.split(), "trainer.epochs=10", *paths)


@pytest.fixture(scope="module")
def prices():
    """Eighteen-fold growth under a weekly pattern, newest first."""
    days = np.arange(300)
    close = 100 * 1.01**days * (1 + 0.05 * np.sin(days * 2 * np.pi / 7))
    dates = pd.date_range("2020-01-01", periods=300)
    return pd.DataFrame({"Date": dates, "Close": close, "Volume": days % 2})[::-1]


@pytest.fixture(scope="module")
def series_run(tmp_path_factory, prices):
    folder = tmp_path_factory.mktemp("series")
    prices[3:].to_csv(folder / "prices.csv", index=False)
    settings = "dataset.target=close dataset.inputs=[Volume] dataset.horizon=3 dataset.window=14"
    paths = f"dataset.path={folder}/prices.csv", f"output_dir={folder}/run"
    return dlzoo.fit(
        "model=cnn_lstm", "dataset=series", *settings.split(), "trainer.epochs=25", *paths
    )


def test_a_loaded_text_run_continues_a_prompt(text_run, command):
    run = dlzoo.load(text_run.path)
    assert run.sample(33, prompt="le café", temperature=0) == LINE * 2
    assert run.predict(["le caf", "le café <b>no"]).tolist() == ["é", "i"]
    command("sample", f"run={run.path}", "n=13", "prompt=le café", "top_k=1", "output=a.txt")
    assert Path("a.txt").read_text(encoding="utf-8") == LINE


def test_the_seed_fixes_a_sample_and_the_callers_random_state_is_left_alone(text_run):
    before = torch.get_rng_state()
    first, again, other = (text_run.sample(50, seed=seed, temperature=5) for seed in (1, 1, 2))
    assert first == again != other and torch.get_rng_state().equal(before)


@pytest.mark.parametrize(
    ("setting", "message"),
    [
        ("prompt=le thé", "Character 4 of 'le t', 't', is not in the text"),
        ("temperature=-1", "temperature should be 0 or more"),
        ("n=many", "n should be a whole number"),
        ("output=a.png", "ends in .txt"),
    ],
)
def test_a_wrong_request_for_a_sample_is_named(text_run, command, setting, message):
    with pytest.raises(SystemExit, match=message):
        command("sample", f"run={text_run.path}", setting)


def test_samples_reach_tensorboard_as_plain_text_during_training(text_run):
    events = EventAccumulator(str(text_run.path / "tensorboard")).Reload()
    samples = [e.tensor_proto.string_val[0].decode() for e in events.Tensors("sample/text_summary")]
    assert len(samples) > 1
    assert all(line.startswith("    ") for sample in samples for line in sample.splitlines())


def test_a_changed_file_is_noticed_and_a_moved_one_is_followed(text_run, tmp_path):
    (tmp_path / "moved.txt").write_text(LINE * 150, encoding="utf-8")
    assert text_run.evaluate(path="moved.txt")["test/nll"] == text_run.metrics["test/nll"]
    (tmp_path / "moved.txt").write_text(LINE.replace("é", "è") * 150, encoding="utf-8")
    with pytest.raises(DlzooError, match="has changed since this run began"):
        text_run.evaluate(path="moved.txt")


def test_a_trending_series_is_forecast_far_better_than_by_its_last_value(series_run):
    assert series_run.metrics["test/mae"] < 0.2 * series_run.metrics["baseline/mae"]
    assert (series_run.path / "figures/forecast.png").exists()


def test_predict_forecasts_past_the_end_of_a_file_a_frame_or_an_array(series_run, prices, command):
    prices[3:][["Volume", "Close", "Date"]].to_csv("known.csv", sep=";", decimal=",", index=False)
    command("predict", f"run={series_run.path}", "input=known.csv", "output=next.csv")
    written, future = pd.read_csv("next.csv", parse_dates=["Date"]), prices[2::-1]
    assert written.Date.tolist() == future.Date.tolist()
    np.testing.assert_allclose(written.prediction, future.Close, rtol=0.02)
    rows = prices[:2:-1][["Close", "Volume"]].to_numpy()
    for known in (prices[3:], prices[3:].set_index("Date"), "known.csv", rows):
        np.testing.assert_allclose(series_run.predict(known), written.prediction, rtol=1e-5)
    [alone] = replace(series_run.spec, columns=["Close"]).timelines(prices.set_index("Date").Close)
    assert alone.values[-1, 0] == prices.Close[299]
    with pytest.raises(DlzooError, match="needs the last 14 rows or more of Close, Volume"):
        series_run.predict(rows[:5])


def test_a_run_on_sequences_takes_any_lengths():
    run = dlzoo.fit(*["model=rnn", "dataset=adding", "dataset.length=10", "trainer.epochs=0"])
    short, long = np.ones((3, 2)), np.ones((30, 2))
    together = dlzoo.load(run.path).predict([short, long])
    np.testing.assert_allclose(together, [*run.predict(short), *run.predict(long)], rtol=1e-5)


def test_an_lstm_learns_to_add_across_a_short_lag():
    settings = "dataset.length=10 dataset.size=6000 dataset.val_size=200 trainer.epochs=4"
    assert trained(f"model=lstm dataset=adding {settings}").history[-1]["val/mae"] < 0.02


def test_attention_trains_draws_and_answers_in_strings(monkeypatch):
    digits = Split(torch.randint(255, (20, 1, 28, 28), dtype=torch.uint8), torch.arange(20) % 10)
    monkeypatch.setattr(strings, "mnist", lambda *_: Data(None, digits, digits, digits))
    settings = "dataset.size=20 dataset.test_size=9 model.hidden=8 model.channels=[2,2,2]"
    run = dlzoo.fit("model=attention", "dataset=digit_strings", *settings.split())
    assert (run.path / "figures/attention.png").exists()
    spec = dlzoo.load(run.path).spec
    scores = torch.eye(11)[torch.tensor([[0, 7, 3, 10, 5, 10], [1, 2, 3, 4, 5, 6]])]
    assert spec.answers(scores, None).tolist() == ["073", "123456"]
