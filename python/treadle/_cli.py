"""The `treadle` command."""

import argparse

from treadle import _core


def main() -> None:
    parser = argparse.ArgumentParser(prog="treadle", description="Treadle's command line.")
    parser.add_argument("--version", action="version", version=_core.version)
    commands = parser.add_subparsers(dest="command", required=True)
    commands.add_parser("info", help="show the versions, the devices and why a GPU is unusable")
    parser.parse_args()
    print(_core.describe().rstrip())
