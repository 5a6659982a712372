"""Forecasts and anomaly scores of a user's series, as the commands and the run give them."""

import json
import shutil
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import torch
from helpers import assert_same_weights

import dlzoo
from dlzoo import DlzooError
from dlzoo.config.compose import compose
from dlzoo.reporting.board import Board
from dlzoo.reporting.summary import summary
from dlzoo.runs.building import prepare
from dlzoo.training.loop import Observer

QUICK = "model.hidden=8", "trainer.epochs=2"


@pytest.fixture
def rng():
    return np.random.default_rng(0)


def days(count, **columns):
    return pd.DataFrame({"date": pd.date_range("2023-01-01", periods=count), **columns})


def words(frame, *settings):
    frame.to_csv("x.csv", index=False)
    return ["model=lstm", "dataset=series", "dataset.path=x.csv", "device=cpu", *settings]


def trained(frame, *settings):
    (training := prepare(compose(words(frame, *settings)))).run(Observer())
    return training


def scores(frame, *settings):
    training = trained(frame, *settings)
    return training.task.report(training.data)


@pytest.fixture
def fitted(monkeypatch):
    """A run, without its pictures."""
    monkeypatch.setattr(Board, "add_figures", lambda *_: None)
    return lambda frame, *settings: dlzoo.load(dlzoo.fit(*words(frame, *settings)).path)


def written(run, frame, command):
    frame.to_csv("new.csv", index=False)
    Path("next.csv").unlink(missing_ok=True)
    command("predict", f"run={run.path}", "input=new.csv", "output=next.csv")
    return pd.read_csv("next.csv")


def shops(rng, count=140):
    """Every path at once: series, targets, inputs, known inputs, categories and the calendar."""
    frames = []
    for name, size in (("A", 100), ("B", 900), ("=C", 10)):
        frame = days(
            count, shop=name, promo=rng.integers(2, size=count), wind=rng.normal(size=count)
        )
        frame["sky"], frame["event"] = (
            rng.choice(["sun", "rain"], count),
            rng.choice([*"xyz"], count),
        )
        lift = 1 + 0.5 * frame.promo + 0.4 * (frame.date.dt.day_of_week == 5)
        frame["sales"] = size * (lift + 0.02 * rng.normal(size=count))
        frames.append(
            frame.assign(profit=size * rng.normal(size=count)).drop(index=[30, 41, 55, 62])
        )
    return pd.concat(frames).sort_values("date", kind="stable", ignore_index=True)


EVERYTHING = (
    "dataset.target=[sales,profit]",
    "dataset.inputs=[wind,sky]",
    "dataset.known=[promo,event]",
)
UNKNOWN = {"sales": -5e4, "profit": 7e4, "wind": 99.0, "sky": "hail"}


def changed_from(frame, date):
    later = frame.date >= date
    return frame.assign(**{name: frame[name].mask(later, odd) for name, odd in UNKNOWN.items()})


def test_the_baselines_are_those_that_pandas_gives(rng):
    hours = pd.date_range("2023-01-01", periods=1000, freq="h")
    y = pd.Series(rng.gamma(2, size=1000) + hours.hour, hours)
    gappy = y.drop(hours[[100, 500, 790, 900, 901]])
    found = scores(gappy.rename_axis("time").reset_index(name="y"), "trainer.epochs=0")
    filled, test = gappy.reindex(hours).ffill(), gappy[-199:]
    expected = {
        "mae": filled.shift(1),
        "seasonal_mae": filled.shift(24),
        "long_seasonal_mae": filled.shift(168),
        "constant_mae": gappy[:677].median(),
    }
    for name, forecast in expected.items():
        assert found[f"baseline/{name}"] == pytest.approx((test - forecast).abs().mean(), 1e-5)


@pytest.mark.parametrize("statistic", ["median", "mean"])
def test_nothing_after_an_origin_reaches_its_forecast_but_what_is_known_ahead(rng, statistic):
    frame, settings = (
        shops(rng),
        (*EVERYTHING, *QUICK, "dataset.horizon=3", f"dataset.forecast={statistic}"),
    )
    first = trained(frame, *settings)
    assert first.data.spec.pace and (first.data.spec.cycles or statistic == "median")
    # The whole test split: the weights, the intervals and the spec know nothing of it.
    other = trained(changed_from(frame, first.data.test_times.min()), *settings)
    assert_same_weights(first.model, other.model)
    specs = [vars(training.data.spec) for training in (first, other)]
    assert {
        key for key in specs[0] if key[0] != "_" and np.any(specs[0][key] != specs[1][key])
    } == {"digest", "content_digest"}
    # A later origin: its window is the same, bit for bit, and the next one is not.
    origin = first.data.test_times[10]
    other = trained(changed_from(frame, origin), *settings, "trainer.epochs=0")
    same = (first.data.test.x[:] == other.data.test.x[:]).flatten(1).all(dim=1)
    assert same.tolist() == (first.data.test_times <= origin).tolist()


