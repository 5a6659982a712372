"""Whether the files that a sweep's runs began with are still the same."""

from functools import cache
from pathlib import Path

from dlzoo.config.schema import Config
from dlzoo.errors import DlzooError
from dlzoo.runs.folder import read_json
from dlzoo.sweeps.folder import JobFolder
from dlzoo.sweeps.jobs import weights_digest


def require_unchanged_weights(runs: list[tuple[JobFolder, Config]]) -> None:
    digest_of = cache(weights_digest)
    for folder, config in runs:
        if not (folder.first_weights.exists() and (digest := digest_of(config.init_from))):
            continue
        if digest != folder.first_weights.read_text():
            raise _changed(str(config.init_from), folder)


def require_unchanged_data(runs: list[tuple[JobFolder, Config]]) -> None:
    """Read a user's data again, once for each way in which these runs have read it."""
    checked = set()
    for folder, config in runs:
        digest = read_json(folder.about).get("spec", {}).get("digest")
        path = config.dataset.arguments.get("path")
        if not (digest and path and Path(path).exists()):
            continue
        if (reading := repr((config.dataset, digest))) not in checked:
            checked.add(reading)
            from dlzoo.runs.loading import build_data  # which imports torch

            try:
                build_data(config, folder.read_spec())
            except DlzooError:
                raise _changed(path, folder) from None


def _changed(path: str, folder: JobFolder) -> DlzooError:
    return DlzooError(
        f"{path} has changed since {folder.path} was trained, and old and new results can't be "
        "ranked together. Choose another output_dir, or put the original back."
    )
