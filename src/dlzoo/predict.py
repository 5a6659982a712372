"""Write a run's prediction for each row of a file.

dlzoo predict run=RUN input=FILE output=FILE [device=auto]

Both files are .npy or .csv, with one example to a row. A run on a series forecasts past the
end of its input, and a run on text gives the next token for each line of a .txt file.
"""

from collections.abc import Sequence

from dlzoo.cli import apply_to_file


def main(argv: Sequence[str] | None = None) -> None:
    apply_to_file("predict", __doc__, argv)


if __name__ == "__main__":
    main()
