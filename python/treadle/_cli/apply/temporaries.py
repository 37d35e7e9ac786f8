"""The hidden files that a killed process leaves among its outputs."""

import fcntl
import os
import re
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path

_NAME = re.compile(r"\.treadle-[0-9a-f]{16}(\.[^.]*)?")


def temporary_name(suffix: str) -> str:
    """A new name of the form that `_files.replacing` uses."""
    return f".treadle-{os.urandom(8).hex()}{suffix}"


class OutputLock:
    """Held by every run that writes under a folder, so that none clears another's temporaries."""

    def __init__(self, folder: Path) -> None:
        self._folder = folder
        self._descriptor = os.open(folder, os.O_RDONLY)
        self._lock(fcntl.LOCK_SH)

    def close(self) -> None:
        os.close(self._descriptor)

    def clear_temporaries(self, folders: Iterable[str]) -> None:
        """Does nothing while another run holds the lock."""
        if self._lock(fcntl.LOCK_EX | fcntl.LOCK_NB):
            for folder in (str(self._folder), *folders):
                with suppress(OSError), os.scandir(folder) as entries:
                    for entry in entries:
                        if _NAME.fullmatch(entry.name):
                            Path(entry).unlink(missing_ok=True)
        self._lock(fcntl.LOCK_SH)

    def _lock(self, operation: int) -> bool:
        """False if another run is in the way."""
        try:
            fcntl.flock(self._descriptor, operation)
        except OSError as error:  # a network file system may have no such locks
            return not isinstance(error, BlockingIOError)
        return True
