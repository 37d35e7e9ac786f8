"""Prefix sums, and scans with any other associative operation."""

from collections.abc import Sequence
from typing import Literal, NamedTuple

import numpy as np
from numpy.typing import DTypeLike

from treadle._device import ScopedDevice
from treadle.cuda import _templates
from treadle.cuda._gpuarray import Allocator, GPUArray, as_gpuarray
from treadle.cuda.driver import Function, Stream
from treadle.cuda.tools import dtype_to_ctype

__all__ = ["ExclusiveScanKernel", "InclusiveScanKernel"]

_SERIAL_ITEMS = 1 << 14
_BYTES_PER_GPU_THREAD = 60


class _Kernels(NamedTuple):
    total: Function
    scan: Function
    threads: int
    tile: int


class _ScanKernel:
    _is_exclusive: bool

    def __init__(
        self,
        dtype: DTypeLike,
        scan_expr: str,
        neutral: str | None = None,
        name_prefix: str = "scan",
        options: Sequence[str] | None = None,
        preamble: str = "",
    ) -> None:
        if neutral is None and self._is_exclusive:
            raise ValueError("an exclusive scan needs neutral, which is its first result")
        self._dtype = np.dtype(dtype)
        self._value_type = dtype_to_ctype(self._dtype)
        self._name = _templates.kernel_name(name_prefix, "tiles")
        self._options = options
        self._pieces = {
            "scan_expr": scan_expr,
            "neutral": "td_value()" if neutral is None else str(neutral),
            "preamble": preamble,
        }
        self._built: dict[int, _Kernels] = {}

    def __call__(
        self,
        input_ary: GPUArray,
        output_ary: GPUArray | Literal["new"] | None = None,
        allocator: Allocator | None = None,
        stream: Stream | None = None,
    ) -> GPUArray:
        """Scans an array of one axis: in place, into `output_ary`, or into a "new" array."""
        source = as_gpuarray(input_ary)
        if isinstance(output_ary, str) and output_ary == "new":
            with ScopedDevice(source.device):
                out = GPUArray(source.shape, self._dtype, allocator)
        else:
            out = source if output_ary is None else as_gpuarray(output_ary)
        if source.dtype != self._dtype or out.dtype != self._dtype:
            raise TypeError(f"the scan is of {self._dtype}, got {source.dtype} into {out.dtype}")
        if source.ndim != 1 or out.shape != source.shape:
            raise ValueError(
                f"a scan needs one axis of one size, got {source.shape} into {out.shape}"
            )
        if source.size == 0:
            return out
        is_shifted = 0 < abs(source.ptr - out.ptr) < out.nbytes
        if source._is_dense() and out._is_dense() and not is_shifted:
            self._scan(source, out, self._is_exclusive, stream)
        else:
            dense = source.copy(stream)
            self._scan(dense, dense, self._is_exclusive, stream)
            out._copy_from(dense, stream)
        return out

    def _scan(
        self, source: GPUArray, out: GPUArray, is_exclusive: bool, stream: Stream | None
    ) -> None:
        ordinal, count = source._ordinal, source.size
        if ordinal not in self._built:
            self._built[ordinal] = self._build(ordinal)
        total, scan, threads, tile = self._built[ordinal]
        block, tiles = (threads, 1, 1), _templates.blocks_for(count, tile)
        totals = source  # one tile reads none
        if tiles > 1:
            totals = GPUArray._new(ordinal, self._dtype, (tiles - 1,))
            total(source, totals, count, block=block, grid=(tiles - 1, 1), stream=stream)
            self._scan(totals, totals, False, stream)
        scan(source, out, totals, count, is_exclusive, block=block, grid=(tiles, 1), stream=stream)

    def _build(self, ordinal: int) -> _Kernels:
        threads = _templates.threads_on(ordinal)
        items = _BYTES_PER_GPU_THREAD // max(self._dtype.itemsize, 4) | 1
        items = _SERIAL_ITEMS if threads == 1 else items
        macros = {"VALUE": self._value_type, "ITEMS": items}
        module = _templates.build(
            ordinal, self._name, ["scan.cu"], macros, self._pieces, self._options
        )
        total, scan = module.get_function("td_total"), module.get_function(self._name)
        return _Kernels(total, scan, threads, threads * items)


class InclusiveScanKernel(_ScanKernel):
    """Makes element `i` the combination of elements 0 to `i`.

    Args:
        dtype: The type of the elements.
        scan_expr: Combines an earlier `a` with a later `b`, such as "a + b". It is associative.
        neutral: A C expression for the value that changes nothing. It may be left out.
        name_prefix: A C identifier, for messages and profilers.
        options: Flags for the compiler, as for SourceModule.
        preamble: Code for file scope.
    """

    _is_exclusive = False


class ExclusiveScanKernel(_ScanKernel):
    """Makes element `i` the combination of those before it, and element 0 `neutral`.

    The arguments are those of InclusiveScanKernel, and `neutral` is required.
    """

    _is_exclusive = True
