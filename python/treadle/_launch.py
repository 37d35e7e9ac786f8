"""Launches that are kept for later, and the options and loading of modules."""

import copy
import re
import sys
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import Any

from treadle import _core, _runtime, config
from treadle._core import launch as launch
from treadle._device import DeviceLike, device_at, get_devices, ordinal_of
from treadle._errors import InvalidError
from treadle._lang.kernel import Kernel
from treadle._lang.module import MODULES, Module, module_of
from treadle._stream import Stream
from treadle._values import Composite


def _kept(value: Any) -> Any:
    """Values are taken as they are now; arrays are shared."""
    is_mutable = isinstance(value, Composite | list) or hasattr(value, "_fields_")
    return copy.copy(value) if is_mutable else value


class Launch:
    """What `launch(..., record_cmd=True)` gives: a launch that runs each time it is asked to.

    Attributes:
        kernel: For a generic one, its form for the first arguments' types.
        dim: The extents.
        params: The inputs, then the outputs.
    """

    def __init__(
        self,
        kernel: Kernel,
        dim: int | Sequence[int],
        params: Iterable[Any],
        adjoints: Iterable[Any] = (),
        device: DeviceLike = None,
        stream: Stream | None = None,
        adjoint: bool = False,
        block_dim: int = 256,
    ) -> None:
        self.params = [_kept(value) for value in params]
        self.kernel = kernel._for_arguments(self.params) if kernel._is_generic else kernel
        self.dim = _kept(dim)
        self._device, self._stream = device, stream
        self._adjoint, self._block_dim = adjoint, block_dim
        self._adjoints = [_kept(value) for value in adjoints] or [None] * len(self.params)

    def launch(self, stream: Stream | None = None) -> None:
        """Runs it. A tape records it like any other launch."""
        stream = self._stream if stream is None else stream
        launch(
            self.kernel, self.dim, self.params, (), self._adjoints, (), self._device, stream,
            self._adjoint, True, False, 0, self._block_dim,
        )  # fmt: skip

    def set_dim(self, dim: int | Sequence[int]) -> None:
        """Changes the extents."""
        self.dim = _kept(dim)

    def set_param_at_index(self, index: int, value: Any, adjoint: bool = False) -> None:
        """Changes an argument, or its adjoint. It is checked at the next launch."""
        if not 0 <= index < len(self.params):
            raise IndexError(f"kernel '{self.kernel.key}' has no parameter number {index}")
        (self._adjoints if adjoint else self.params)[index] = _kept(value)

    def set_param_by_name(self, name: str, value: Any, adjoint: bool = False) -> None:
        """The same, by the parameter's name."""
        if name not in self.kernel._types:
            raise InvalidError(f"kernel '{self.kernel.key}' has no parameter {name!r}")
        self.set_param_at_index(list(self.kernel._types).index(name), value, adjoint)

    def set_params(self, values: Iterable[Any]) -> None:
        """Changes the arguments, from the first on."""
        for index, value in enumerate(values):
            self.set_param_at_index(index, value)


def _record_launch(kernel: Kernel, dim: Any, *rest: Any) -> Launch:
    *lists, ordinal, stream, adjoint, block_dim = rest
    inputs, outputs, adj_inputs, adj_outputs = (items or () for items in lists)
    params, adjoints = inputs + outputs, adj_inputs + adj_outputs
    return Launch(kernel, dim, params, adjoints, device_at(ordinal), stream, adjoint, block_dim)


def _named_or_callers(module: Any) -> Module:
    return module_of(sys._getframe(2).f_globals["__name__"] if module is None else module)


def set_module_options(options: Mapping[str, Any], module: Any = None) -> None:
    """Sets options for the kernels of a Python module; by default, the caller's."""
    _named_or_callers(module).set_options(options)


def get_module_options(module: Any = None) -> dict[str, Any]:
    """A copy of the options of a Python module; by default, the caller's."""
    return _named_or_callers(module).options


def load_module(module: Any = None, device: Any = None, recursive: bool = False) -> None:
    """Compiles a module's kernels now; with `recursive`, its submodules' too. See `force_load`."""
    chosen = _named_or_callers(module)
    inner = [m for name, m in MODULES.items() if recursive and name.startswith(chosen.name + ".")]
    force_load(device, [chosen, *inner])


def force_load(device: Any = None, modules: Iterable[Any] | None = None) -> None:
    """Compiles kernels now, in the form for dense arrays with no gradient.

    By default it takes all of the program's own kernels, for every device. One that fails raises
    its error after the rest have been compiled.
    """
    devices = get_devices() if device is None else device if isinstance(device, list) else [device]
    ordinals = [ordinal_of(each) for each in devices]
    if modules is None:
        modules = [module for module in MODULES.values() if not module.is_ours]
    errors = []
    for kernel in [kernel for module in modules for kernel in module_of(module).kernels]:
        try:
            for ordinal in ordinals:
                kernel._load(ordinal)
        except RuntimeError as error:
            errors.append(error)
    if errors:
        raise errors[0]


def clear_kernel_cache() -> None:
    """Deletes the compiled code on disk, and nothing else in its folder. Loaded kernels stay."""
    _runtime.apply_cache_setting()
    for path in Path(_core.cache_folder()).glob("*"):
        if re.fullmatch(r"[0-9a-f]{32}(\.\w{6})?", path.name):
            path.unlink(missing_ok=True)


_core.set_hook("settings", vars(config))
_core.set_hook("record_launch", _record_launch)
