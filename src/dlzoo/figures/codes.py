"""What an autoencoder's codes hold."""

from collections.abc import Callable

import torch
import torch.nn.functional as F
from matplotlib import colormaps
from matplotlib.figure import Figure
from matplotlib.ticker import PercentFormatter
from torch import Tensor

from dlzoo.data.specs.spec import Spec
from dlzoo.data.splits import Split
from dlzoo.evaluation.retrieval import RETRIEVED, WIDE_LSA
from dlzoo.figures.labels import shortened

POINTS = 2500


def maps(encoders: dict[str, Callable[[Tensor], Tensor]], spec: Spec, split: Split) -> Figure:
    """Codes as points coloured by label. Those of over two units show their two principal axes."""
    split = split.sample(POINTS)
    labelled = split.y is not None and not split.y.is_floating_point()
    labels = split.y.cpu() if split.y is not None and labelled else torch.zeros(len(split)).long()
    present, colour_of = labels.unique(return_inverse=True)
    palette = colormaps["tab10" if len(present) <= 10 else "tab20"]
    figure = Figure((11, 5), layout="constrained")
    for axes, (name, encode) in zip(figure.subplots(1, 2), encoders.items(), strict=True):
        codes = encode(spec.prepare(split.x)).cpu()
        title = f"{name}, {codes.shape[1]} units"
        if spec.vocabulary and codes.shape[1] > 2:  # length mostly tells how long a document is
            codes, title = F.normalize(codes), f"{title}, directions"
        axis = "unit"
        if codes.shape[1] > 2:
            codes = codes - codes.mean(dim=0)
            codes, axis = codes @ torch.linalg.svd(codes, False).Vh[:2].t(), "principal component"
            title = f"{title},\nprojected to two by PCA"
        x, y = F.pad(codes, (0, 2 - codes.shape[1])).t()
        axes.scatter(
            x,
            y,
            c=palette(colour_of.numpy() % palette.N),
            s=7 if len(split) > 500 else 18,
            linewidths=0,
        )
        axes.set(title=title, xticks=[], yticks=[], xlabel=f"{axis} 1")
        axes.set_ylabel(f"{axis} 2" if codes.shape[1] > 1 else "")
    if labelled and len(present) <= palette.N:
        names = shortened([spec.name_of(label) for label in present.tolist()])
        for colour, name in enumerate(names):
            axes.scatter([], [], color=palette(colour), label=name)
        figure.legend(loc="outside right center", frameon=False)
    return figure


def retrieval(metrics: dict[str, float], code_size: int) -> Figure:
    figure = Figure((6, 4), layout="constrained")
    axes = figure.add_subplot(xlabel="documents retrieved", ylabel="share from the query's class")
    methods = {
        "test/": f"autoencoder, {code_size} units",
        "baseline/": f"LSA, {code_size} dimensions",
        f"baseline/lsa{WIDE_LSA}_": f"LSA, {WIDE_LSA} dimensions",
    }
    counts = [n for n in RETRIEVED if f"test/precision_at_{n}" in metrics]
    for prefix, label in methods.items():
        axes.semilogx(
            counts, [metrics[f"{prefix}precision_at_{n}"] for n in counts], "o-", label=label
        )
    axes.set(title="Retrieval, test split", xticks=counts, xticklabels=counts, ylim=(0, None))
    axes.minorticks_off()
    axes.yaxis.set_major_formatter(PercentFormatter(1, decimals=0))
    axes.legend(frameon=False)
    return figure
