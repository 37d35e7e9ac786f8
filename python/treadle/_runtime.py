"""Start-up, and the CPU's threads."""

import os
import sys
from pathlib import Path

from treadle import _core, config

_INFO = 20  # as in `logging`

_initialized = False


def is_quiet() -> bool:
    return config.quiet or config.log_level > _INFO


def is_verbose() -> bool:
    return config.verbose or config.log_level < _INFO


def apply_cache_setting() -> None:
    folder = config.kernel_cache_dir
    _core.move_cache(None if folder is None else os.fsencode(Path(folder).expanduser().absolute()))


def init() -> None:
    """Finds the devices and, unless `config.quiet`, describes them. Optional and repeatable."""
    global _initialized
    if not _initialized:
        apply_cache_setting()
        description = _core.describe()
        _initialized = True
        if not is_quiet():
            print(description.rstrip())


def get_num_threads() -> int:
    """How many threads CPU work uses."""
    return _core.get_num_threads()


def set_num_threads(count: int) -> None:
    """Sets how many threads CPU work uses, from 1 to 1024.

    It changes no result but the order of a kernel's atomics.
    """
    _core.set_num_threads(count)


def _add_wheel_folders() -> None:
    """The extras' wheels put NVRTC and zig where neither the dynamic loader nor PATH looks."""
    for entry in sys.path:
        folder = Path(entry, "nvidia").absolute()
        if os.access(folder, os.X_OK):
            _core.add_wheel_folder(os.fsencode(folder))
    for entry in sys.path:
        if os.access(zig := Path(entry, "ziglang", "zig").absolute(), os.X_OK):
            _core.set_spare_compiler(os.fsencode(zig))
            break


_add_wheel_folders()
