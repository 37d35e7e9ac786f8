"""ElementwiseKernel."""

from collections.abc import Sequence

from treadle.cuda import _templates
from treadle.cuda._parameters import Parameters
from treadle.cuda.driver import Function, Stream

__all__ = ["ElementwiseKernel"]

_TURNS_PER_GPU_THREAD = 4
# An operation may be costly, so even a modest array is spread over the cores.
_SERIAL_TILE = 4096


class ElementwiseKernel:
    """A kernel that runs statements for each index `i` of its first array, whose size is `n`.

    It compiles at its first call.

    Args:
        arguments: A C parameter list, such as "float k, const float *x, float *y".
        operation: The statements, such as "y[i] = k * x[i]".
        name: A C identifier, for messages and profilers.
        keep: Accepted and not used.
        options: Flags for the compiler, as for SourceModule.
        preamble: Code for file scope.
        loop_prep: Statements that each thread runs before its elements.
        after_loop: Statements that each thread runs after them.
    """

    def __init__(
        self,
        arguments: str,
        operation: str,
        name: str = "kernel",
        keep: bool = False,
        options: Sequence[str] | None = None,
        preamble: str = "",
        loop_prep: str = "",
        after_loop: str = "",
    ) -> None:
        self._name = _templates.kernel_name(name, "elementwise")
        self._parameters = Parameters(name, arguments)
        self._options = options
        self._pieces = {
            "arguments": arguments,
            "operation": operation,
            "preamble": preamble,
            "loop_prep": loop_prep,
            "after_loop": after_loop,
        }
        self._built: dict[tuple[int, bool], tuple[Function, int, int]] = {}

    def __call__(
        self,
        *args: object,
        range: slice | None = None,
        slice: slice | None = None,
        stream: Stream | None = None,
    ) -> None:
        """Runs the kernel. Pointers take contiguous arrays, and numbers convert.

        Args:
            range: The literal bounds and step of `i`, which are not checked against any array.
            slice: The indices to visit, as Python would take them from the first array.
            stream: Where the work is queued.
        """
        arguments, first = self._parameters.bind(args)
        size = first.size
        indices = _indices(size, range, slice)
        key = (first._ordinal, indices.step != 1)
        if key not in self._built:
            self._built[key] = self._build(*key)
        kernel, threads, tile = self._built[key]
        if indices:
            arguments += (size, indices.start, indices.step, len(indices))
            grid = (_templates.blocks_for(len(indices), tile), 1)
            kernel(*arguments, block=(threads, 1, 1), grid=grid, stream=stream)

    def _build(self, ordinal: int, is_stepped: bool) -> tuple[Function, int, int]:
        threads = _templates.threads_on(ordinal)
        tile = _SERIAL_TILE if threads == 1 else threads * _TURNS_PER_GPU_THREAD
        macros = {
            "SIZE": self._parameters.size_name,
            "TILE": tile,
            "STEPPED": int(is_stepped),
        }
        module = _templates.build(
            ordinal, self._name, ["elementwise.cu"], macros, self._pieces, self._options
        )
        return module.get_function(self._name), threads, tile


def _indices(size: int, bounds: slice | None, selection: slice | None) -> range:
    if bounds is None:
        return range(size) if selection is None else range(size)[selection]
    if selection is not None:
        raise TypeError("give range or slice, not both")
    stop = size if bounds.stop is None else bounds.stop
    return range(bounds.start or 0, stop, 1 if bounds.step is None else bounds.step)
