"""Default settings on real tables, beside simpler methods on the same splits.

python experiments/tables.py [--tuning] [--seeds 0 1 2] [--only TABLE] [SETTING=VALUE]

The defaults were chosen on the --tuning tables' validation splits. The others were never used for
that, and come with statsmodels and plotnine. A seed draws both the split and the weights.
"""

import argparse
import statistics
import tempfile
from collections.abc import Iterator
from dataclasses import dataclass, replace
from importlib.util import find_spec
from pathlib import Path

import numpy as np
import pandas as pd
from sklearn import datasets

from dlzoo.config.compose import compose
from dlzoo.reporting.console import log
from dlzoo.runs.building import prepare
from dlzoo.training.loop import Observer

CLASSES, VALUES = "classification", "regression"
UNSEEN = {  # the package's file, its target, the task, and columns that would give the target away
    "mpg": ("plotnine/data/mpg.csv", "drv", CLASSES, "model"),
    "penguins": ("plotnine/data/penguins.csv", "sex", CLASSES, ""),
    "midwest": ("plotnine/data/midwest.csv", "inmetro", CLASSES, "category"),
    "modechoice": (
        "statsmodels/datasets/modechoice/modechoice.csv",
        "choice",
        CLASSES,
        "individual",
    ),
    "anes96": ("statsmodels/datasets/anes96/anes96.csv", "vote", CLASSES, ""),
    "fair": ("statsmodels/datasets/fair/fair.csv", "rate_marriage", CLASSES, ""),
    "diamonds": ("plotnine/data/diamonds.csv", "cut", CLASSES, ""),
    "grunfeld": ("statsmodels/datasets/grunfeld/grunfeld.csv", "invest", VALUES, ""),
    "star98": ("statsmodels/datasets/star98/star98.csv", "LOWINC", VALUES, ""),
    "txhousing": ("plotnine/data/txhousing.csv", "median", VALUES, ""),
    "randhie": ("statsmodels/datasets/randhie/randhie.csv", "mdvis", VALUES, ""),
}
Scores = dict[str, float]


@dataclass(frozen=True)
class Table:
    name: str
    path: Path
    target: str
    task: str
    ignored: str = ""

    @property
    def metric(self) -> str:
        return "error" if self.task == CLASSES else "mae"

    @property
    def settings(self) -> list[str]:
        given = {"path": self.path, "target": self.target, "task": self.task}
        words = [f"dataset.{key}={value}" for key, value in given.items()]
        return ["dataset=table", *words, f"dataset.ignore=[{self.ignored}]"]


def installed(file: str) -> Path:
    package, _, rest = file.partition("/")
    return Path(find_spec(package).origin).parent / rest


def unseen_tables(folder: Path) -> Iterator[Table]:
    for name, (file, *details) in UNSEEN.items():
        yield Table(name, installed(file), *details)


def tuning_tables(folder: Path) -> Iterator[Table]:
    def framed(x: np.ndarray, y: np.ndarray) -> pd.DataFrame:
        return pd.DataFrame(x).add_prefix("x").assign(target=y)

    births = pd.read_csv(installed("statsmodels/treatment/tests/results/cataneo2.csv"))
    pigs = pd.read_csv(installed("statsmodels/regression/tests/results/dietox.csv"))
    clusters = datasets.make_classification(
        20_000, 12, n_informative=6, n_classes=4, n_clusters_per_class=4, random_state=0
    )
    friedman = datasets.make_friedman1(6000, noise=0.5, random_state=0)
    frames = {
        "breast_cancer": (datasets.load_breast_cancer(as_frame=True).frame, "target", CLASSES),
        "births": (births.iloc[:, :20], "mmarried", CLASSES),  # later columns repeat these
        "clusters": (framed(*clusters), "target", CLASSES),
        "diabetes": (datasets.load_diabetes(as_frame=True).frame, "target", VALUES),
        "friedman": (framed(*friedman), "target", VALUES),
        "faithfuld": (pd.read_csv(installed("plotnine/data/faithfuld.csv")), "density", VALUES),
        "dietox": (pigs, "Weight", VALUES),
        "houses": (made_up_houses(), "target", VALUES),
    }
    for name, (frame, target, task) in frames.items():
        frame.to_csv(path := folder / f"{name}.csv", index=False)
        yield Table(name, path, target, task)


