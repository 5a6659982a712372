"""Fill the gaps of a file, by an RBM or an autoencoder.

dlzoo fill run=RUN input=FILE output=FILE [device=auto]
    [encoding=NAME] [sheet=NAME] [decimal=point]

The gaps are a table's missing cells, the NaNs of an .npy of rows or images, or the unknown letters
of an alignment. All else comes back as it was. The output is of the same kind as the input, and
any table can also go to a .csv.
"""

from collections.abc import Sequence

from dlzoo.cli import apply_to_file


def main(argv: Sequence[str] | None = None) -> None:
    apply_to_file("fill", __doc__, argv)


if __name__ == "__main__":
    main()
