"""Train a model or a grid of them, or continue either.

  dlzoo train model=dbn dataset=mnist
  dlzoo train model=mlp model.hidden=[300,100] trainer.lr=0.003 output_dir=runs/small
  dlzoo train -m model=mlp,dbn seed=0,1,2 [workers=2]
  dlzoo train resume=RUN_OR_SWEEP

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
        words = [word for word in arguments.settings if word != "job"]  # Hydra's is --cfg job
        config = compose(words, arguments.config_dir)
        print(yaml.safe_dump(config.as_dict(), sort_keys=False, allow_unicode=True), end="")
    elif _resumes_sweep(arguments.settings):
        from dlzoo.sweeps import grid

        grid.resume(arguments.settings, arguments.trust)
    elif arguments.multirun:
        from dlzoo.sweeps import grid

        grid.start(arguments.settings, arguments.config_dir)
    else:
        dlzoo.fit(*arguments.settings, config_dir=arguments.config_dir, trust=arguments.trust)


def _resumes_sweep(words: Sequence[str]) -> bool:
    from dlzoo.config.overrides import split, verbatim_value

    folders = (verbatim_value(key, value) for key, value in map(split, words) if key == "resume")
    return any(Path(str(folder), "sweep.json").exists() for folder in folders)


if __name__ == "__main__":
    main()