def test_the_scores_are_those_of_predicting_from_files_that_end_at_each_origin(rng, fitted):
    frame = shops(rng)
    run = fitted(frame, *EVERYTHING, *QUICK, "dataset.horizon=2", "dataset.test_size=6")
    misses, covered = [], []
    for origin in frame.date.unique()[-6:-1]:
        given = changed_from(frame[frame.date <= origin + pd.Timedelta(days=1)], origin)
        given.loc[given.date >= origin, ["sales", "profit", "sky"]] = None
        beside, examples = run.spec.block(given)
        found = pd.DataFrame(beside | run.task.columns(run, examples)).astype({"date": "M8[us]"})
        both = found.merge(frame)
        np.testing.assert_allclose(
            run.predict(given), both[["prediction_sales", "prediction_profit"]]
        )
        for name in ("sales", "profit"):
            misses += [*(both[f"prediction_{name}"] - both[name]).abs()]
            covered += [*both[name].between(both[f"low_{name}"], both[f"high_{name}"])]
    assert len(misses) == 5 * 3 * 2 * 2
    assert run.metrics["test/mae"] == pytest.approx(np.mean(misses), 1e-5)
    assert run.metrics["test/coverage"] == pytest.approx(np.mean(covered))
    assert pd.read_csv(run.path / "series.csv").shop.tolist() == ["'=C", "A", "B"]
    assert run.evaluate()["test/mae"] == run.metrics["test/mae"]


def test_each_shop_gets_a_forecast_on_its_own_scale(rng, command, caplog):
    frame = pd.concat(
        days(100, store=n, sales=size + rng.normal(0, 4, 100)) for n, size in ((1, 100), (2, 900))
    )
    run = dlzoo.fit(*words(frame.sort_values("date"), "dataset.target=sales", *QUICK))
    assert (run.path / "figures/forecast.png").exists()
    assert run.metrics["test/mae"] < run.metrics["baseline/mae"] < 6
    new = [days(50, store=3, sales=5000 + rng.normal(0, 4, 50)), days(2, store=4, sales=1.0)]
    found = written(run, pd.concat([frame, *new]), command)
    assert found.columns.tolist() == ["store", "date", "prediction", "low", "high"]
    assert found.date.tolist() == ["2023-04-11", "2023-04-11", "2023-02-20"]
    np.testing.assert_allclose(found.prediction, [100, 900, 5000], atol=6)
    assert "scaled anew: store 3" in caplog.text and "Leaving out store 4" in caplog.text


def test_a_known_input_moves_the_forecast_and_an_unknown_one_gets_a_message(rng, fitted, caplog):
    frame = days(
        200,
        promo=(promo := rng.random(200) < 0.2) + 0,
        sales=100 + 80 * promo + rng.normal(0, 3, 200),
    )
    run = fitted(frame, "dataset.target=sales", "dataset.known=[promo]", *QUICK)
    for planned, expected in ((0, 100), (1, 180)):
        given = pd.concat([frame[-60:], days(201, promo=planned)[-1:]])
        assert run.predict(given) == pytest.approx([expected], abs=4)
        assert run.predict(given[["sales", "promo"]].to_numpy()) == pytest.approx([expected], abs=4)
    with pytest.raises(DlzooError, match="add 1 row with those filled in and sales left empty"):
        run.predict(frame)
    fitted(frame, "dataset.target=sales", "dataset.inputs=[promo]", *QUICK).predict(given)
    assert "Not using 1 row after the last sales" in caplog.text


def test_rare_sales_are_never_forecast_below_0_and_the_mean_adds_up(rng):
    frame = days(500, units=rng.poisson(10, 500) * (rng.random(500) < 0.3))
    totals = {}
    for statistic in ("median", "mean"):
        training = trained(frame, "dataset.horizon=7", f"dataset.forecast={statistic}", *QUICK)
        task, test = training.task, training.data.test
        values = task.in_own_units(task.outcome(test))
        totals[statistic] = values["prediction"].mean().item()
        outcome = task.outcome(test)
        wild = task.in_own_units(outcome._replace(outputs=outcome.outputs - 50))
        assert values["low"].min() == wild["prediction"].min() == 0
    assert totals["median"] == 0 and totals["mean"] == pytest.approx(3, abs=0.6)


def test_a_series_that_turns_negative_may_be_forecast_so(rng, fitted):
    frame = days(100, level=70 - np.arange(100.0) + rng.normal(0, 0.1, 100))
    assert fitted(frame, "trainer.epochs=1").predict(frame) == pytest.approx([-30], abs=1)


def test_a_steady_series_is_followed_to_a_new_level(rng, fitted):
    run = fitted(days(200, y=100 + rng.normal(size=200)), "trainer.epochs=1")
    assert run.predict(days(80, y=300 + rng.normal(size=80))) == pytest.approx([300], abs=1)


def test_intervals_cover_four_fifths_even_after_the_noise_has_grown(rng):
    noise = rng.normal(size=3000) * np.where(np.arange(3000) < 2300, 1, 3)
    found = scores(
        days(3000, y=noise.cumsum()), "model.hidden=4", "trainer.epochs=1", "trainer.batch_size=500"
    )
    assert found["test/coverage"] == pytest.approx(0.8, abs=0.08)
    assert found["test/mae"] == pytest.approx(found["baseline/mae"], 0.02)


