"""What the commands share: their arguments, and errors without a traceback."""

import argparse
import os
import sys
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

import dlzoo
from dlzoo.errors import DlzooError
from dlzoo.runtime.garbage import collect_seldom


def make_parser(command: str, description: str | None) -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        f"dlzoo {command}",
        description=description,
        formatter_class=argparse.RawDescriptionHelpFormatter,
    )
    parser.add_argument("settings", nargs="*", metavar="KEY=VALUE", help="as above")
    parser.add_argument(
        "--trust", action="store_true", help="let a stored run import code from outside dlzoo"
    )
    return parser


@contextmanager
def plain_errors() -> Iterator[None]:
    collect_seldom()
    try:
        yield
    except BrokenPipeError:  # as under `| head`
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        sys.exit(1)
    except (DlzooError, OSError) as error:
        sys.exit(f"Error: {error}")
    except KeyboardInterrupt:
        sys.exit(130)


@plain_errors()
def apply_to_file(command: str, description: str | None, argv: Sequence[str] | None) -> None:
    """The `predict` and `encode` commands."""
    arguments = make_parser(command, description).parse_intermixed_args(argv)

    from dlzoo.config.overrides import read_options
    from dlzoo.config.schema import encoding_named

    options = read_options(arguments.settings, ["run", "input", "output"], ["device", "encoding"])
    encoding = encoding_named(options.get("encoding", "utf-8"))
    source, target = Path(options["input"]), new_file(options["output"], [".npy", ".csv"])
    if not source.exists():
        raise DlzooError(f"input={source} does not exist.")
    run = dlzoo.load(options["run"], device=options.get("device", "auto"), trust=arguments.trust)

    from dlzoo.runs.exports import write_answers

    write_answers(run, command, source, target, encoding)


def new_file(output: str, suffixes: list[str]) -> Path:
    target = Path(output)
    if target.suffix.lower() not in suffixes:
        raise DlzooError(f"output={target} should end in {' or '.join(suffixes)}.")
    if target.exists():
        raise DlzooError(f"output={target} exists already. Remove it, or choose another name.")
    return target
