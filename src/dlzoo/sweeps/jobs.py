"""Running one job of a sweep, so that whatever happens to it the others can go on."""

from collections.abc import Callable
from typing import TYPE_CHECKING

from dlzoo.config.schema import Config
from dlzoo.sweeps.folder import JobFolder, SweepFolder

if TYPE_CHECKING:
    from dlzoo.data.splits import Data
    from dlzoo.runs.recorder import Judge

DATA_SETS_KEPT = 2
loaded: dict[str, "Data"] = {}  # by this process, for the sweep that it is working on


def run_job(
    sweep: SweepFolder,
    number: int,
    words: list[str],
    configure: Callable[[], Config],
    judge: "Judge | None" = None,
) -> JobFolder:
    """Start the job, or continue it. The caller holds its lock."""
    from dlzoo.runs import fitting  # a launcher's own process has no need of torch

    folder = sweep.job(number)
    try:
        config = configure().moved({"output_dir": str(folder.path)})
        around = fitting.Surroundings(data_of, sweep.stages, judge)
        (fitting.carry_on if folder.config.exists() else fitting.start)(config, around)
    except Exception as error:
        folder.record(error, words)
    return folder


def data_of(config: Config) -> "Data":
    from dlzoo.runs.building import build_data

    key = repr((config.dataset, config.data_dir))
    if (data := loaded.pop(key, None)) is None:
        while len(loaded) >= DATA_SETS_KEPT:
            del loaded[next(iter(loaded))]
        data = build_data(config)
    loaded[key] = data
    return data
