"""Settings that a program may assign.

The compiler's are read when a kernel is first launched, and a module's options win over them.
"""

__all__ = [
    "check_bounds", "enable_backward", "kernel_cache_dir", "log_level", "max_unroll", "mode",
    "quiet", "verbose", "verify_cuda", "verify_fp",
]  # fmt: skip

quiet: bool = False
"""Whether `init` and the loading of modules print nothing."""

verbose: bool = False
"""Whether the load time of every kernel is printed, and not only the first of each module."""

log_level: int = 20
"""A level of the `logging` module. Above INFO it acts as `quiet`, and below as `verbose`."""

check_bounds: bool = True
"""Whether launches check array indices and integer divisors."""

mode: str = "release"
"""With "debug", kernels check their `assert` statements."""

enable_backward: bool = True
"""Whether kernels have gradients."""

max_unroll: int = 16
"""The most steps of a constant `range` that the compiler unrolls."""

verify_cuda: bool = False
"""Whether each launch on a GPU is waited for, so that it raises its own errors."""

verify_fp: bool = False
"""Has no effect."""

kernel_cache_dir: str | None = None
"""The folder for compiled code, in place of the usual one."""
