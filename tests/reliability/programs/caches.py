"""Processes that meet a cache in some state. Each is forked before anything has been compiled."""

import ctypes
import multiprocessing
import os
import resource
import sys
from pathlib import Path

from bench.soak.workloads import Inputs

import treadle._lang.translate  # noqa: F401 (the children then need not import it)

from .working import in_child, join_child, start_child, work

PROCESSES = 8
CACHE = Path(os.environ["TREADLE_CACHE_DIR"])


def _launch():
    work(Inputs(16), ["launches"])


def _inodes():
    return {path: path.stat().st_ino for path in CACHE.iterdir()}


def cold():
    def launch_together():
        together.wait()
        _launch()

    together = multiprocessing.Barrier(PROCESSES)
    for child in [start_child(launch_together) for _ in range(PROCESSES)]:
        join_child(child)
    entries = _inodes()
    assert entries
    assert not any(path.suffix for path in entries), "a draft was left"
    in_child(_launch)
    assert _inodes() == entries, "something was compiled again"


def damaged():
    def flip_a_bit(path):
        content = bytearray(path.read_bytes())
        content[len(content) // 2] ^= 1
        path.write_bytes(content)

    def cut_short(path):
        os.truncate(path, path.stat().st_size // 2)

    def replace_with_pipe(path):
        path.unlink()
        os.mkfifo(path)

    in_child(_launch)
    for damage in (flip_a_bit, cut_short, replace_with_pipe):
        for path in _inodes():
            damage(path)
        spoilt = _inodes()
        in_child(_launch)
        assert all(path.stat().st_ino != spoilt[path] for path in spoilt), damage.__name__


def _heed_permissions():
    """Drops root's capabilities, with which it may write anywhere."""
    header = (ctypes.c_uint32 * 2)(0x20080522, 0)  # _LINUX_CAPABILITY_VERSION_3, this thread
    assert ctypes.CDLL(None).capset(header, (ctypes.c_uint32 * 6)()) == 0


def read_only():
    CACHE.mkdir(0o500)
    _heed_permissions()
    _launch()
    assert not _inodes()


def full():
    """For a GPU, whose compiler needs no files. Writes stop part way, as on a full disk."""
    sys.dont_write_bytecode = True  # Python would keep the part that it wrote
    resource.setrlimit(resource.RLIMIT_FSIZE, (32, 32))
    _launch()
    assert not _inodes()
