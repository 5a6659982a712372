"""Gated cells bridge lags at which a plain recurrent net fails (Hochreiter & Schmidhuber 1997)."""

import statistics

from lesson import panels, save, train
from matplotlib.ticker import PercentFormatter

LENGTHS, SEEDS = [10, 20, 50, 100, 200], [0, 1, 2]
TASK = "dataset=adding dataset.size=17000 dataset.val_size=1000 trainer.epochs=4"
CELLS = {
    "RNN": "model=rnn",
    "LSTM": "model=lstm",
    "GRU": "model=gru",
}

figure, axes = panels(1, width=6)
lags = [length // 2 for length in LENGTHS]
for colour, (name, cell) in zip(("C0", "C1", "C2"), CELLS.items(), strict=True):
    success = [
        [
            1 - train(f"{cell} {TASK} dataset.length={n} seed={s}").history[-1]["val/error"]
            for s in SEEDS
        ]
        for n in LENGTHS
    ]
    axes.semilogx(lags, [statistics.mean(row) for row in success], color=colour, label=name)
    axes.semilogx(lags, success, ".", color=colour, alpha=0.6)
axes.set(title="The adding problem, after 1,000 updates", ylim=(0, 1.03))
axes.set(xlabel="shortest time lag, in steps", ylabel="sums right to within 0.04")
axes.set_xticks(lags, lags)
axes.minorticks_off()
axes.yaxis.set_major_formatter(PercentFormatter(1))
axes.legend(frameon=False)
save(figure, __file__)
