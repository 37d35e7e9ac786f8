"""The record's lines for the `treadle` command."""

import argparse
from collections.abc import Iterator

from treadle._cli import make_parser

_HELP = (argparse._HelpAction, argparse._VersionAction)


def _details(action: argparse.Action) -> str:
    if isinstance(action, _HELP) or action.nargs == 0:
        return "is a switch"
    count = {None: "one value", "?": "at most one value", "+": "values", "*": "any values"}
    text = f"takes {count.get(action.nargs, action.nargs)}"  # type: ignore[arg-type]
    return text + (" and is required" if action.required else f", by default {action.default!r}")


def _parser_lines(parser: argparse.ArgumentParser, command: str) -> Iterator[str]:
    required = [a.option_strings[-1] for a in parser._actions if a.required and a.option_strings]
    operands = [a.dest.upper() for a in parser._actions if not a.option_strings]
    yield f"{command} is a command that needs: {' '.join(operands + required) or 'nothing'}"
    for action in parser._actions:
        if isinstance(action, argparse._SubParsersAction):
            for name, child in action.choices.items():
                yield from _parser_lines(child, f"{command} {name}")
            continue
        for flag in action.option_strings or [action.dest.upper()]:
            yield f"{command} {flag} {_details(action)}"
            yield from (f"{command} {flag} accepts {choice}" for choice in action.choices or ())


def lines() -> Iterator[str]:
    return _parser_lines(make_parser(), "treadle")
