"""Chains of image operators, planned together."""

import functools
import inspect
from collections.abc import Callable
from typing import ParamSpec, TypeVar

from treadle import _core

P = ParamSpec("P")
R = TypeVar("R")


def _require_plain_function(caller: str, fn: object) -> None:
    """The body of a generator or a coroutine would run after the recording has ended."""
    lazy = (inspect.isgeneratorfunction, inspect.iscoroutinefunction, inspect.isasyncgenfunction)
    if not callable(fn) or any(test(fn) for test in lazy):
        raise TypeError(f"{caller} takes a function, not a generator or a coroutine; got {fn!r}")


def fuse(fn: Callable[P, R]) -> Callable[P, R]:
    """Plans the operator calls in `fn` together, to run as few kernels with the same bits.

    The body runs on each call. Results that are still referred to when it returns are computed;
    the others never reach memory. Inside it, change sources only through Treadle.
    """
    _require_plain_function("fuse", fn)

    @functools.wraps(fn)
    def fused(*args: P.args, **kwargs: P.kwargs) -> R:
        _core.fuse_begin()
        try:
            return fn(*args, **kwargs)
        finally:
            _core.fuse_end()

    return fused


def explain(fn: Callable[P, object], /, *args: P.args, **kwargs: P.kwargs) -> str:
    """Runs `fn` fused, and describes each kernel that it became and why the chain was cut there."""
    _require_plain_function("explain", fn)
    _core.explain_begin()
    try:
        # Only results that are still held get computed.
        _result = fn(*args, **kwargs)
    finally:
        text = _core.explain_end()
    return text
