"""What the commands share: their arguments, and errors without a traceback."""

import argparse
import os
import sys
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

import dlzoo
from dlzoo.config.catalog import CONFIG_FLAGS
from dlzoo.errors import DlzooError
from dlzoo.runtime.allocation import own_this_process
from dlzoo.runtime.files import remove_partials

READING = ("encoding", "sheet", "decimal")  # of an input: each is the run's own, unless it is given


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


def add_config_flags(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--config-dir", "-cd", metavar="FOLDER", help="more config files")
    parser.add_argument(
        "--config-path", "-cp", metavar="FOLDER", help="start from a file there, such as a run's"
    )
    parser.add_argument("--config-name", "-cn", metavar="NAME", help="that file (default: config)")


def config_flags(arguments: argparse.Namespace) -> dict[str, Any]:
    return {name: getattr(arguments, name) for name in CONFIG_FLAGS}


@contextmanager
def plain_errors() -> Iterator[None]:
    own_this_process()
    try:
        yield
    except BrokenPipeError:  # as under `| head`
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        sys.exit(1)
    except (DlzooError, OSError) as error:
        sys.exit(f"Error: {error}")
    except KeyboardInterrupt:
        sys.exit(130)


def reading_of(options: dict[str, str]) -> dict[str, str]:
    from dlzoo.config.schema import encoding_named

    how = {key: options[key] for key in READING if key in options}
    if "encoding" in how:
        how["encoding"] = encoding_named(how["encoding"])
    return how


@plain_errors()
def apply_to_file(command: str, description: str | None, argv: Sequence[str] | None) -> None:
    """The `predict`, `encode` and `fill` commands."""
    arguments = make_parser(command, description).parse_intermixed_args(argv)

    from dlzoo.config.overrides import read_options

    options = read_options(arguments.settings, ["run", "input", "output"], ["device", *READING])
    how = reading_of(options)
    source = Path(options["input"])
    if not source.exists():
        raise DlzooError(f"input={source} does not exist.")
    suffixes = None if command == "fill" else [".npy", ".csv"]  # those depend on the input
    with new_file(options["output"], suffixes) as target:
        device = options.get("device", "auto")
        run = dlzoo.load(options["run"], device=device, trust=arguments.trust)

        from dlzoo.inference.exports import write_answers
        from dlzoo.inference.filling import write_filled

        if command == "fill":
            write_filled(run, source, target, **how)
        else:
            write_answers(run, command, source, target, **how)


@contextmanager
def new_file(output: str, suffixes: list[str] | None) -> Iterator[Path]:
    """A name that no file has, and that no other command can take until the block ends."""
    from filelock import FileLock, Timeout

    target = Path(output)
    if suffixes and target.suffix.lower() not in suffixes:
        raise DlzooError(f"output={target} should end in {' or '.join(suffixes)}.")
    _require_absent(target)
    claim = target.with_name(f".{target.name}.lock")
    try:
        held = FileLock(claim).acquire(timeout=0)
    except Timeout:
        raise DlzooError(f"Another command is writing {target}. Choose another output.") from None
    try:
        with held:
            _require_absent(target)  # another command may have finished just now
            remove_partials(target)
            yield target
    finally:
        with suppress(OSError):
            claim.unlink()


def _require_absent(target: Path) -> None:
    if target.exists():
        raise DlzooError(f"output={target} exists already. Remove it, or choose another name.")
