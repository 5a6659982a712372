"""Train a model, or continue a run.

  dlzoo train model=dbn dataset=mnist
  dlzoo train model=mlp model.hidden=[300,100] trainer.lr=0.003 output_dir=runs/small
  dlzoo train resume=RUN
  dlzoo train -m model=mlp,dbn seed=0,1,2

`dlzoo list` shows the models, data sets, trainers and experiments.
Add --cfg to see every setting that a command would use.
"""

from collections.abc import Sequence
from pathlib import Path

import yaml

import dlzoo
from dlzoo.cli import make_parser, plain_errors


@plain_errors()
def main(argv: Sequence[str] | None = None) -> None:
    parser = make_parser("train", __doc__)
    parser.add_argument("-m", "--multirun", action="store_true", help="run every combination")
    parser.add_argument("--config-dir", "-cd", metavar="FOLDER", help="more config files")
    parser.add_argument("--cfg", "-c", action="store_true", help="only print")
    arguments = parser.parse_intermixed_args(argv)

    from dlzoo.config.compose import compose

    if arguments.cfg:
        config = compose(
            [s for s in arguments.settings if s != "job"], arguments.config_dir
        )  # as in Hydra's --cfg job
        print(yaml.safe_dump(config.as_dict(), sort_keys=False, allow_unicode=True), end="")
    elif arguments.multirun:
        sweep(arguments.settings, arguments.config_dir)
    else:
        dlzoo.fit(*arguments.settings, config_dir=arguments.config_dir, trust=arguments.trust)


def sweep(settings: Sequence[str], config_dir: str | None) -> None:
    """Check every job, then run them in turn, in folders numbered from 0 under `output_dir`."""
    from dlzoo.config.compose import compose
    from dlzoo.config.overrides import grid

    jobs = grid(settings)
    [output_dir] = {compose(job, config_dir).output_dir for job in jobs}
    diverged = []
    for number, job in enumerate(jobs):
        print(f"\nJob {number + 1} of {len(jobs)}: {' '.join(job)}", flush=True)
        place = [f"output_dir={Path(output_dir, str(number))}"] if output_dir else []
        try:
            dlzoo.fit(*job, *place, config_dir=config_dir)
        except dlzoo.Diverged as error:
            print(error, flush=True)
            diverged.append(" ".join(job))
    if diverged:
        raise dlzoo.Diverged(
            "\n  ".join([f"{len(diverged)} of {len(jobs)} jobs diverged:", *diverged])
        )


if __name__ == "__main__":
    main()
