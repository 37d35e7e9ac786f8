"""Modules and their kernels. The extension packs the arguments and launches."""

import re
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple, NoReturn, Self

import numpy as np

from treadle import Event, Stream, _core
from treadle.cuda._enums import function_attribute
from treadle.cuda._errors import translated
from treadle.cuda._streams import stream_on
from treadle.cuda._transfers import ArgumentHandler

NO_TEXTURES = "CUDA 12 dropped texture and surface references; pass the data by pointer"


class Parameter(NamedTuple):
    """What a kernel declares. The name is "" where a macro or an included file hides it."""

    name: str
    type: str
    size: int
    alignment: int


def _mark(stream: Stream) -> Event:
    return stream.record_event(Event(stream.device, enable_timing=True))


def _attribute(attribute: function_attribute) -> property:
    return property(lambda function: function.get_attribute(attribute))


def _count_codes(codes: str) -> int:
    """The number of values in a format of the `struct` module."""
    fields = re.findall(r"(\d*)([A-Za-z?])", codes)
    return sum(1 if code in "sp" else int(count or 1) for count, code in fields if code != "x")


class Function(_core.Function):
    """A kernel, from `get_function`. It keeps its module loaded.

    `f(*args, block, grid=(1, 1), shared=0, stream=None, time_kernel=False)` queues it, with its
    arguments checked against its parameters. With `time_kernel` it waits, and returns the seconds.
    """

    max_threads_per_block = _attribute(function_attribute.MAX_THREADS_PER_BLOCK)
    """The largest block that it can be launched with."""
    shared_size_bytes = _attribute(function_attribute.SHARED_SIZE_BYTES)
    """The shared memory that it declares, for each block."""
    const_size_bytes = _attribute(function_attribute.CONST_SIZE_BYTES)
    """The constant memory that it needs."""
    local_size_bytes = _attribute(function_attribute.LOCAL_SIZE_BYTES)
    """The local memory of each thread."""
    num_regs = _attribute(function_attribute.NUM_REGS)
    """The registers of each thread."""
    ptx_version = _attribute(function_attribute.PTX_VERSION)
    """The virtual architecture that it was compiled for, as 90 for compute_90."""
    binary_version = _attribute(function_attribute.BINARY_VERSION)
    """The architecture of its machine code, as 90 for sm_90."""
    max_dynamic_shared_size_bytes = _attribute(function_attribute.MAX_DYNAMIC_SHARED_SIZE_BYTES)
    """The most that a launch may ask for as `shared`."""

    @property
    def parameters(self) -> tuple[Parameter, ...]:
        """The name, type, size and alignment of each parameter."""
        return tuple(Parameter(*row) for row in self._parameters)

    def prepare(self, arg_types: str | Sequence[object], texrefs: Sequence[object] = ()) -> Self:
        """Checks the number of types. Prepared calls convert to those that the kernel declares."""
        if texrefs:
            raise NotImplementedError(NO_TEXTURES)
        count = _count_codes(arg_types) if isinstance(arg_types, str) else len(arg_types)
        if count != len(self._parameters):
            raise TypeError(
                f"{self.name} takes {len(self._parameters)} arguments, got {count} types"
            )
        return self

    @translated
    def prepared_timed_call(
        self, grid: Sequence[int], block: Sequence[int], *args: object, shared_size: int = 0
    ) -> Callable[[], float]:
        """Launches the kernel. The result waits for it, and gives its seconds."""
        stream = stream_on(self._ordinal, None)
        start = _mark(stream)
        self.prepared_call(grid, block, *args, shared_size=shared_size)
        end = _mark(stream)
        return translated(lambda: start._elapsed_until(end) / 1000)

    @translated
    def _call_in_steps(self, args: tuple[object, ...], keywords: dict[str, Any]) -> float | None:
        options = dict(keywords)
        is_timed = options.pop("time_kernel", False)
        if options.pop("texrefs", None):
            raise NotImplementedError(NO_TEXTURES)
        stream = stream_on(self._ordinal, options.get("stream"))
        handlers = [arg for arg in args if isinstance(arg, ArgumentHandler)]
        staged = {arg: arg._stage(self._ordinal, stream) for arg in dict.fromkeys(handlers)}
        values = [staged[arg] if isinstance(arg, ArgumentHandler) else arg for arg in args]
        start = _mark(stream) if is_timed else None
        self(*values, **options)
        seconds = None if start is None else start._elapsed_until(_mark(stream)) / 1000
        for handler, memory in staged.items():
            handler._collect(memory, stream)
        if staged:
            stream.sync()
        return seconds

    def __repr__(self) -> str:
        return f"<Function {self.name}({', '.join(p.type for p in self.parameters)})>"


class Module(_core.Module):
    """Compiled code on one device."""

    def get_function(self, name: str) -> Function:
        """The kernel with this name in the source."""
        return Function._find(self, name)

    def get_global(self, name: str) -> tuple[int, int]:
        """The address and the size in bytes of a __device__ or __constant__ variable."""
        variable = self._global(name)
        return variable._address(), variable.shape[0]

    def get_texref(self, name: str) -> NoReturn:
        """Raises NotImplementedError, as CUDA 12 has no texture or surface references."""
        raise NotImplementedError(NO_TEXTURES)

    get_surfref = get_texref


_core.set_hook("generic", np.generic)
