"""Train what is missing, then write the results table and figures, each paper's figure beside ours.

python experiments/reproduce.py dbn_mnist hinton2006_mnist --seeds 0 1 2
python experiments/reproduce.py --no-train

A name is an entry of papers.yaml, or any experiment that `dlzoo list` shows. With no names, all of
papers.yaml. Finished runs are kept and unfinished ones are resumed.
"""

import argparse
import shutil
import statistics
from pathlib import Path

import yaml
from matplotlib.figure import Figure

import dlzoo
from dlzoo.cli import plain_errors
from dlzoo.config.compose import compose
from dlzoo.reporting.summary import spell
from dlzoo.runs.folder import RunFolder, read_json

PAPERS = yaml.safe_load(Path(__file__).with_name("papers.yaml").read_text(encoding="utf-8"))
HEADER = ["Name", "Metric", "Ours", "Each seed", "Baseline", "Published", "Seconds (threads)"]


def what_matters(config):
    arguments = {"model": config.model.arguments, "dataset": config.dataset.arguments}
    return arguments | config.model_dump(include={"trainer", "augment", "seed", "precision"})


def obtain(settings, folder, train=True):
    """The finished run of these settings in this folder; None if that would need training."""
    folder = RunFolder(folder)
    if folder.config.exists():
        stored, wanted = what_matters(folder.read_config()), what_matters(compose(settings))
        if changed := [part for part in stored if stored[part] != wanted[part]]:
            raise dlzoo.DlzooError(
                f"{folder.path} was made with other {changed[0]} settings. Move it away to retrain."
            )
    if folder.metrics.exists():
        return dlzoo.load(folder.path)
    if not train:
        return None
    if folder.config.exists():
        return dlzoo.fit(f"resume={folder.path}")
    return dlzoo.fit(*settings, f"output_dir={folder.path}")


def with_likelihood(run):
    """A likelihood comes from `evaluate`, whose annealing is done once."""
    stored = RunFolder(run.path).evaluation
    run.metrics |= read_json(stored) if stored.exists() else run.evaluate()
    return run


def table_row(name, runs):
    entry, first = PAPERS.get(name, {}), runs[0]
    metric = entry.get("metric", next(iter(first.metrics)))
    values = [run.metrics[metric] for run in runs]
    ours = spell(metric, statistics.mean(values))
    if len(runs) > 1:
        ours += f" ± {spell(metric, float(f'{statistics.stdev(values):.2g}'))}"
    each = ", ".join(f"{run.config.seed}: {spell(metric, run.metrics[metric])}" for run in runs)
    baseline = first.metrics.get(metric.replace("test/", "baseline/"))
    published = (f"{spell(metric, v)} ({who})" for who, v in entry.get("published", {}).items())
    threads = [read_json(RunFolder(run.path).about)["machine"]["threads"] for run in runs]
    times = (f"{run.metrics['seconds']:.0f} ({n})" for run, n in zip(runs, threads, strict=True))
    baseline = "" if baseline is None else spell(metric, baseline)
    return [name, metric, ours, each, baseline, "; ".join(published), ", ".join(times)]


def comparison(results):
    """Each seed's result as a share of the first published figure."""
    names = [name for name in results if PAPERS.get(name, {}).get("published")]
    figure = Figure((7, 1.2 + 0.35 * len(names)), layout="constrained")
    axes = figure.add_subplot(xlabel="our error ÷ the paper's, one dot for each seed")
    for place, name in enumerate(names):
        runs, entry = results[name], PAPERS[name]
        metric, paper = entry.get("metric", next(iter(runs[0].metrics))), entry["published"]
        shares = [run.metrics[metric] / next(iter(paper.values())) for run in runs]
        axes.plot(shares, [place] * len(runs), "o", color="C0", alpha=0.6)
    axes.axvline(1, color="0.3")
    axes.set(yticks=range(len(names)), yticklabels=names, xlim=(0, None))
    axes.grid(axis="y", color="0.9")
    axes.invert_yaxis()
    return figure


@plain_errors()
def main(argv=None):
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawTextHelpFormatter
    )
    parser.add_argument("names", nargs="*")
    parser.add_argument("--seeds", type=int, nargs="+", default=[0, 1, 2])
    parser.add_argument("--folder", type=Path, default=Path("outputs/results"))
    parser.add_argument("--no-train", action="store_true", help="report only the finished runs")
    arguments = parser.parse_args(argv)

    names, results = arguments.names or list(PAPERS), {}
    commands = {n: PAPERS.get(n, {}).get("settings", f"experiment={n}").split() for n in names}
    for settings in commands.values():
        compose(settings)  # a misspelt name should not wait for the runs before it
    for name, settings in commands.items():
        for seed in arguments.seeds:
            folder = arguments.folder / name / f"seed{seed}"
            if run := obtain([*settings, f"seed={seed}"], folder, not arguments.no_train):
                needs_evaluation = "likelihood" in PAPERS.get(name, {}).get("metric", "")
                results.setdefault(name, []).append(
                    with_likelihood(run) if needs_evaluation else run
                )

    rows = [HEADER, ["---"] * len(HEADER), *(table_row(*item) for item in results.items())]
    table = "".join(f"| {' | '.join(row)} |\n" for row in rows)
    figures = arguments.folder / "figures"
    figures.mkdir(parents=True, exist_ok=True)
    (arguments.folder / "results.md").write_text(table, encoding="utf-8")
    comparison(results).savefig(figures / "comparison.png")
    for name, runs in results.items():
        for picture in RunFolder(runs[0].path).figures.glob("*.png"):
            shutil.copyfile(picture, figures / f"{name}_{picture.name}")
    print(f"\n{table}\nWrote {arguments.folder / 'results.md'} and {figures}")


if __name__ == "__main__":
    main()
