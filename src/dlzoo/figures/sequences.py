"""Forecasts, piano rolls, and where a decoder looks."""

from matplotlib.dates import AutoDateLocator, ConciseDateFormatter
from matplotlib.figure import Figure
from torch import Tensor, nn

from dlzoo.data.builtin.chorales import LOWEST_PITCH
from dlzoo.data.builtin.strings import StringSpec
from dlzoo.data.specs.forecasting import SeriesSpec
from dlzoo.data.splits import Data, Split
from dlzoo.evaluation.inference import over_rows
from dlzoo.models.attention import Attention

FORECASTS_DRAWN = 150
STRINGS_DRAWN = 6


def forecast(model: nn.Module, spec: SeriesSpec, data: Data, metrics: dict[str, float]) -> Figure:
    """The end of the test split, with the model's and the last-value forecasts of one step."""
    assert data.test_times is not None
    split, times = data.test[-FORECASTS_DRAWN:], data.test_times[-FORECASTS_DRAWN:]
    assert split.y is not None
    outputs = over_rows(lambda x: model(spec.prepare(x)), split.x)
    figure = Figure((9, 4), layout="constrained")
    axes = figure.add_subplot(title="The end of the test split, forecast one step ahead")
    lines = {
        "actual": (split.y, "black", "-"),
        f"last value, MAE {metrics['baseline/mae']:.4g}": (0 * outputs, "0.6", ":"),
        f"model, MAE {metrics['test/mae']:.4g}": (outputs, "C1", "-"),
    }
    for label, (values, colour, style) in lines.items():
        first_step = spec.forecasts(values, split.x)[:, 0].cpu()
        axes.plot(times, first_step, style, color=colour, linewidth=1.2, label=label)
    if times.dtype.kind == "M":
        axes.xaxis.set_major_formatter(ConciseDateFormatter(AutoDateLocator()))
    axes.set_ylabel(spec.columns[0])
    title = f"MAE over the whole split and all {spec.values} steps" if spec.values != 1 else None
    figure.legend(loc="outside lower center", ncols=3, frameon=False, title=title)
    return figure


def piano_roll(frames: Tensor) -> Figure:
    figure = Figure((9, 3.5), layout="constrained")
    axes = figure.add_subplot(title="A sample", xlabel="step", ylabel="MIDI pitch")
    extent = (0, len(frames), LOWEST_PITCH - 0.5, LOWEST_PITCH + frames.shape[1] - 0.5)
    roll = frames.t().cpu().numpy()
    axes.imshow(roll, "Greys", origin="lower", extent=extent, aspect="auto", interpolation="none")
    return figure


def attention(model: Attention, spec: StringSpec, split: Split) -> Figure:
    """One row for each string: the image under each output's weights."""
    images = spec.prepare(split.x[:STRINGS_DRAWN])
    scores, weights = model.attend(images)
    figure = Figure((2 * model.steps, 0.4 + 0.9 * len(images)), layout="constrained")
    figure.suptitle("Where the decoder looks for each output")
    grid = figure.subplots(len(images), model.steps, squeeze=False)
    for row, image, labels, alphas in zip(grid, images, scores.argmax(2), weights, strict=True):
        said = [*spec.spell(labels.tolist()), "end"]
        for axes in row:
            axes.set_axis_off()
        for axes, symbol, alpha in zip(row, said, alphas.cpu().numpy(), strict=False):
            extent = axes.imshow(image[0].cpu().numpy(), "gray_r").get_extent()
            axes.imshow(alpha[None], "Oranges", vmin=0, alpha=0.5, extent=extent)
            axes.set_title(symbol, size=10, pad=2)
    return figure
