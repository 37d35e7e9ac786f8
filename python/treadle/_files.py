"""Output files, which get their final names only when they are whole."""

import errno
import os
import stat
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path


@contextmanager
def replacing(path: str | os.PathLike[str]) -> Iterator[Path]:
    """An empty, hidden file beside `path`, which becomes `path` if the block succeeds.

    It has the same suffix, in lower case. A link is written through, and a file that is replaced
    keeps its permissions. Only a killed process leaves the hidden file behind.
    """
    target = Path(os.path.realpath(path))
    temporary = target.with_name(f".treadle-{os.urandom(8).hex()}{Path(path).suffix.lower()}")
    try:
        earlier = _permissions_of(target)
        temporary.touch(0o666 if earlier is None else 0o600, exist_ok=False)
        yield temporary
        with temporary.open("rb") as file:
            if earlier is not None:
                with suppress(PermissionError):  # some file systems have no permissions
                    os.fchmod(file.fileno(), earlier)
            os.fsync(file.fileno())
        temporary.replace(target)
    except BaseException as error:
        with suppress(OSError):
            temporary.unlink()
        if isinstance(error, OSError) and error.errno and error.filename == str(temporary):
            raise OSError(error.errno, error.strerror, os.fspath(path)) from error
        raise


def _permissions_of(target: Path) -> int | None:
    """None if there is no such file. A folder, a device or a pipe must not be replaced."""
    try:
        mode = target.stat().st_mode
    except FileNotFoundError:
        return None
    if stat.S_ISDIR(mode):
        raise IsADirectoryError(errno.EISDIR, os.strerror(errno.EISDIR), str(target))
    if not stat.S_ISREG(mode):
        raise OSError(errno.EINVAL, "Not a regular file", str(target))
    return mode & 0o777
