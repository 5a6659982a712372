"""Piano rolls, and where a decoder looks."""

from matplotlib.figure import Figure
from torch import Tensor

from dlzoo.data.builtin.chorales import LOWEST_PITCH
from dlzoo.data.builtin.strings import StringSpec
from dlzoo.data.splits import Split
from dlzoo.models.attention import Attention

STRINGS_DRAWN = 6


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
