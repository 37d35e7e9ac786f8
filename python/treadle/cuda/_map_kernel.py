"""Specialises `_kernels/map.cu`."""

import functools
from typing import Literal, NamedTuple

from treadle._arrays.dtypes import Dtype
from treadle.cuda import _templates
from treadle.cuda._operations import arithmetic_type, c_type, header_files
from treadle.cuda.driver import Function

_PACK_BYTES = 16
_PACKS_PER_THREAD = 2
_STRIDED_ELEMENTS_PER_THREAD = 4
# Long enough to hide the start of a block, and that a small array wakes no other core.
_SERIAL_TILE = 1 << 15


class Input(NamedTuple):
    """How an operand reaches the operation. The roles are described in `_kernels/operands.cuh`."""

    role: Literal["elements", "constant", "table", "position"]
    stored: Dtype
    used: Dtype

    def parameter(self, name: str) -> str:
        is_array = self.role in ("elements", "table")
        return f"const void *{name}" if is_array else f"{self._used_type} {name}"

    def expression(self, name: str) -> str:
        stored = c_type(self.stored)
        return {
            "elements": f"td::Elements<{stored}, {self._used_type}>{{(const {stored} *){name}}}",
            "constant": f"td::Constant<{self._used_type}>{{{name}}}",
            "table": f"td::Constant<const {stored} *>{{(const {stored} *){name}}}",
            "position": f"td::Position{{{name}}}",
        }[self.role]

    @property
    def _used_type(self) -> str:
        return c_type(arithmetic_type(self.used))


@functools.cache
def map_kernel(
    ordinal: int, function: str, out: Dtype, inputs: tuple[Input, ...], strided: bool
) -> tuple[Function, int]:
    """The kernel, and the number of elements that each of its blocks takes."""
    widest = max([out.itemsize, *(x.stored.itemsize for x in inputs if x.role == "elements")])
    pack = _PACK_BYTES // widest
    threads = _templates.threads_on(ordinal)
    per_thread = _STRIDED_ELEMENTS_PER_THREAD if strided else pack * _PACKS_PER_THREAD
    tile = _SERIAL_TILE if threads == 1 else threads * per_thread
    name = _templates.kernel_name(function, "strided" if strided else "dense")
    macros = {
        "OPERATION": f"td::{function}",
        "OUT": c_type(out),
        "PARAMETERS": ", ".join(x.parameter(f"x{k}") for k, x in enumerate(inputs, 1)),
        "INPUTS": ", ".join(x.expression(f"x{k}") for k, x in enumerate(inputs, 1)),
        "NUMBERS": ", ".join(str(k + 1) for k in range(len(inputs))),
        "STRIDED": int(strided),
        "PACK": pack,
        "TILE": tile,
    }
    headers = header_files(out, *(x.stored for x in inputs), *(x.used for x in inputs))
    # NumPy rounds a product before it adds to it.
    module = _templates.build(ordinal, name, [*headers, "map.cu"], macros, options=["--fmad=false"])
    return module.get_function(name), tile
