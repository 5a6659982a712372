"""Score a run on its data set, and write RUN/evaluation.json.

dlzoo evaluate run=RUN [device=auto] [data_dir=FOLDER] [dataset.path=FILE] [dataset.test_path=FILE]

Or score another file that has the targets too. That only prints the scores.

dlzoo evaluate run=RUN input=FILE [encoding=NAME] [sheet=NAME] [decimal=point|comma]

An RBM also gets its likelihood, and a belief net a bound on it. Where log Z can't be summed
exactly it is estimated by annealing:  [chains=100] [steps=14500] [seed=0]
"""

from collections.abc import Sequence

import dlzoo
from dlzoo.cli import READING, make_parser, plain_errors, reading_of

ANNEALING = ("chains", "steps", "seed")
PLACES = {"data_dir": "data_dir", "dataset.path": "path", "dataset.test_path": "test_path"}


@plain_errors()
def main(argv: Sequence[str] | None = None) -> None:
    arguments = make_parser("evaluate", __doc__).parse_intermixed_args(argv)

    from dlzoo.config.overrides import read_options, take_numbers

    options = read_options(
        arguments.settings, ["run"], ["device", "input", *PLACES, *READING, *ANNEALING]
    )
    given = take_numbers(options, dict.fromkeys(ANNEALING, int))
    given.update(reading_of(options))
    given |= {name: options.get(key) for key, name in PLACES.items()}
    run = dlzoo.load(options["run"], device=options.get("device", "auto"), trust=arguments.trust)

    from dlzoo.reporting.console import show_metrics

    show_metrics(run.evaluate(input=options.get("input"), **given))


if __name__ == "__main__":
    main()
