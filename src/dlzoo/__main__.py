"""`dlzoo COMMAND ...` is `python -m dlzoo.COMMAND ...`."""

import sys
from importlib import import_module

from dlzoo.errors import unknown

COMMANDS = (
    "train",
    "search",
    "report",
    "evaluate",
    "predict",
    "encode",
    "fill",
    "sample",
    "export",
    "list",
)


def main() -> None:
    command, *arguments = sys.argv[1:] or ["--help"]
    if command in ("-h", "--help"):
        print("usage: dlzoo COMMAND [KEY=VALUE ...]    (dlzoo COMMAND --help says more)\n")
        for name in COMMANDS:
            print(f"  {name:10}{str(import_module(f'dlzoo.{name}').__doc__).splitlines()[0]}")
        print('\nFor tab completion: eval "$(dlzoo -sc install=bash)"')
    elif {"-sc", "--shell-completion"} & {command, *arguments}:
        from dlzoo import completion

        completion.main(sys.argv[-1], COMMANDS)
    elif command in COMMANDS:
        sys.path.append("")  # find the user's modules in the current folder, as `python -m` does
        import_module(f"dlzoo.{command}").main(arguments)
    else:
        sys.exit(f"Error: {unknown('command', command, COMMANDS)}")


if __name__ == "__main__":
    main()
