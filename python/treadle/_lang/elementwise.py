"""The kernel that applies a function to each element of some arrays."""

from collections.abc import Mapping, Sequence
from typing import Any

from treadle import _core
from treadle._core import Term
from treadle._lang.context import Unit
from treadle._lang.function import Function, Overload
from treadle._lang.kernel import Kernel
from treadle._lang.translate import Body
from treadle._values import ArrayType


class Elementwise(Kernel):
    """Its parameters are the values, the arrays of `elements` with `rank` axes, and the results."""

    def __init__(
        self,
        function: Function,
        overload: Overload,
        elements: Sequence[Any],
        values: Mapping[str, Any],
        rank: int,
    ) -> None:
        super().__init__(overload.body, function.name)
        arrays = {f"images[{k}]": ArrayType(kind, rank) for k, kind in enumerate(elements)}
        options = self.module.options
        # As a library function, it adds no line of its own to an error.
        body = Body(Unit(options["max_unroll"], False), self._definition, {}, is_library=True)
        body.is_kernel = True
        node = self._definition.tree

        def parameter(name: str, kind: Any) -> Term:
            return body.builder.parameter(name, body.unit.handles.of(kind))

        named = {name: parameter(name, kind) for name, kind in values.items()}
        indices = [*body.thread_indices(rank)]
        given = [body.read(body.index(parameter(*item), indices, node)) for item in arrays.items()]
        result, _ = body.call_overload(*function._resolve(given, named, body.type_of), node)
        if result is None or isinstance(result, tuple):
            raise TypeError(f"{function.name} must return one value")
        self.result = body.type_of(result)
        self._types = {**values, **arrays, "the result": ArrayType(self.result, rank)}
        target = body.index(parameter("the result", self._types["the result"]), indices, node)
        body.builder.assign(target, body.operand(result))
        self.program = body.builder.program(
            function.name, bool(options["fuse_fp"]), bool(options["fast_math"])
        )

    def _translate(self, options: Mapping[str, Any]) -> _core.Program:
        return self.program
