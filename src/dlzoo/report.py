"""Compare all the runs under a folder.

dlzoo report FOLDER [metric=val/nll] [output=FOLDER]

There is one row for each configuration, with the mean and spread of its seeds, best first on
validation data. It is printed, and written as dlzoo-report.csv and .md, with plots in .png.
"""

import argparse
from collections.abc import Sequence
from pathlib import Path

from dlzoo.cli import plain_errors


@plain_errors()
def main(argv: Sequence[str] | None = None) -> None:
    formatter = argparse.RawDescriptionHelpFormatter
    parser = argparse.ArgumentParser("dlzoo report", description=__doc__, formatter_class=formatter)
    parser.add_argument("folder", metavar="FOLDER")
    parser.add_argument("settings", nargs="*", metavar="KEY=VALUE", help="as above")
    arguments = parser.parse_args(argv)

    from dlzoo.config.overrides import read_options, resolved_path
    from dlzoo.sweeps.report import publish

    options = read_options(arguments.settings, [], ["metric", "output"])
    output = Path(options["output"]) if "output" in options else None
    publish(Path(resolved_path(arguments.folder)), options.get("metric"), output)


if __name__ == "__main__":
    main()
