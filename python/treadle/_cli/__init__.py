"""The `treadle` command.

Each command is a module with `add_parser(commands)`, which returns its parser, and
`run(arguments)`, which returns the exit status or raises `CommandError`. Every such module is
imported for `--help`, so it imports what is slow inside `run`.
"""

import argparse
import sys

from treadle import _core
from treadle._cli import apply, export, info
from treadle._cli.errors import CommandError

_COMMANDS = (info, apply, export)


def make_parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(prog="treadle", description="Treadle's command line.")
    parser.add_argument("--version", action="version", version=_core.version)
    commands = parser.add_subparsers(dest="command", required=True)
    for command in _COMMANDS:
        command.add_parser(commands).set_defaults(run=command.run)
    return parser


def main() -> None:
    arguments = make_parser().parse_args()
    try:
        sys.exit(arguments.run(arguments))
    except CommandError as error:
        sys.exit(f"treadle {arguments.command}: {error}")
