"""Tells the differences between two records that break programs from those that do not."""

import ast
from typing import NamedTuple


class Changes(NamedTuple):
    broken: list[str]
    """Lines that are gone, and whose calls no new line accepts."""
    added: list[str]


def _parameters(line: str) -> tuple[list[str], dict[str, bool]]:
    """Those that a position reaches, and for each other whether it may be left out."""
    function = ast.parse(f"def f{line[line.index('(') :]}: ...").body[0]
    assert isinstance(function, ast.FunctionDef)
    given = function.args

    def text(parameter: ast.arg, default: ast.expr | None) -> str:
        return ast.unparse(parameter) + (f"={ast.unparse(default)}" if default else "")

    ordered = given.posonlyargs + given.args
    defaults = [None] * (len(ordered) - len(given.defaults)) + given.defaults
    positional = [
        "/" * (each in given.posonlyargs) + text(each, default)
        for each, default in zip(ordered, defaults, strict=True)
    ]
    named = zip(given.kwonlyargs, given.kw_defaults, strict=True)
    others = {text(each, default): default is not None for each, default in named}
    others |= {"**": True} if given.kwarg else {}
    return positional + ["*"] * bool(given.vararg), others


def _extends(new: str, old: str) -> bool:
    """Whether `new` is the Python signature `old` with further, optional parameters."""
    if not old.startswith("treadle.") or new.partition("(")[:2] != (old.partition("(")[0], "("):
        return False
    try:
        (old_order, old_others), (new_order, new_others) = _parameters(old), _parameters(new)
    except (SyntaxError, ValueError):
        return False
    return (
        new_order[: len(old_order)] == old_order
        and all("=" in each or each == "*" for each in new_order[len(old_order) :])
        and old_others.keys() <= new_others.keys()
        and all(new_others[each] for each in new_others.keys() - old_others.keys())
    )


def compare(recorded: str, current: str) -> Changes:
    old, new = set(recorded.splitlines()), set(current.splitlines())
    added = sorted(new - old)
    broken = [line for line in sorted(old - new) if not any(_extends(each, line) for each in added)]
    return Changes(broken, added)


def report(changes: Changes) -> str:
    parts = []
    if changes.broken:
        parts += ["BREAKS: these were removed or changed, and programs may rely on them."]
        parts += [f"  - {line}" for line in changes.broken]
    if changes.added:
        parts += ["Additions, which are promised once they are released:"]
        parts += [f"  + {line}" for line in changes.added]
    advice = (
        "Restore what broke, unless it was never released. Then" if changes.broken else "To accept,"
    )
    return "\n".join([*parts, f"{advice} run `make interface` and commit docs/interface.txt."])
