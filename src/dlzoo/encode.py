"""Write a run's code for each row of a file.

dlzoo encode run=RUN input=FILE output=FILE [device=auto]
    [encoding=NAME] [sheet=NAME] [decimal=point]

Both files are .npy or .csv, with one example to a row.
"""

from collections.abc import Sequence

from dlzoo.cli import apply_to_file


def main(argv: Sequence[str] | None = None) -> None:
    apply_to_file("encode", __doc__, argv)


if __name__ == "__main__":
    main()
