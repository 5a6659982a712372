"""Train a model or a grid of them, or continue either.

  dlzoo train model=dbn dataset=mnist
  dlzoo train model=mlp model.hidden=[300,100] trainer.lr=0.003 output_dir=runs/small
  dlzoo train -m model=mlp,dbn seed=0,1,2 [workers=2]
  dlzoo train resume=RUN_OR_SWEEP
  dlzoo train --config-path RUN --config-name config output_dir=NEW    (the same run again)

`dlzoo list` shows the models, data sets, trainers and experiments.
Add --cfg to see every setting that a command would use, or --info for the files behind them.
"""

import argparse
import re
import sys
from collections.abc import Sequence
from pathlib import Path

import yaml

import dlzoo
from dlzoo.cli import add_config_flags, config_flags, make_parser, plain_errors
from dlzoo.config.catalog import Catalog
from dlzoo.errors import DlzooError

INFO_TOPICS = ("all", "config", "defaults", "defaults-tree", "plugins", "searchpath")


@plain_errors()
def main(argv: Sequence[str] | None = None) -> None:
    arguments = _parse(sys.argv[1:] if argv is None else argv)

    from dlzoo.config.compose import Composer

    words, flags = arguments.settings, config_flags(arguments)
    if arguments.cfg or arguments.info:
        _show(arguments)
    elif _resumes_sweep(words):
        from dlzoo.sweeps import grid

        grid.resume(words, arguments.trust)
    elif arguments.multirun:
        from dlzoo.sweeps import grid

        grid.start(words, Composer(Catalog(**flags), sweep=True, trust=arguments.trust))
    else:
        dlzoo.fit(*words, **flags, trust=arguments.trust)


def _parse(argv: Sequence[str]) -> argparse.Namespace:
    parser = make_parser("train", __doc__)
    add_config_flags(parser)
    parser.add_argument("-m", "--multirun", action="store_true", help="run every combination")
    parser.add_argument("--cfg", "-c", nargs="?", const="job", choices=["job"], help="only print")
    parser.add_argument("--resolve", action="store_true", help="with --cfg, which always resolves")
    parser.add_argument(
        "--info", "-i", nargs="?", const="all", choices=INFO_TOPICS, help="only print Hydra's view"
    )
    # A setting that follows a bare --cfg or --info is not its value.
    words: list[str] = []
    for word in argv:
        if words and words[-1] in ("--cfg", "-c", "--info", "-i") and re.search("[=~]", word):
            words.append("job" if words[-1] in ("--cfg", "-c") else "all")
        words.append(word)
    arguments = parser.parse_intermixed_args(words)
    if arguments.resolve and not arguments.cfg:
        raise DlzooError("--resolve is for printing the settings. Add --cfg job, or leave it out.")
    return arguments


def _show(arguments: argparse.Namespace) -> None:
    """With -m, --cfg prints a YAML document for each job, and --info is about the first."""
    from dlzoo.config.compose import Composer
    from dlzoo.config.inspecting import show_info

    catalog = Catalog(**config_flags(arguments))
    composer = Composer(catalog, arguments.multirun, trust=True)  # printing imports nothing
    if arguments.multirun:
        from dlzoo.sweeps import grid

        jobs = [(job.words, job.config) for job in grid.preview(arguments.settings, composer)]
    else:
        jobs = [(arguments.settings, composer.compose(arguments.settings))]
    if arguments.info:
        show_info(arguments.info, next(words for words, config in jobs if config), composer)
        return
    for words, config in jobs:
        if arguments.multirun:
            print(f"--- # {' '.join(words)}" if config else f"# Can't run: {' '.join(words)}")
        if config:
            print(yaml.safe_dump(config.as_dict(), sort_keys=False, allow_unicode=True), end="")


def _resumes_sweep(words: Sequence[str]) -> bool:
    from dlzoo.config.overrides import read_options, split

    options = read_options([word for word in words if split(word)[0] == "resume"], [], ["resume"])
    return "resume" in options and Path(options["resume"], "sweep.json").exists()


if __name__ == "__main__":
    main()
