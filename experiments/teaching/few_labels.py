"""What unlabelled digits are worth, by pretraining and by consistency (after Erhan et al. 2010).

It needs MNIST. The settings were chosen on 10,000 held-out training images, with other draws of the
labels, and the figure shows test errors.
"""

import statistics
import tempfile
from pathlib import Path

from lesson import panels, save, train
from matplotlib.ticker import PercentFormatter

from dlzoo.runs.weights import write_weights

LABELS, DRAWS = (100, 1000), range(5)
MLP, DBN = "model=mlp dataset=mnist dataset.val_size=0", "model=dbn dataset=mnist"

with tempfile.TemporaryDirectory() as folder:
    # So few labels leave none for validation, so every draw pretrains on the same 60,000 images.
    stack = train(f"{DBN} dataset.labels=100 trainer.finetune.epochs=0").model
    write_weights(stack, weights := Path(folder, "stack.safetensors"))
    pretrained = f"{DBN} trainer.pretrain.epochs=0 init_from={weights}"
    METHODS = {
        "dropout MLP": f"{MLP} trainer.consistency=0 trainer.epochs=4 model.input_dropout=0.5",
        "pretraining": f"{pretrained} trainer.finetune.consistency=0 trainer.finetune.epochs=2 "
        "trainer.finetune.lr=0.002",
        "consistency": f"{MLP} trainer.epochs=16",
        "both": pretrained,
    }
    errors = {(method, count): [] for method in METHODS for count in LABELS}
    for (method, count), each in errors.items():
        for draw in DRAWS:
            done = train(f"{METHODS[method]} dataset.labels={count} dataset.seed={draw}")
            each.append(done.task.score(done.data.test, "test")["test/error"])
        spread = f"{statistics.mean(each):.2%} ± {statistics.stdev(each):.2%}"
        print(
            f"{method}, {count} labels: {spread}, of",
            *(f"{error:.2%}" for error in each),
            flush=True,
        )

figure, axes = panels(1, width=6)
for method in METHODS:
    each = [errors[method, count] for count in LABELS]
    means, spreads = (list(map(of, each)) for of in (statistics.mean, statistics.stdev))
    axes.errorbar(LABELS, means, spreads, marker="o", capsize=3, label=method)
axes.set(xscale="log", yscale="log", xlabel="labels", ylabel="test error on MNIST")
axes.set_xticks(LABELS, LABELS)
axes.set_yticks([0.01, 0.02, 0.05, 0.1, 0.2])
axes.yaxis.set_major_formatter(PercentFormatter(1, decimals=0))
axes.minorticks_off()
axes.legend(frameon=False)
save(figure, __file__)
