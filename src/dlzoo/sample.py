"""Draw new images, text or music from a run.

dlzoo sample run=RUN [n=N] [output=FILE] [seed=0] [device=auto]

From an RBM or a belief net:  [steps=1000] [label=CLASS] [input=FILE]
  n=64 Gibbs chains. The output is a .png grid, a .gif of the chains as they run, a .npy or a .csv;
  for an alignment, a .fasta. input has examples with gaps, and each chain draws values for those.

From a recurrent network:  [prompt=TEXT] [temperature=1] [top_k=K]
  n=500 characters, words or frames. Text is printed, or written to a .txt. Frames go to a .npy, a
  .csv, or a picture in a .png.
"""

from collections.abc import Sequence
from contextlib import nullcontext

import dlzoo
from dlzoo.cli import make_parser, new_file, plain_errors

NUMBERS = {"n": int, "seed": int, "steps": int, "top_k": int, "temperature": float}
SUFFIXES = [".png", ".gif", ".npy", ".csv", ".txt", ".fasta", ".fa"]


@plain_errors()
def main(argv: Sequence[str] | None = None) -> None:
    arguments = make_parser("sample", __doc__).parse_intermixed_args(argv)

    from dlzoo.config.overrides import read_options, take_numbers

    optional = ["output", "device", "input", "label", "prompt", *NUMBERS]
    options = read_options(arguments.settings, ["run"], optional)
    how = take_numbers(options, NUMBERS) | {key: options.get(key) for key in ("label", "prompt")}
    with new_file(options["output"], SUFFIXES) if "output" in options else nullcontext() as target:
        device = options.get("device", "auto")
        run = dlzoo.load(options["run"], device=device, trust=arguments.trust)

        from dlzoo.inference.exports import write_sample

        write_sample(run, how, options.get("input"), target)


if __name__ == "__main__":
    main()
