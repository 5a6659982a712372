"""Write a run's prediction for each row of a file.

dlzoo predict run=RUN input=FILE output=FILE [device=auto]
    [encoding=NAME] [sheet=NAME] [decimal=point]

The input is of the kind that the run was trained on: a table, an array, a folder of images, a
series to forecast from, or lines of text. The output is a .csv or an .npy. An autoencoder or an
RBM gives each row's anomaly score. The encoding and the decimal mark are those of training, unless
you give others.
"""

from collections.abc import Sequence

from dlzoo.cli import apply_to_file


def main(argv: Sequence[str] | None = None) -> None:
    apply_to_file("predict", __doc__, argv)


if __name__ == "__main__":
    main()
