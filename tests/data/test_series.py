from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import torch

from dlzoo import DlzooError
from dlzoo.config.compose import compose
from dlzoo.data.readers.dates import following, spelt
from dlzoo.runs.loading import build_data
from dlzoo.tasks import task_for

DAYS = pd.date_range("2024-01-25", periods=40)
HOURS = pd.date_range("2024-01-01", periods=240, freq="h")
SALES = 1000.5 + 10 * np.arange(40.0) ** 1.5 // 1


def lines(date="%Y-%m-%d", separator=",", number=str, days=DAYS):
    rows = (f"{d:{date}}{separator}{number(v)}" for d, v in zip(days, SALES, strict=True))
    return [f"Day{separator}Sales", *rows]


def read(lines, *settings):
    Path("x.csv").write_bytes("\n".join(lines).encode())
    return build_data(compose(["model=lstm", "dataset=series", "dataset.path=x.csv", *settings]))


class Constant(torch.nn.Module):
    def __init__(self, outputs):
        super().__init__()
        self.outputs = outputs

    def forward(self, x):
        return torch.ones(len(x), self.outputs)


def actual(data, split):
    task = task_for(Constant(split.y.shape[1]), data.spec)
    return task.in_own_units(task.outcome(split))["actual"][..., 0].numpy()


def european(value):
    return f"{value:,}".translate(str.maketrans(",.", ".,"))


@pytest.mark.parametrize(
    "saved",
    [
        lines()[:1] + lines()[:0:-1],
        lines()[:1] + lines()[20:] + lines()[1:20],
        lines() + lines()[5:7],
        lines("%d.%m.%Y", ";", european),
        lines("%m/%d/%y", "\t"),
        lines("%Y%m%d", "|"),
        lines("%y-%m-%d"),
        lines("%Y-%m-%d 00:00:00+09:00"),
        ["Datum;Sales", *lines("%d.%m.%Y", ";")[:0:-1]],
        ["Y,M,D,Sales", *lines("%Y,%m,%d")[:0:-1]],
        ["Date,Time,Sales", *lines("%d/%m/%Y,00:00")[1:]],
        lines('"%B %d, %Y"', number=lambda v: f'"${v:,}"'),
        lines("%d-%b-%y 12:00 AM"),
        lines("%Y年%m月%d日"),
        ["\ufeffShop report,", "Exported,2024-04-01", "", *lines(), ",", "Source: the till"],
        [f" {line} ,\r".upper() for line in lines()],
        [f"{n or ''},{line}" for n, line in enumerate(lines())],
    ],
)
def test_a_file_as_people_save_it_gives_the_clean_files_data(saved):
    clean, other = read(lines()), read(saved, "dataset.target=sales")
    assert other.spec.digest == clean.spec.digest
    assert (other.test_times == clean.test_times).all()


def test_the_splits_forecast_consecutive_stretches_of_time():
    data = read(lines(), "dataset.window=5", "dataset.horizon=2")
    for split, start, end in ((data.train, 5, 27), (data.val, 27, 33), (data.test, 32, 40)):
        expected = np.stack([SALES[start : end - 1], SALES[start + 1 : end]], axis=1)
        if split is data.val:  # whose last forecast overhangs
            expected[-1, -1] = np.nan
        np.testing.assert_allclose(actual(data, split), expected, rtol=1e-6)
    assert data.test_times[0] == DAYS[32]


def test_nothing_after_the_training_split_reaches_it():
    data, changed = read(lines()), read(lines()[:28] + [f"{d},-5" for d in DAYS[27:].date])
    torch.testing.assert_close(
        [changed.spec.prepare(changed.train.x[:]), changed.train.y],
        [data.spec.prepare(data.train.x[:]), data.train.y],
        rtol=0,
        atol=0,
    )


def test_the_errors_are_in_the_files_units_beside_the_last_value_forecast():
    data = read(lines())
    metrics = task_for(Constant(1), data.spec).report(data)
    forecasts = data.spec.answers(torch.ones(8, 1), data.test.x[:])
    assert metrics["baseline/mae"] == pytest.approx(np.diff(SALES)[-8:].mean(), 1e-5)
    assert metrics["test/mae"] == pytest.approx(abs(forecasts - SALES[-8:]).mean(), 1e-5)


def test_a_missing_value_takes_the_one_before_it_and_is_not_scored():
    saved = lines()
    saved[1], saved[35] = "2024-01-25,", saved[35][:11] + "N/A"
    data = read(saved)
    np.testing.assert_allclose(actual(data, data.test)[:, 0], np.delete(SALES, 34)[-7:], rtol=1e-6)
    assert data.test.x[:][2, -2, 0] == data.test.x[:][2, -3, 0]


def test_further_columns_are_named_as_typed():
    saved = ["Day,Sales,Température (°C),Open price"] + [
        f"{r},{n % 3},7" for n, r in enumerate(lines()[1:])
    ]
    spec = read(saved, "dataset.target=Sales", "dataset.inputs=[température (°C), Open price]").spec
    assert spec.columns == ["Sales", "Température (°C)", "Open price"]
    assert spec.steady == [1]


