"""The parameter list of an ElementwiseKernel or a ReductionKernel, and a call's arguments."""

import re
from collections.abc import Sequence

import numpy as np

from treadle.cuda._gpuarray import GPUArray, as_gpuarray

_COMMENT = re.compile(r"//[^\n]*|/\*.*?\*/", re.DOTALL)
_BRACKETED = re.compile(r"<[^<>]*>|\([^()]*\)")
_DECLARATION = re.compile(r"\S.*[\s*&](?P<name>[A-Za-z_]\w*)\s*(?P<array>\[\w*\])?", re.DOTALL)


class Parameters:
    """Knows only names and which are pointers. Types are checked against the compiled kernel."""

    def __init__(self, kernel: str, text: str) -> None:
        self._kernel = kernel
        bare, removed = _COMMENT.sub(" ", text), 1
        while removed:
            bare, removed = _BRACKETED.subn(" ", bare)
        self._names: list[str] = []
        self._pointers: list[int] = []
        for index, declaration in enumerate(map(str.strip, bare.split(","))):
            match = _DECLARATION.fullmatch(declaration)
            if match is None:
                raise ValueError(f"{kernel}: a parameter is a type and a name, got {declaration!r}")
            self._names.append(match["name"])
            if "*" in declaration or match["array"]:
                self._pointers.append(index)
        if not self._pointers:
            raise ValueError(f"{kernel}: one parameter must be a pointer, to give the size")
        if "i" in self._names:
            raise ValueError(f"{kernel}: no parameter may be called i, which is the index")

    @property
    def size_name(self) -> str:
        """What the kernel calls the number of elements. A parameter may have taken `n`."""
        return "td_size" if "n" in self._names else "n"

    def bind(self, arguments: Sequence[object]) -> tuple[list[object], GPUArray]:
        """What to launch with, and the first array."""
        if len(arguments) != len(self._names):
            raise TypeError(
                f"{self._kernel} takes {len(self._names)} arguments ({', '.join(self._names)}), "
                f"got {len(arguments)}"
            )
        # As Python's numbers, NumPy's convert to the declared type.
        bound = [x.item() if isinstance(x, np.number) else x for x in arguments]
        arrays = [self._array(index, arguments[index]) for index in self._pointers]
        for index, array in zip(self._pointers, arrays, strict=True):
            bound[index] = array
        return bound, arrays[0]

    def _array(self, index: int, value: object) -> GPUArray:
        try:
            array = value if isinstance(value, GPUArray) else as_gpuarray(value)
        except TypeError as error:
            raise TypeError(f"{self._kernel}: {self._names[index]}: {error}") from None
        if array._order() is None:
            raise ValueError(
                f"{self._kernel}: {self._names[index]} must be contiguous, got shape "
                f"{array.shape} with strides {array.strides}"
            )
        return array
