"""TensorBoard's events, and the same pictures as files."""

from collections.abc import Iterable
from pathlib import Path
from typing import Any

import numpy as np
from matplotlib.figure import Figure
from tensorboard.compat.proto.summary_pb2 import Summary
from tensorboard.plugins.hparams import metadata as hparams
from tensorboard.plugins.hparams.plugin_data_pb2 import HParamsPluginData, SessionStartInfo
from torch.utils.tensorboard import SummaryWriter

from dlzoo.config.overrides import as_typed
from dlzoo.reporting.pictures import drawing_any_text, write_figure
from dlzoo.training.stage import Stage

HISTOGRAM_VALUES = 50_000


class Board:
    """Its step counts epochs through all stages."""

    def __init__(self, events: Path, figures: Path, epochs_done: int, figure_format: str) -> None:
        self.figures, self.step, self.figure_format = figures, epochs_done, figure_format
        # Purging hides what a killed run logged after its last checkpoint.
        self.writer = SummaryWriter(str(events), purge_step=epochs_done + 1)

    def add_settings(self, settings: dict[str, Any]) -> None:
        """For the HParams tab, which then takes its columns from all runs together.

        Torch's `add_hparams` would fix the columns as one run's, and add a phantom run beside it.
        """
        start = SessionStartInfo()
        for key, value in settings.items():
            if isinstance(value, int | float) and not isinstance(value, bool):
                start.hparams[key].number_value = value
            else:
                start.hparams[key].string_value = as_typed(value)
        content = HParamsPluginData(session_start_info=start, version=hparams.PLUGIN_DATA_VERSION)
        metadata = hparams.create_summary_metadata(content)
        self._add(Summary.Value(tag=hparams.SESSION_START_INFO_TAG, metadata=metadata))

    def add_epoch(self, row: dict[str, Any]) -> None:
        self.step += 1
        self.add_scalars(
            row["stage"], {k: v for k, v in row.items() if k not in ("stage", "epoch")}
        )

    def add_scalars(self, section: str, values: dict[str, float]) -> None:
        for name, value in values.items():
            # A lone stage is called train, which would read badly before train/error or val/error.
            stands_alone = section == "train" and "/" in name
            tag = name if stands_alone else f"{_tag(section)}/{name}"
            self.writer.add_scalar(tag, value, self.step)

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
        self.figures.mkdir(exist_ok=True)
        with drawing_any_text():
            for name, figure in figures:
                png = write_figure(figure, self.figures / _tag(name), self.figure_format)
                width, height = figure.canvas.get_width_height()
                image = Summary.Image(height=height, width=width, encoded_image_string=png)
                self._add(Summary.Value(tag=f"figures/{_tag(name)}", image=image))

    def _add(self, value: Any) -> None:
        self.writer._get_file_writer().add_summary(Summary(value=[value]), self.step)

    def flush(self) -> None:
        self.writer.flush()

    def close(self) -> None:
        self.writer.close()


def _tag(name: str) -> str:
    """TensorBoard groups by what comes before the first slash."""
    return name.replace("/", "_")