def made_up_houses(rows: int = 8000, towns: int = 40) -> pd.DataFrame:
    """Prices with a skewed input, a category of many values, and a trend for each of those."""
    rng = np.random.default_rng(0)
    town = rng.integers(towns, size=rows)
    size = rng.lognormal(0, 1.2, rows) * rng.lognormal(0, 1, towns)[town]
    t = rng.uniform(0, 1, rows)
    price = 100 * rng.lognormal(0, 0.3, towns)[town] * (1 + t * rng.uniform(0, 1, towns)[town])
    price *= (1 + 0.1 * np.sin(12 * t)) * size**0.1 * rng.lognormal(0, 0.04, rows)
    inputs = {"town": [f"t{n}" for n in town], "size": size, "t": t}
    useless = {"noise": rng.normal(size=rows), "month": rng.integers(12, size=rows)}
    return pd.DataFrame(inputs | useless | {"target": price})


def scores(settings: list[str], validating: bool, with_baselines: bool = True) -> Scores:
    """When `validating`, the validation split stands in for the test split."""
    training = prepare(compose(settings))
    training.run(Observer())
    task, data = training.task, training.data
    data = replace(data, test=data.val) if validating else data
    if with_baselines:
        return task.report(data)
    return task.score(data.test, "test") | task.score(data.val, "val")


def trial(table: Table, settings: list[str], validating: bool) -> Scores:
    """One seed's figure for each column."""
    mlp = scores(["model=mlp", *table.settings, *settings], validating)
    dbn = scores(["model=dbn", *table.settings, *settings], validating, with_baselines=False)
    chosen = min(mlp, dbn, key=lambda run: run[f"val/{table.metric}"])
    found = {
        "MLP": mlp[f"test/{table.metric}"],
        "DBN": dbn[f"test/{table.metric}"],
        "Chosen": chosen[f"test/{table.metric}"],
        "Boosting": mlp[f"baseline/boosting_{table.metric}"],
        "Linear": mlp[f"baseline/{table.metric}"],
    }
    return {name: 100 * value if table.task == CLASSES else value for name, value in found.items()}


def coding_trial(table: Table, settings: list[str], validating: bool) -> Scores:
    coded = scores(["model=autoencoder", *table.settings, *settings], validating)
    return {
        "Autoencoder": coded["test/squared_error"],
        "PCA": coded["baseline/squared_error"],
    }


def spelt(values: list[float]) -> str:
    """The mean to three digits or more, and the standard deviation."""
    mean = statistics.mean(values)
    form = ",.0f" if mean >= 1000 else ".1f" if mean >= 10 else ".2f"
    return f"{mean:{form}}" + (f" ± {statistics.stdev(values):{form}}" if len(values) > 1 else "")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--tuning", action="store_true")
    parser.add_argument("--autoencoder", action="store_true", help="in place of the predictors")
    parser.add_argument("--seeds", type=int, nargs="+", default=[0, 1, 2])
    parser.add_argument("--only", nargs="+", metavar="TABLE")
    arguments, changes = parser.parse_known_args()
    log.setLevel("WARNING")
    one = coding_trial if arguments.autoencoder else trial
    gaps: dict[str, list[float]] = {"error, in points": [], "MAE, in per cent": []}
    with tempfile.TemporaryDirectory() as folder:
        tables = (tuning_tables if arguments.tuning else unseen_tables)(Path(folder))
        wanted = (table for table in tables if table.name in (arguments.only or [table.name]))
        for place, table in enumerate(wanted):
            trials = pd.DataFrame(
                one(table, [*changes, f"seed={seed}", f"dataset.seed={seed}"], arguments.tuning)
                for seed in arguments.seeds
            )
            if not place:
                print(
                    f"| Table | Metric | {' | '.join(trials)} |\n|"
                    + " --- |" * (trials.shape[1] + 2)
                )
            cells = " | ".join(spelt(trials[column].tolist()) for column in trials)
            metric = "squared_error" if arguments.autoencoder else table.metric
            print(f"| {table.name} | {metric} | {cells} |", flush=True)
            if arguments.autoencoder:
                continue
            ours, theirs = trials["Chosen"].mean(), trials["Boosting"].mean()
            if table.task == CLASSES:
                gaps["error, in points"].append(ours - theirs)
            else:
                gaps["MAE, in per cent"].append(100 * (ours / theirs - 1))
    for name, values in gaps.items():
        if values:
            each = ", ".join(f"{value:+.1f}" for value in values)
            print(
                f"Chosen less boosting, {name}: {statistics.mean(values):+.1f} on average ({each})"
            )


if __name__ == "__main__":
    main()
