"""Packages that only some features need."""

import importlib
from typing import Any


def import_extra(module: str, extra: str, purpose: str) -> Any:
    """The module, or an ImportError with the command that installs it."""
    try:
        return importlib.import_module(module)
    except ImportError as error:
        raise ImportError(
            f"{purpose} needs {error.name or module}; run: pip install 'treadle[{extra}]'"
        ) from error
