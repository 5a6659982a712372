"""TensorBoard's events, and the same pictures as PNG files."""

import warnings
from collections.abc import Iterable
from typing import Any

import matplotlib
import numpy as np
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.figure import Figure
from PIL import Image
from torch.utils.tensorboard import SummaryWriter

from dlzoo.runs.folder import RunFolder
from dlzoo.runtime.files import atomic_write
from dlzoo.training.stage import Stage

HISTOGRAM_VALUES = 50_000


class Board:
    """Its step counts epochs through all stages."""

    def __init__(self, folder: RunFolder, epochs_done: int) -> None:
        self.folder, self.step = folder, epochs_done
        # Purging hides what a killed run logged after its last checkpoint.
        self.writer = SummaryWriter(str(folder.tensorboard), purge_step=epochs_done + 1)

    def add_epoch(self, row: dict[str, Any]) -> None:
        self.step += 1
        self.add_scalars(
            row["stage"], {k: v for k, v in row.items() if k not in ("stage", "epoch")}
        )

    def add_scalars(self, section: str, values: dict[str, float]) -> None:
        for name, value in values.items():
            self.writer.add_scalar(f"{_tag(section)}/{name}", value, self.step)

    def add_text(self, name: str, text: str) -> None:
        """As a code block, since TensorBoard would read it as Markdown."""
        block = "".join(f"    {line}\n" for line in text.splitlines())
        self.writer.add_text(name, block, self.step)

    def add_histograms(self, stage: Stage) -> None:
        for name, parameter in stage.parameters.items():
            values = parameter.detach().flatten().cpu().numpy()
            if len(values) > HISTOGRAM_VALUES:
                values = np.random.default_rng(0).choice(values, HISTOGRAM_VALUES)
            self.writer.add_histogram(
                f"{_tag(stage.name)}/{name}", values.astype(float), self.step, 64
            )  # type: ignore[arg-type]

    def add_figures(self, figures: Iterable[tuple[str, Figure]]) -> None:
        self.folder.figures.mkdir(exist_ok=True)
        with matplotlib.rc_context({"text.parse_math": False}), warnings.catch_warnings():
            warnings.filterwarnings("ignore", "Glyph .* missing")  # labels may be in any script
            self._add_figures(figures)

    def _add_figures(self, figures: Iterable[tuple[str, Figure]]) -> None:
        for name, figure in figures:
            canvas = FigureCanvasAgg(figure)
            canvas.draw()
            pixels = np.asarray(canvas.buffer_rgba())[..., :3]
            with atomic_write(self.folder.figures / f"{_tag(name)}.png") as file:
                Image.fromarray(pixels).save(file, "png")
            self.writer.add_image(f"figures/{_tag(name)}", pixels, self.step, dataformats="HWC")

    def flush(self) -> None:
        self.writer.flush()

    def close(self) -> None:
        self.writer.close()


def _tag(name: str) -> str:
    """TensorBoard groups by what comes before the first slash."""
    return name.replace("/", "_")
