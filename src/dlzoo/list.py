"""Show the models, data sets, trainers, experiments and search spaces."""

import argparse
from collections.abc import Sequence

from dlzoo.cli import plain_errors
from dlzoo.config.catalog import Catalog


@plain_errors()
def main(argv: Sequence[str] | None = None) -> None:
    parser = argparse.ArgumentParser("dlzoo list", description=__doc__)
    parser.add_argument("--config-dir", "-cd", metavar="FOLDER", help="more config files")
    parser.add_argument("--pairings", action="store_true", help="show which work together")
    arguments = parser.parse_args(argv)
    catalog = Catalog(arguments.config_dir)
    if arguments.pairings:
        from dlzoo.config.pairings import pairings_table

        print(pairings_table(catalog))
        return
    for group in ("model", "dataset", "trainer", "experiment", "search"):
        names = catalog.files(group)
        print("space=" if group == "search" else f"{group}=")
        for name in names:
            print(f"  {name:{max(map(len, names))}}  {catalog.summary(group, name)}")


if __name__ == "__main__":
    main()
