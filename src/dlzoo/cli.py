"""What the commands share: their arguments, and errors without a traceback."""

import argparse
import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager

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
