"""Start-up, and the CPU's threads."""

import os
import sys
from pathlib import Path

from treadle import _core, config

_initialized = False


def init() -> None:
    """Finds the devices and, unless `config.quiet`, describes them. Optional and repeatable."""
    global _initialized
    if not _initialized:
        description = _core.describe()
        _initialized = True
        if not config.quiet:
            print(description.rstrip())


def get_num_threads() -> int:
    """How many threads CPU work uses."""
    return _core.get_num_threads()


def set_num_threads(count: int) -> None:
    """Sets how many threads CPU work uses, from 1 to 1024. It never changes a result."""
    _core.set_num_threads(count)


def _add_wheel_folders() -> None:
    """NVIDIA's wheels put NVRTC where the dynamic loader does not look."""
    for entry in sys.path:
        folder = Path(entry, "nvidia").absolute()
        if os.access(folder, os.X_OK):
            _core.add_wheel_folder(os.fsencode(folder))


_add_wheel_folders()
