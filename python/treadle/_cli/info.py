"""`treadle info`."""

import argparse

from treadle import _core


def add_parser(
    commands: "argparse._SubParsersAction[argparse.ArgumentParser]",
) -> argparse.ArgumentParser:
    return commands.add_parser(
        "info", help="show the versions, the devices and why a GPU is unusable"
    )


def run(arguments: argparse.Namespace) -> int:
    print(_core.describe().rstrip())
    return 0
