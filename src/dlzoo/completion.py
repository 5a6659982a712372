"""Tab completion. The shell's script and the settings on offer are Hydra's."""

import argparse
import os
import re
from collections.abc import Sequence
from contextlib import suppress

from hydra.errors import HydraException

from dlzoo.cli import add_config_flags, config_flags, plain_errors
from dlzoo.config.catalog import GROUPS, Catalog
from dlzoo.config.inspecting import shell_completion
from dlzoo.errors import DlzooError


@plain_errors()
def main(request: str, commands: Sequence[str]) -> None:
    if not re.fullmatch(r"(install|uninstall|query)=(bash|zsh|fish)", request):
        raise DlzooError("Write -sc install=SHELL or uninstall=SHELL, with bash, zsh or fish.")
    if not request.startswith("query"):
        shell_completion(request, Catalog(), "")
        return
    _, *before, current = re.split(r"\s+", os.environ.get("COMP_LINE", "dlzoo ").lstrip())
    if not before:
        print("\n".join(name for name in commands if name.startswith(current)))
    elif before[0] in ("train", "search") and not current.startswith("-"):
        parser = argparse.ArgumentParser(add_help=False, exit_on_error=False)
        add_config_flags(parser)
        # A line that is half typed may well be wrong, and then there is nothing to offer.
        with suppress(DlzooError, HydraException, argparse.ArgumentError):
            flags, words = parser.parse_known_args(before[1:])
            # Only the choice of files decides which settings exist. Of a sweep's, take the first.
            choices = [word.partition(",")[0] for word in words if word.partition("=")[0] in GROUPS]
            line = " ".join(["dlzoo", *choices, current])
            shell_completion(request, Catalog(**config_flags(flags)), line)
