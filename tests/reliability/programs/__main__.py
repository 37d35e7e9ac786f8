import ctypes
import faulthandler
import importlib
import os
import sys

import treadle as td


def avoid_old_stacks():
    """A child's thread that reused a stack of the parent's would have an id that TSan knows."""
    libc, attributes = ctypes.CDLL(None), ctypes.create_string_buffer(256)
    libc.pthread_attr_init(attributes)
    libc.pthread_attr_setstacksize(attributes, ctypes.c_size_t(128 << 20))
    libc.pthread_setattr_default_np(attributes)


if "TSAN_OPTIONS" in os.environ:
    os.register_at_fork(after_in_child=avoid_old_stacks)
faulthandler.enable()
td.config.quiet = True
td.set_num_threads(3)
module, function = sys.argv[1].split(".")
getattr(importlib.import_module(f"programs.{module}"), function)(*sys.argv[2:])
