"""Show the models, data sets, trainers and experiments."""

import argparse
from collections.abc import Sequence

from dlzoo.cli import plain_errors
from dlzoo.config.catalog import Catalog


@plain_errors()
def main(argv: Sequence[str] | None = None) -> None:
    parser = argparse.ArgumentParser("dlzoo list", description=__doc__)
    parser.add_argument("--config-dir", "-cd", metavar="FOLDER", help="more config files")
    catalog = Catalog(parser.parse_args(argv).config_dir)
    for group in ("model", "dataset", "trainer", "experiment"):
        names = catalog.files(group)
        print(f"{group}=")
        for name in names:
            print(f"  {name:{max(map(len, names))}}  {catalog.summary(group, name)}")


if __name__ == "__main__":
    main()