def test_two_digit_years_stay_in_order_across_any_pivot():
    years = pd.date_range("1950", periods=40, freq="YS")
    assert read(lines("%b-%y", days=years)).test_times[0] == years[32]


def test_a_column_of_numbers_orders_the_rows_only_if_it_behaves_like_time():
    rows = [f"{n * n % 17},{2040 - n},{value}" for n, value in enumerate(SALES[::-1])]
    data = read(["response_time,Jahr,Sales", *rows], "dataset.target=Sales")
    assert data.spec.date == "Jahr"
    np.testing.assert_allclose(actual(data, data.test)[:, 0], SALES[-8:], rtol=1e-6)


def test_a_forecast_goes_on_from_the_last_value_in_the_spelling_that_training_found(tmp_path):
    spec = read(lines("%d/%m/%Y"), "dataset.window=2", "dataset.horizon=2").spec
    (tmp_path / "new.csv").write_text("Day,Sales\n03/02/2024,5\n04/02/2024,6\n05/02/2024,\n")
    [(dates, _)] = spec.blocks(tmp_path / "new.csv")
    assert dates["Day"] == ["2024-02-05", "2024-02-06"]


FIRST_DAYS = pd.DatetimeIndex([f"{2000 + n // 3}-{(1, 2, 7)[n % 3]}-03" for n in range(40)])


@pytest.mark.parametrize(
    ("saved", "settings", "message"),
    [
        ([*lines(), "2024-01-26,3"], "", "line 42: 2024-01-26 is also the Day of line 3"),
        ([*lines(), "2024-05-01,many"], "", "line 42: 'many' in column Sales is not a plain"),
        ([*lines(), "2024-05-01,inf"], "", "line 42: 'inf'"),
        ([*lines(), "Total,99"], "", "line 42: can't read 'Total' in column Day as a date"),
        ([*lines(), "2024-05-01,1,5"], "", "line 42 has more cells"),
        (lines("%d/%m/%Y", days=FIRST_DAYS), "", "line 2: can't tell the day, month and year"),
        (lines(number=lambda v: f'"{int(v):,}"'), "", "line 2: '1,000' in column Sales has a mark"),
        (lines(), "dataset.target=Sale", "no column 'Sale'. Did you mean Sales"),
        ([f"{line},{n or 'n'}" for n, line in enumerate(lines())], "", "Name the column"),
        (["When,Sales", *(f"jour {n},{n}" for n in range(40))], "", "which column .* holds dates"),
        (lines("%b %d"), "", "can't read 'Feb 01'|can't tell the day"),
        (["n,Sales", *(f"{-n * n},{n}" for n in range(40))], "dataset.target=Sales", "holds dates"),
        (["Day\tSales", "1\t999", "2\t1.000"], "", "line 3: '1.000' in column Sales has a mark"),
        (lines()[:5], "", "4 rows, too few"),
        (lines(), "dataset.window=30", "too few .* dataset.window=30"),
        ([], "", "is empty"),
    ],
)
def test_a_doubtful_file_is_refused_by_place(saved, settings, message):
    with pytest.raises(DlzooError, match=message):
        read(saved, *settings.split())


def test_the_settings_that_a_refusal_names_settle_it():
    data = read(lines("%d/%m/%Y", days=FIRST_DAYS), "dataset.date_format=%d/%m/%Y")
    assert data.test_times[0] == FIRST_DAYS[32]
    data = read(lines(number=lambda v: f'"{int(v):,}"'), "dataset.decimal=point")
    assert actual(data, data.test)[-1, 0] == pytest.approx(int(SALES[-1]))


@pytest.mark.parametrize(
    ("dates", "expected"),
    [
        (pd.date_range("2023-10-01", periods=4, freq="MS"), ["2024-02-01", "2024-03-01"]),
        (pd.date_range("2023-10-31", periods=4, freq="ME"), ["2024-02-29", "2024-03-31"]),
        (pd.bdate_range("2024-01-01", "2024-01-19").delete(7), ["2024-01-22", "2024-01-23"]),
        (pd.to_datetime(["2023-11-15", "2023-12-15", "2024-01-15"]), ["2024-02-15", "2024-03-15"]),
        ([1998.0, 2000.0, 2002.0], ["2004", "2006"]),
        (
            pd.bdate_range("2024-01-01", "2024-01-20", freq="C", weekmask="1111110"),
            ["2024-01-22", "2024-01-23"],
        ),
        (
            HOURS[(HOURS.hour >= 9) & (HOURS.hour <= 17)],
            ["2024-01-11 09:00:00", "2024-01-11 10:00:00"],
        ),
        (HOURS.delete([3, 200]), ["2024-01-11 00:00:00", "2024-01-11 01:00:00"]),
    ],
)
def test_forecasts_are_dated_at_the_series_pace(dates, expected):
    assert spelt(following(np.asarray(dates), 2)) == expected
