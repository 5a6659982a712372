"""Draw new text or music from a run.

dlzoo sample run=RUN [n=500] [output=FILE] [seed=0] [device=auto]
             [prompt=TEXT] [temperature=1] [top_k=K]

n counts characters, words or frames. Text is printed, or written to a .txt file. Frames go to a
.npy file, or as a picture to a .png.
"""

from collections.abc import Sequence

import dlzoo
from dlzoo.cli import make_parser, new_file, plain_errors

NUMBERS = {"n": int, "seed": int, "top_k": int, "temperature": float}


@plain_errors()
def main(argv: Sequence[str] | None = None) -> None:
    arguments = make_parser("sample", __doc__).parse_intermixed_args(argv)

    from dlzoo.config.overrides import read_options, take_numbers

    options = read_options(arguments.settings, ["run"], ["output", "device", "prompt", *NUMBERS])
    numbers = take_numbers(options, NUMBERS)
    target = new_file(options["output"], [".txt", ".npy", ".png"]) if "output" in options else None
    run = dlzoo.load(options["run"], device=options.get("device", "auto"), trust=arguments.trust)

    from dlzoo.runs.exports import write_sample

    write_sample(run.sample(**numbers, prompt=options.get("prompt")), target)


if __name__ == "__main__":
    main()
