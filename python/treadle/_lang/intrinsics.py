"""The functions that the front end handles itself."""

import builtins
import re
from typing import Any, NoReturn, TypeVar

from treadle._values import type_of

T = TypeVar("T")


def _only_in_kernels(name: str) -> NoReturn:
    raise RuntimeError(f"{name} works only inside a kernel")


def tid() -> Any:
    """The thread's index. Unpack up to four, one for each extent of the launch."""
    _only_in_kernels("tid")


def block_dim() -> Any:
    """The `block_dim` of the launch on a GPU, and 1 on the CPU."""
    _only_in_kernels("block_dim")


def range(*bounds: int) -> builtins.range:
    """Python's `range`, for a `for` loop."""
    return builtins.range(*bounds)


def cast(a: Any, dtype: Any) -> Any:
    """The bits of an integer, float32 or float64 as another such type of the same size. It passes
    no gradient. To convert a value, call the type."""
    _only_in_kernels("cast")


def static(expr: T) -> T:
    """Evaluates `expr` in Python, with the values that its names had when the function was defined.
    An `if` on it keeps one arm, and a `range` of it is always unrolled."""
    return expr


def constant(x: T) -> T:
    """Checks that `x` is a value that kernels can use as a global, and gives it back."""
    if hasattr(x, "_annotation_"):
        raise TypeError("an array cannot be a constant; pass it as an argument")
    type_of(x)
    return x


def stop_gradient(x: T) -> T:
    return x


def native(file: str, name: str, result_type: Any, *arguments: Any) -> Any:
    """Calls a C function of an embedded file, with each scalar of the arguments and the address of
    each array. It passes no gradient, and a backward pass takes its result from the log."""
    _only_in_kernels("this query")


def scratch(words: int) -> Any:
    """An array with no elements, whose address gives `native` functions memory of their own for
    this thread and this call."""
    _only_in_kernels("this query")


def described(descriptor_type: Any, id: Any) -> Any:
    """An array of one element: the descriptor of the object with that id. A stale id is a fault."""
    _only_in_kernels("this query")


def print(*values: Any) -> None:
    """Prints strings, numbers, vectors and matrices, and ends the line."""
    builtins.print(*values)


def printf(fmt: str, *args: Any) -> None:
    """Prints as C does. The format is checked against the types of the arguments."""
    builtins.print(fmt % args, end="")


def len(a: Any) -> int:
    """The extent of the first axis of an array, a vector or a matrix."""
    return builtins.len(a)


def atomic_add(arr: Any, *indices_and_values: Any) -> Any:
    """Adds a value to an element, in one step for each component, and gives the earlier value."""
    _only_in_kernels("atomic_add")


def atomic_sub(arr: Any, *indices_and_values: Any) -> Any:
    """Subtracts a value from an element, in one step for each component, and gives the earlier
    value."""
    _only_in_kernels("atomic_sub")


def atomic_min(arr: Any, *indices_and_values: Any) -> Any:
    """Lowers an element to a value, in one step for each component, and gives the earlier value."""
    _only_in_kernels("atomic_min")


def atomic_max(arr: Any, *indices_and_values: Any) -> Any:
    """Raises an element to a value, in one step for each component, and gives the earlier value."""
    _only_in_kernels("atomic_max")


def atomic_and(arr: Any, *indices_and_values: Any) -> Any:
    """Clears the bits of an element that a value lacks, in one step for each component, and gives
    the earlier value."""
    _only_in_kernels("atomic_and")


def atomic_or(arr: Any, *indices_and_values: Any) -> Any:
    """Sets the bits of an element that a value has, in one step for each component, and gives the
    earlier value."""
    _only_in_kernels("atomic_or")


def atomic_xor(arr: Any, *indices_and_values: Any) -> Any:
    """Flips the bits of an element that a value has, in one step for each component, and gives the
    earlier value."""
    _only_in_kernels("atomic_xor")


def atomic_exch(arr: Any, *indices_and_values: Any) -> Any:
    """Replaces an element by a value, in one step for each component, and gives the earlier
    value."""
    _only_in_kernels("atomic_exch")


def atomic_cas(arr: Any, *indices_and_values: Any) -> Any:
    """Replaces an element that equals the first value by the second, in one step for each
    component, and gives the earlier value."""
    _only_in_kernels("atomic_cas")


ATOMICS = (
    atomic_add, atomic_sub, atomic_min, atomic_max, atomic_and, atomic_or, atomic_xor, atomic_exch,
    atomic_cas,
)  # fmt: skip


class _Adjoints:
    """In a `func_grad`, `adjoint[x]` is the gradient of parameter x, to be added to."""

    def __getitem__(self, parameter: Any) -> Any:
        _only_in_kernels("adjoint")

    def __setitem__(self, parameter: Any, value: Any) -> None:
        _only_in_kernels("adjoint")


adjoint = _Adjoints()
"""In a `func_grad`, `adjoint[x]` is the gradient of parameter x, to be added to."""


_NOT_IMPLEMENTED = {
    r"tile|tile_\w+|untile|launch_tiled": "tiles are not implemented",
    r"Volume|volume_\w+": "volumes are not implemented",
    r"MarchingCubes": "marching cubes are not implemented",
    r"capture_if|capture_while": "conditions in graphs are not implemented",
    r"func_native": "native functions are not implemented; treadle.cuda runs CUDA C",
    r"grad": "derivatives inside a kernel are not implemented; use a Tape",
    r"(indexed|fixed|fabric)array([1-4]d)?": "such arrays are not implemented; use `array`",
    r"map": "map is not implemented; write a kernel",
    r"Texture\w+|texture_sample": "textures are not implemented; see cv.sample_linear",
}


def explain_missing(name: str) -> str:
    """What to add when a program asks for a name that the package lacks."""
    reasons = (text for names, text in _NOT_IMPLEMENTED.items() if re.fullmatch(names, name))
    return next((f": {reason}" for reason in reasons), "")
