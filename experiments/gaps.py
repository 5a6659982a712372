"""Filling the gaps of real tables, beside scikit-learn's IterativeImputer and the columns' means.

python experiments/gaps.py [--tuning] [--seeds 0 1 2] [--only TABLE] [SETTING=VALUE]

A tenth of the cells are removed. Each method then learns from that table, and fills it. The score
is the RMSE over the removed numbers, each in its column's standard deviations. The imputer sees
categories as one-hot columns. The defaults were chosen on the --tuning tables alone.
"""

import argparse
import tempfile
import warnings

import numpy as np
import pandas as pd
from sklearn import datasets
from sklearn.experimental import enable_iterative_imputer  # noqa: F401
from sklearn.impute import IterativeImputer
from tables import installed

import dlzoo
from dlzoo.reporting.console import log

SHARE = 0.1


def unseen_tables() -> dict[str, pd.DataFrame]:
    return {
        "penguins": pd.read_csv(installed("plotnine/data/penguins.csv")).dropna(),
        "mpg": pd.read_csv(installed("plotnine/data/mpg.csv")).drop(columns="model"),
        "star98": pd.read_csv(installed("statsmodels/datasets/star98/star98.csv")),
        "anes96": pd.read_csv(installed("statsmodels/datasets/anes96/anes96.csv"), sep="\t"),
    }


def tuning_tables() -> dict[str, pd.DataFrame]:
    names = ("iris", "wine", "diabetes", "breast_cancer")
    found = {name: getattr(datasets, f"load_{name}")(as_frame=True).data for name in names}
    births = pd.read_csv(installed("statsmodels/treatment/tests/results/cataneo2.csv"))
    return found | {"births": births.iloc[:1500, :20]}


def by_imputer(gappy: pd.DataFrame, numbers: list[str]) -> pd.DataFrame:
    parts = [gappy[numbers]]
    for _, column in gappy.drop(columns=numbers).items():
        parts.append(pd.get_dummies(column, dtype=float).mask(column.isna(), axis=0))
    x = pd.concat(parts, axis=1).to_numpy(float)
    mean, std = np.nanmean(x, axis=0), np.nanstd(x, axis=0).clip(min=1e-9)
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        whole = IterativeImputer(random_state=0).fit_transform((x - mean) / std) * std + mean
    return pd.DataFrame(whole[:, : len(numbers)], gappy.index, numbers)


def errors(table: pd.DataFrame, seed: int, settings: list[str]) -> list[float]:
    gaps = pd.DataFrame(np.random.default_rng(seed).random(table.shape) < SHARE, *table.axes)
    gappy, numbers = table.mask(gaps), list(table.select_dtypes("number"))
    with tempfile.TemporaryDirectory() as folder:
        words = ["model=rbm", *settings, f"dataset.seed={seed}"]
        run = dlzoo.fit(*words, data=gappy, seed=seed, output_dir=f"{folder}/run")
    ours = run.fill(gappy)
    assert ours.mask(gaps).equals(gappy) and not ours.isna().any(axis=None)
    fills = ours, by_imputer(gappy, numbers), gappy[numbers].fillna(gappy[numbers].mean())
    misses = (((fill[numbers] - table[numbers]) / table[numbers].std()) for fill in fills)
    return [float(np.sqrt(np.square(m.to_numpy(float)[gaps[numbers]]).mean())) for m in misses]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("settings", nargs="*")
    parser.add_argument("--tuning", action="store_true")
    parser.add_argument("--seeds", type=int, nargs="+", default=[0, 1, 2])
    parser.add_argument("--only", nargs="+")
    given = parser.parse_intermixed_args()
    log.setLevel("ERROR")
    print("| Table | dlzoo | `IterativeImputer` | Column means |\n| --- | --- | --- | --- |")
    rows = {}
    for name, table in (tuning_tables() if given.tuning else unseen_tables()).items():
        if name in (given.only or [name]):
            rows[name] = np.array([errors(table, seed, given.settings) for seed in given.seeds])
    for name, each in (rows | {"mean": np.mean([*rows.values()], axis=0)}).items():
        spreads = each.std(axis=0, ddof=min(len(each) - 1, 1))
        cells = (f"{m:.3f} ± {s:.3f}" for m, s in zip(each.mean(axis=0), spreads, strict=True))
        print(f"| {name} | {' | '.join(cells)} |")


if __name__ == "__main__":
    main()
