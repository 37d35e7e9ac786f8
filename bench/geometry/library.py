"""The library that is measured. One text serves both: BENCH_LIBRARY picks which."""

import importlib
import os
from typing import Any

from ..timing import Call

NAME = os.environ.get("BENCH_LIBRARY", "treadle")
wp: Any = importlib.import_module(NAME)


def launched(kernel: Any, count: int, *arguments: Any) -> Call:
    """Launches a kernel, so that its results can be checked, and gives a call that repeats it."""
    wp.launch(kernel, count, arguments)
    return lambda: wp.launch(kernel, count, arguments)
