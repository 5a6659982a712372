"""Compare all the runs under a folder.

dlzoo report FOLDER [metric=val/nll] [output=FOLDER] [figure_format=pdf]

There is one row for each configuration, averaged over seeds, split seeds and folds, best first on
validation data. It is printed, and written as dlzoo-report.csv, .md and .tex, with plots in .png.
"""

import argparse
from collections.abc import Sequence
from pathlib import Path
from typing import get_args

from dlzoo.cli import plain_errors
from dlzoo.errors import unknown


@plain_errors()
def main(argv: Sequence[str] | None = None) -> None:
    formatter = argparse.RawDescriptionHelpFormatter
    parser = argparse.ArgumentParser("dlzoo report", description=__doc__, formatter_class=formatter)
    parser.add_argument("folder", metavar="FOLDER")
    parser.add_argument("settings", nargs="*", metavar="KEY=VALUE", help="as above")
    arguments = parser.parse_args(argv)

    from dlzoo.config.overrides import read_options, resolved_path
    from dlzoo.config.schema import FigureFormat
    from dlzoo.sweeps.report import publish

    options = read_options(arguments.settings, [], ["metric", "output", "figure_format"])
    figure_format = options.get("figure_format")
    if figure_format and figure_format not in get_args(FigureFormat):
        raise unknown("figure_format", figure_format, get_args(FigureFormat))
    output = Path(options["output"]) if "output" in options else None
    publish(Path(resolved_path(arguments.folder)), options.get("metric"), output, figure_format)


if __name__ == "__main__":
    main()
