"""What the lessons share: train without a run folder, and save one figure."""

from pathlib import Path

from matplotlib.figure import Figure
from matplotlib.ticker import PercentFormatter

from dlzoo.config.compose import compose
from dlzoo.runs.building import prepare
from dlzoo.training.loop import Observer


def train(settings, observer_of=lambda training: Observer()):
    """The finished training of `python -m dlzoo.train SETTINGS`: its model, data and history."""
    print(settings, flush=True)
    training = prepare(compose(settings.split()))
    training.run(observer_of(training))
    return training


def panels(count, width=4.4):
    figure = Figure((width * count, 3.6), layout="constrained")
    return figure, figure.subplots(1, count)


def plot(axes, training, key, **style):
    """One column of the last stage's history, by epoch."""
    rows = [row for row in training.history if row["stage"] == training.history[-1]["stage"]]
    axes.plot([row["epoch"] for row in rows], [row[key] for row in rows], **style)
    axes.set_xlabel("epoch")
    if key.endswith("/error"):
        axes.yaxis.set_major_formatter(PercentFormatter(1))


def save(figure, script):
    path = Path("outputs/teaching", Path(script).stem).with_suffix(".png")
    path.parent.mkdir(parents=True, exist_ok=True)
    figure.savefig(path, dpi=90)
    print(f"Wrote {path}")
