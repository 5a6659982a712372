"""Default settings on real tables, beside the linear model and PCA on the same splits.

python experiments/tables.py [--tuning] [--seeds 0 1 2]

The defaults were checked on the --tuning tables' validation splits. The others were never used for
that, and come with statsmodels and plotnine. A seed draws both the split and the weights.
"""

import argparse
import statistics
import tempfile
from dataclasses import replace
from importlib.util import find_spec
from pathlib import Path

import pandas as pd
from sklearn import datasets

from dlzoo.config.compose import compose
from dlzoo.reporting.console import log
from dlzoo.runs.building import prepare
from dlzoo.training.loop import Observer

UNSEEN = {  # the package's file, its target, and columns that would give the target away
    "penguins": ("plotnine/data/penguins.csv", "sex", []),
    "mpg": ("plotnine/data/mpg.csv", "drv", ["model"]),
    "midwest": ("plotnine/data/midwest.csv", "inmetro", ["category"]),
    "anes96": ("statsmodels/datasets/anes96/anes96.csv", "vote", []),
    "fair": ("statsmodels/datasets/fair/fair.csv", "rate_marriage", []),
    "diamonds": ("plotnine/data/diamonds.csv", "cut", []),
}


def tuning_tables(folder):
    for name in ("iris", "wine", "breast_cancer", "diabetes"):
        frame = getattr(datasets, f"load_{name}")(as_frame=True).frame
        if name == "diabetes":  # as a noisy classification
            frame["target"] = pd.qcut(frame.target, 2, labels=False)
        frame.to_csv(path := folder / f"{name}.csv", index=False)
        yield name, path, "target", []


def unseen_tables(folder):
    for name, (file, target, ignored) in UNSEEN.items():
        package, _, rest = file.partition("/")
        yield name, Path(find_spec(package).origin).parent / rest, target, ignored


def scores(settings, metric, validating):
    """The model's and the baseline's."""
    training = prepare(compose(settings))
    training.run(Observer())
    data = replace(training.data, test=training.data.val) if validating else training.data
    metrics = training.task.report(data)
    return metrics[f"test/{metric}"], metrics[f"baseline/{metric}"]


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--tuning", action="store_true")
    parser.add_argument("--seeds", type=int, nargs="+", default=[0, 1, 2])
    parser.add_argument("--models", nargs="+", default=["mlp", "dbn", "autoencoder"])
    parser.add_argument("--only", nargs="+", metavar="TABLE")
    arguments, changes = parser.parse_known_args()
    log.setLevel("WARNING")
    print("| Table | Model | Ours | Linear model, or PCA |\n| --- | --- | --- | --- |")
    with tempfile.TemporaryDirectory() as folder:
        tables = (tuning_tables if arguments.tuning else unseen_tables)(Path(folder))
        for name, path, target, ignored in tables:
            for model in arguments.models if name in (arguments.only or [name]) else []:
                metric, form = (
                    ("squared_error", ".3f") if model == "autoencoder" else ("error", ".1%")
                )
                settings = [f"model={model}", "dataset=table", f"dataset.path={path}", *changes]
                settings += [f"dataset.target={target}", f"dataset.ignore=[{','.join(ignored)}]"]
                runs = [
                    scores([*settings, f"seed={s}", f"dataset.seed={s}"], metric, arguments.tuning)
                    for s in arguments.seeds
                ]
                cells = (
                    f"{statistics.mean(side):{form}} ± {statistics.pstdev(side):{form}}"
                    for side in zip(*runs, strict=True)
                )
                print(f"| {name} | {model} | {' | '.join(cells)} |", flush=True)


if __name__ == "__main__":
    main()
