"""What unlabelled digits are worth, by pretraining and by consistency (after Erhan et al. 2010).

It needs MNIST. The settings were chosen on 10,000 held-out training images, with other draws of the
labels, and the figure shows test errors. Finished trainings are remembered in outputs/teaching.
"""

import json
import statistics
from pathlib import Path

from lesson import panels, save, train
from matplotlib.ticker import PercentFormatter

from dlzoo.runs.weights import write_weights

LABELS, DRAWS = (100, 1000), range(5)
MLP, DBN = "model=mlp dataset=mnist dataset.val_size=0", "model=dbn dataset=mnist"
ALONE = "trainer.finetune.consistency=0 trainer.finetune.epochs=2 trainer.finetune.lr=0.002"
METHODS = {  # each one's epochs of pretraining, and its other settings
    "dropout MLP": (0, f"{MLP} trainer.consistency=0 trainer.epochs=4 model.input_dropout=0.5"),
    "pretraining": (12, f"{DBN} {ALONE} model.input_dropout=0.4"),
    "consistency": (0, f"{MLP} trainer.epochs=16"),
    "both": (4, DBN),
}
FOLDER = Path("outputs/teaching/few_labels")


def pretrained(epochs):
    """So few labels leave none for validation, so all draws pretrain alike, on 60,000 images."""
    if not (path := FOLDER / f"pretrained_{epochs}.safetensors").exists():
        stages = f"trainer.pretrain.epochs={epochs} trainer.finetune.epochs=0"
        write_weights(train(f"{DBN} dataset.labels=100 {stages}").model, path)
    return f"trainer.pretrain.epochs=0 init_from={path}"


def error(method, count, draw):
    if not (path := FOLDER / f"{method}_{count}_{draw}.json").exists():
        epochs, settings = METHODS[method]
        start = pretrained(epochs) if epochs else ""
        done = train(f"{settings} {start} dataset.labels={count} dataset.seed={draw}")
        path.write_text(json.dumps(done.task.score(done.data.test, "test")))
    return json.loads(path.read_text())["test/error"]


FOLDER.mkdir(parents=True, exist_ok=True)
figure, axes = panels(1, width=6)
for method in reversed(METHODS):
    each = [[error(method, count, draw) for draw in DRAWS] for count in LABELS]
    means, spreads = (list(map(of, each)) for of in (statistics.mean, statistics.stdev))
    axes.errorbar(LABELS, means, spreads, marker="o", capsize=3, label=method)
    for count, mean, spread in zip(LABELS, means, spreads, strict=True):
        print(f"{method}, {count} labels: {mean:.2%} ± {spread:.2%}", flush=True)
axes.set(xscale="log", yscale="log", xlabel="labels", ylabel="test error on MNIST")
axes.set_xticks(LABELS, LABELS)
axes.set_yticks([0.01, 0.02, 0.05, 0.1, 0.2])
axes.yaxis.set_major_formatter(PercentFormatter(1, decimals=0))
axes.minorticks_off()
axes.legend(frameon=False, reverse=True)
save(figure, __file__)
