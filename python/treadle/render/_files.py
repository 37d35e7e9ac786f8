"""Output files: checked before a run, and replaced in one step after it."""

import os
import tempfile
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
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


@contextmanager
def replacing(path: Path) -> Iterator[Path]:
    """A temporary path with the same suffix, whose file becomes `path` if the block succeeds."""
    target = path.resolve()
    with tempfile.TemporaryDirectory(prefix=".treadle-", dir=target.parent) as folder:
        draft = Path(folder, "scene" + path.suffix.lower())
        yield draft
        draft.replace(target)