def test_a_hundred_months_are_enough_to_beat_last_year(rng):
    t = np.arange(100)
    sales = (100 + 2 * t) * (1 + 0.3 * np.sin(t * np.pi / 6)) * rng.normal(1, 0.02, 100)
    frame = pd.DataFrame(
        {"month": pd.date_range("2010-01", periods=100, freq="MS"), "sales": sales}
    )
    for horizon in (1, 12):
        found = scores(frame, f"dataset.horizon={horizon}", *QUICK)
        assert found["test/mae"] < 0.5 * found["baseline/seasonal_mae"]


def test_the_calendar_finds_payday_and_an_array_is_warned_that_it_lacks_dates(rng, fitted, caplog):
    frame = days(456)  # to the last of March
    frame["y"] = 50 + 30 * (frame.date.dt.day == 1) + rng.normal(size=456)
    run = fitted(frame, *QUICK)
    assert run.predict(frame) == pytest.approx([80], abs=3)
    assert run.predict(frame.y.to_numpy()) == pytest.approx([51], abs=3)
    assert "uses the day of the month, but the input has no dates" in caplog.text


def test_the_network_learns_what_smoothing_cannot_from_a_category(rng):
    wind = rng.choice(["NW", "SE"], 300)
    frame = days(300, wind=wind, level=50 + 10 * np.roll(wind == "NW", 1) + rng.normal(0, 0.3, 300))
    found = scores(
        frame, "dataset.inputs=[wind]", "dataset.window=4", "trainer.epochs=20", "trainer.lr=0.02"
    )
    assert (
        found["network_weight"] == 1 and found["test/mae"] < 0.25 * found["baseline/smoothing_mae"]
    )


@pytest.mark.parametrize(
    ("mae", "expected"),
    [(1, "beats every naive"), (2, "no better than the same time last season"), (9, "beats none")],
)
def test_the_summary_says_how_the_forecast_does_beside_the_naive_ones(mae, expected):
    naive = {"baseline/mae": 4.0, "baseline/seasonal_mae": 2.0, "baseline/constant_mae": 8.0}
    text = summary(naive | {"test/mae": mae, "baseline/smoothing_mae": mae, "network_weight": 0})
    assert expected in text and "smoothing alone" in text


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ("dataset.known=[sales]", "sales is a target"),
        ("dataset.group=sky", "is also the date of .* dataset.group=shop"),
        ("dataset.group=shopp", "no column 'shopp'"),
        ("dataset.season=500", "less than the .* training rows"),
        ("dataset.season=1", "dataset.season should be"),
        ("dataset.horizon=200", "too few"),
        ("model=autoencoder dataset.known=[promo]", "dataset.known is for forecasts"),
    ],
)
def test_a_wrong_setting_is_named(rng, settings, message):
    with pytest.raises(DlzooError, match=message):
        prepare(compose(words(shops(rng), "dataset.target=sales", *settings.split())))


def test_an_autoencoder_scores_each_time_from_the_rows_up_to_it(rng, command):
    hours = pd.date_range("2023-01-01", periods=300, freq="h")
    frame = pd.DataFrame(
        {"time": hours, "temp": 15 + 8 * np.sin(hours.hour * np.pi / 12) + rng.normal(0, 0.3, 300)}
    )
    brief = "trainer.pretrain.epochs=2", "trainer.finetune.epochs=15"
    run = dlzoo.fit(*words(frame, "model=stacked_autoencoder", *brief))
    assert (run.path / "figures/anomalies.png").exists()
    odd = frame.copy()
    odd.loc[258, "temp"] = 20  # an ordinary value, at the coldest hour
    found = written(run, odd[::-1], command)
    assert found.columns.tolist() == ["time", "anomaly", "percentile"] and len(found) == 300
    assert found.time[found.anomaly.idxmax()] == str(hours[258]) and found.percentile[258] == 100
    np.testing.assert_array_equal(run.anomaly(odd)[:258], run.anomaly(frame)[:258])
    assert run.evaluate(input=frame)["examples"] == 300 - 23


def test_a_run_from_before_smoothing_is_scored_and_trained_as_it_was():
    stored = Path(__file__).parents[1] / "fixtures/format_1"
    shutil.copytree(stored / "gru", "run")
    run, rows = dlzoo.load("run"), str(stored / "rows.csv")
    found = run.evaluate(path=rows)
    assert {key: found[key] for key in run.metrics if key != "seconds"} == pytest.approx(
        {key: value for key, value in run.metrics.items() if key != "seconds"}, 1e-5
    )
    for name in ("metrics.json", "model.safetensors"):  # as if it had been killed at its start
        Path("run", name).unlink()
    again = dlzoo.fit("resume=run", f"dataset.path={rows}")
    torch.testing.assert_close(again.model.state_dict(), run.model.state_dict(), rtol=0, atol=1e-5)
    assert json.loads(Path("run/dlzoo.json").read_text())["spec"]["kind"] == "series"
