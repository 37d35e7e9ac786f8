"""The names of output files, which are checked before a run."""

import os
from collections.abc import Sequence
from pathlib import Path

USD_SUFFIXES = (".usd", ".usda", ".usdc", ".usdz")
PICTURE_SUFFIXES = (".png", ".gif")


def output_path(path: str | os.PathLike[str], suffixes: Sequence[str]) -> Path:
    """The absolute path of a file that can be written, with one of these suffixes."""
    result = Path(path).absolute()
    if result.suffix.lower() not in suffixes:
        raise ValueError(f"cannot write '{path}': the name must end in {', '.join(suffixes)}")
    folder = result.resolve().parent
    if not folder.is_dir():
        raise FileNotFoundError(f"cannot write '{path}': there is no folder '{folder}'")
    if result.is_dir():
        raise IsADirectoryError(f"cannot write '{path}': it is a folder")
    if not os.access(folder, os.W_OK | os.X_OK):
        raise PermissionError(f"cannot write '{path}': the folder '{folder}' is read-only")
    return result
