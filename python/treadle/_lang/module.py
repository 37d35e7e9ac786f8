"""Modules: the kernels of one Python file, their options, and the report of their load time."""

import weakref
from collections.abc import Mapping
from typing import TYPE_CHECKING, Any

from treadle import _runtime, config
from treadle._device import device_at
from treadle._errors import InvalidError

if TYPE_CHECKING:
    from treadle._lang.kernel import Kernel

_FROM_CONFIG = ("enable_backward", "max_unroll", "mode")
# All but the first two have no effect.
_DEFAULTS = {
    "fuse_fp": True, "fast_math": False, "block_dim": 256, "lineinfo": False, "cuda_output": None,
    "optimization_level": None,
}  # fmt: skip


class Module:
    """Kernels that share options. Each is still compiled on its own."""

    def __init__(self, name: str) -> None:
        self.name = name
        self.kernels: weakref.WeakKeyDictionary[Kernel, None] = weakref.WeakKeyDictionary()
        self._chosen: dict[str, Any] = {}
        self._reported: set[int] = set()

    @property
    def options(self) -> dict[str, Any]:
        """A copy of the options in force."""
        return {name: getattr(config, name) for name in _FROM_CONFIG} | _DEFAULTS | self._chosen

    @property
    def is_ours(self) -> bool:
        return self.name.startswith("treadle.") and not self.name.startswith("treadle.examples.")

    def set_options(self, options: Mapping[str, Any]) -> None:
        check_options(self.options | dict(options))
        self._chosen.update(options)
        for kernel in list(self.kernels):
            kernel._forget()

    def report_load(self, kernel: str, built_in: float, ordinal: int, compiled_in: float) -> None:
        """Prints the time, in milliseconds, that the first kernel for each device took."""
        is_first = ordinal not in self._reported and not self.is_ours
        self._reported.add(ordinal)
        if _runtime.is_quiet():
            return
        ending = f"load on device '{device_at(ordinal)}' took {built_in + compiled_in:.2f} ms"
        if is_first:
            print(f"Module {self.name} {ending}")
        if _runtime.is_verbose():
            print(f"Kernel {self.name}.{kernel} {ending}")


def check_options(options: Mapping[str, Any]) -> None:
    known = [*_FROM_CONFIG, *_DEFAULTS]
    for name in options.keys() - known:
        raise InvalidError(f"there is no module option {name!r}; they are {', '.join(known)}")
    if options["mode"] not in ("release", "debug", None):
        raise InvalidError(f"mode must be 'release' or 'debug', got {options['mode']!r}")
    if not isinstance(options["max_unroll"], int) or options["max_unroll"] < 0:
        raise InvalidError(f"max_unroll must be an integer from 0, got {options['max_unroll']!r}")


MODULES: dict[str, Module] = {}


def module_of(module: Any) -> Module:
    """The module for a name, a Python module or a Module."""
    if isinstance(module, Module):
        return module
    name = getattr(module, "__name__", module)
    if not isinstance(name, str):
        raise TypeError(f"a module or its name is needed, got {module!r}")
    return MODULES.setdefault(name, Module(name))
