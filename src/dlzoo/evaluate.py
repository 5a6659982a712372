"""Score a run on its data set, and write RUN/evaluation.json.

dlzoo evaluate run=RUN [device=auto] [data_dir=FOLDER] [dataset.path=FILE]

An RBM also gets its likelihood, and a belief net a bound on it. Where log Z can't be summed
exactly it is estimated by annealing:  [chains=100] [steps=14500] [seed=0]
"""

from collections.abc import Sequence

import dlzoo
from dlzoo.cli import make_parser, plain_errors

ANNEALING = ("chains", "steps", "seed")


@plain_errors()
def main(argv: Sequence[str] | None = None) -> None:
    arguments = make_parser("evaluate", __doc__).parse_intermixed_args(argv)

    from dlzoo.config.overrides import read_options, take_numbers

    options = read_options(
        arguments.settings, ["run"], ["device", "data_dir", "dataset.path", *ANNEALING]
    )
    annealing = take_numbers(options, dict.fromkeys(ANNEALING, int))
    run = dlzoo.load(options["run"], device=options.get("device", "auto"), trust=arguments.trust)

    from dlzoo.reporting.console import show_metrics

    show_metrics(run.evaluate(options.get("data_dir"), options.get("dataset.path"), **annealing))


if __name__ == "__main__":
    main()
