"""What the commands share: their arguments, and errors without a traceback."""

import argparse
import os
import sys
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

import dlzoo
from dlzoo.errors import DlzooError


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

    options = read_options(arguments.settings, ["run", "input", "output"], ["device"])
    source, target = Path(options["input"]), Path(options["output"])
    for key, path in (("input", source), ("output", target)):
        if path.suffix.lower() not in (".npy", ".csv"):
            raise DlzooError(f"{key}={path} should end in .npy or .csv.")
    if not source.is_file():
        raise DlzooError(f"input={source} is not a file.")
    if target.exists():
        raise DlzooError(f"output={target} exists already. Remove it, or choose another name.")

    from dlzoo.data.arrays import read_rows, write_rows

    run = dlzoo.load(options["run"], device=options.get("device", "auto"), trust=arguments.trust)
    rows = getattr(run, command)(read_rows(source))
    write_rows(target, rows, "prediction" if command == "predict" else "code")
    print(f"Wrote {len(rows):,} rows to {target}")
