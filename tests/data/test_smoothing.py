"""The arithmetic under a forecast, against recursions and libraries."""

from itertools import islice

import numpy as np
import pandas as pd
import pytest
from scipy.optimize import minimize

from dlzoo.data.temporal import calendar
from dlzoo.data.temporal.fitting import Fitting
from dlzoo.data.temporal.pace import Pace, seasons_of_years
from dlzoo.data.temporal.smoothing import experts, filters
from dlzoo.data.temporal.windows import Windows


def forecasts(expert, values, steps, reach=400):
    return [weights @ values[::-1][:reach] for weights in islice(filters(expert, reach), steps)]


def test_a_level_is_pandas_exponentially_weighted_mean():
    values = np.random.default_rng(0).normal(size=30)
    expected = pd.Series(values).ewm(alpha=0.2).mean().iloc[-1]
    assert forecasts([(1, 0.8)], values, 1, reach=30) == pytest.approx([expected])


def test_a_season_and_a_level_are_the_airline_model():
    """(1 - B)(1 - B⁴)·z = (1 - 0.5B)(1 - 0.6B⁴)·e, whose future e are expected to be 0."""
    e, z = np.append(np.random.default_rng(0).normal(size=500), np.zeros(9)), np.zeros(509)
    for t in range(5, 509):
        z[t] = (
            z[t - 1] + z[t - 4] - z[t - 5] + e[t] - 0.5 * e[t - 1] - 0.6 * e[t - 4] + 0.3 * e[t - 5]
        )
    np.testing.assert_allclose(forecasts([(4, 0.6), (1, 0.5)], z[:500], 9), z[500:], atol=1e-6)


@pytest.mark.parametrize("reach", [2, 13, 60, 200])
def test_every_expert_fits_in_its_reach_and_continues_a_constant(reach):
    for expert in filter(None, experts([4, 12], reach)):
        assert forecasts(expert, np.full(reach, 7.0), 3, reach) == pytest.approx([7] * 3)


def test_the_shares_are_those_that_a_general_optimiser_finds():
    z = np.cumsum(np.random.default_rng(0).normal(size=3000)) + np.random.default_rng(1).normal(
        size=3000
    )
    past, some = np.arange(20, 3000)[:, None] + np.arange(-20, 0), experts([], 20)[1:5]
    fitting = Fitting(z, np.ones(3000, bool), past, past[:, -1:] + 1, some, "mean")
    [shares] = fitting.smoother(np.empty((3000, 0))).shares
    misses = z[20:, None] - np.array([z[past][:, ::-1] @ next(filters(e, 20)) for e in some]).T
    best = minimize(
        lambda w: np.mean((misses @ w) ** 2),
        np.full(4, 0.25),
        bounds=[(0, 1)] * 4,
        constraints={"type": "eq", "fun": lambda w: w.sum() - 1},
    )
    assert min(shares) >= 0 and sum(shares) == pytest.approx(1)
    assert np.mean((misses @ shares) ** 2) == pytest.approx(best.fun, 1e-3)


HOURS = pd.date_range("2024-01-01", periods=24 * 28, freq="h")


@pytest.mark.parametrize(
    ("times", "seasons"),
    [
        (pd.date_range("2020-01-31", periods=40, freq="ME"), [12]),
        (pd.date_range("2020-01-01", periods=40, freq="QS"), [4]),
        (pd.date_range("1950-01-01", periods=40, freq="YS"), []),
        (pd.date_range("2020-01-01", periods=40, freq="W"), [52]),
        (pd.date_range("2020-01-01", periods=40).delete([5, 6, 20]), [7]),
        (pd.bdate_range("2020-01-01", periods=40).delete(9), [5]),
        (HOURS.delete(np.s_[::50]), [24, 168]),
        (HOURS[(HOURS.hour >= 9) & (HOURS.hour < 17) & (HOURS.day_of_week < 6)], [8, 48]),
        (pd.date_range("2024-01-01", periods=500, freq="min"), [60]),
        (HOURS[np.random.default_rng(0).random(len(HOURS)) < 0.2], []),
    ],
)
def test_the_seasons_come_from_the_dates(times, seasons):
    assert Pace.of([times.to_numpy()]).seasons([times.to_numpy()]) == seasons


def test_years_with_decimals_have_a_season_too():
    assert seasons_of_years((1991 + np.arange(40) / 12).round(3)) == [12]
    assert seasons_of_years(np.arange(1950.0, 1990)) == []


def test_the_calendar_agrees_with_pandas():
    days = pd.date_range("1968-01-01", "1971-03-01")
    weekdays, of_month = (
        calendar.regressors(days.to_numpy(), c).argmax(1) for c in ("weekday", "day of the month")
    )
    assert (weekdays == days.day_of_week).all()
    assert (of_month == np.where(days.is_month_end, 30, days.day - 1)).all()
    expected = (days.day_of_year - 1) / (365 + days.is_leap_year)
    np.testing.assert_allclose(calendar.phase(days.to_numpy(), "time of year"), expected)


def test_a_window_repeats_only_its_own_series_past_at_the_same_time_of_season():
    windows = Windows.of([np.arange(10.0)[:, None], 100 + np.arange(10.0)[:, None]], 9, 1, [3], [0])
    assert windows[np.array([14, 12])][..., 0].tolist() == [
        [101, 102, 100, 101, 102, 100, 101, 102, 103, 0],
        [101, 100, 101, 100, 101, 100, 101, 100, 101, 0],
    ]
