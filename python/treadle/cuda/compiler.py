"""SourceModule: CUDA C, compiled by NVRTC or, for the CPU, by the host's C++ compiler."""

import os
import warnings
from collections.abc import Sequence
from typing import TYPE_CHECKING, TypeAlias

from treadle.cuda._devices import current_ordinal
from treadle.cuda._errors import CompileError, missing_attribute
from treadle.cuda._function import Module

__all__ = ["DEFAULT_NVCC_FLAGS", "CompileError", "SourceModule"]

_Path: TypeAlias = str | os.PathLike[str]

DEFAULT_NVCC_FLAGS: list[str] = []
"""The flags of a SourceModule that is given no `options`. It may be changed in place."""


class SourceModule(Module):
    """Compiles `source` for the current device and loads it. The compiler's warnings are Python's.

    Args:
        source: CUDA C++ for the device.
        nvcc: Not used.
        options: nvcc's flags; by default, `DEFAULT_NVCC_FLAGS`. Those for host code are ignored.
        keep: Not used.
        no_extern_c: Whether to keep C++ linkage, which templates and overloads need.
        arch: Not used: the code is for the current device.
        code: Not used.
        cache_dir: False turns the disk cache off. TREADLE_CACHE_DIR says where it is.
        include_dirs: Where `#include` looks.

    Raises:
        CompileError: With the compiler's whole log.
    """

    def __init__(
        self,
        source: str,
        nvcc: str = "nvcc",
        options: Sequence[str] | None = None,
        keep: bool = False,
        no_extern_c: bool = False,
        arch: str | None = None,
        code: str | None = None,
        cache_dir: _Path | bool | None = None,
        include_dirs: Sequence[_Path] | None = None,
    ) -> None:
        if isinstance(options, str) or isinstance(include_dirs, str):
            raise TypeError("SourceModule: options and include_dirs must be lists, got a str")
        flags = [*(DEFAULT_NVCC_FLAGS if options is None else options)]
        for folder in include_dirs or ():
            flags += ["-I", os.fspath(folder)]
        encoded = tuple(map(os.fsencode, flags))
        is_built, log = self._compile(
            current_ordinal(), source, encoded, not no_extern_c, cache_dir is False
        )
        if not is_built:
            raise CompileError("kernel.cu did not compile:", flags, "", log)
        if log.strip():
            warnings.warn(f"kernel.cu compiled, but the compiler said:\n{log}", stacklevel=2)


_LEFT_OUT = {
    "DynamicSourceModule|DynamicModule": "kernels cannot launch kernels or be linked",
    "compile|compile_plain": "use SourceModule",
}

if not TYPE_CHECKING:

    def __getattr__(name: str) -> object:
        raise missing_attribute(__name__, name, _LEFT_OUT)
