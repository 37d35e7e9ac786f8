"""Whole kernels and functions. A function is translated once for each kind of call."""

import sys
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any, TypeVar

from treadle import _core
from treadle._core import Term
from treadle._lang.context import MISTAKES, Retyped, Unit, is_number, is_value
from treadle._lang.definition import Definition
from treadle._lang.errors import KernelError
from treadle._lang.function import Overload
from treadle._lang.statements import RETURN, Statements
from treadle._values import as_type, is_generic

T = TypeVar("T")

_COMPUTED = object()


@dataclass(frozen=True)
class Typed:
    """Stands for an argument of which only the type is known."""

    handle: object


@dataclass
class Instance:
    function: object
    results: list[Any]  # each is known now, or _COMPUTED
    gives_tuple: bool
    result_types: list[Typed]
    references: list[str]
    gradient: object = None
    replay: object = None

    def call(
        self, builder: _core.Builder, arguments: list[Term], site: str | None
    ) -> tuple[Any, dict[str, Term]]:
        terms = iter(builder.call(self.function, self.gradient, self.replay, arguments, site))
        results = [next(terms) if result is _COMPUTED else result for result in self.results]
        updates = dict(zip(self.references, terms, strict=True))
        return tuple(results) if self.gives_tuple else results[0] if results else None, updates


# The library's functions see no global that could change, so kernels share their translations.
_library_instances: dict[Any, Instance] = {}


class Body(Statements):
    results: list[Any] | None = None
    gives_tuple = False
    keeps_literals = False  # a result that is always one literal stays one

    def give(self, value: Any) -> None:
        values = [] if value is None else [*value] if isinstance(value, tuple) else [value]
        if self.is_kernel and values:
            raise TypeError("a kernel returns nothing; store its results in an array")
        if self.results is not None and len(values) != len(self.results):
            raise TypeError(
                f"an earlier return gives {len(self.results)} values, not {len(values)}"
            )
        self.gives_tuple = isinstance(value, tuple)
        declared = self.definition.signature.return_annotation
        if is_number(value) and isinstance(declared, type) and declared.__module__ != "inspect":
            values = [
                value if is_generic(as_type(declared)) else self.typed(value, as_type(declared))
            ]
        if self.results is None and self.depth == 0 and self.keeps_literals:
            self.results = [self.operand(x) if is_value(x) else x for x in values]
            return
        for index, part in enumerate(values):
            self.bind(str(index), self.operand(part))
        self.results = [self.names[str(index)] for index in range(len(values))]
        self.builder.jump(RETURN)

    def run(self, arguments: Sequence[Any], adjoint_count: int = 0) -> None:
        tree = self.definition.tree
        names = [*self.definition.signature.parameters]
        try:
            if len(names) != len(arguments):
                raise TypeError(f"{tree.name} must have {len(arguments)} parameters")
            for position, (name, argument) in enumerate(zip(names, arguments, strict=True)):
                if isinstance(argument, Typed):
                    argument = self.builder.parameter(name, argument.handle)
                    if position < adjoint_count:
                        self.adjoints[name] = self.builder.variable(argument.type)
                        self.builder.assign(self.adjoints[name], self.builder.adjoint(argument))
                self.bind(name, argument)
        except MISTAKES as error:
            raise self.locate(error, tree) from None
        self.block(tree.body)

    def finish(self, references: list[str]) -> Instance:
        results = self.results or []
        terms = [result for result in results if isinstance(result, Term)]
        given = [*self.adjoints.values()] or [*terms, *(self.names[name] for name in references)]
        return Instance(
            self.builder.function(given),
            [_COMPUTED if isinstance(result, Term) else result for result in results],
            self.gives_tuple,
            [Typed(term.type) for term in terms],
            references,
        )

    def instance(self, overload: Overload, arguments: dict[str, Any]) -> Instance:
        known = [Typed(x.type) if isinstance(x, Term) else x for x in arguments.values()]
        # By their text, since 0.0 equals -0.0, 1 equals 1.0, and NaN equals nothing.
        key = overload, self.is_custom, *(repr(x) if is_number(x) else x for x in known)
        is_shared = overload.is_library and not any(type(x) is float for x in known)
        cache = _library_instances if is_shared else self.unit.instances
        if (found := cache.get(key)) is None:
            found = cache[key] = self._translate(overload, known)
        return found

    def _translate(self, overload: Overload, known: list[Any]) -> Instance:
        has_custom = not self.is_custom and bool(overload.grad or overload.replay)
        references = [name for name in overload.parameters if name in overload.references]

        def translate(
            definition: Definition, arguments: list[Any], is_custom: bool, adjoint_count: int = 0
        ) -> Instance:
            def fill(body: Body) -> Instance:
                body.is_custom = is_custom
                body.keeps_literals = not has_custom
                body.hints |= {
                    name: self.type_of(argument)
                    for name, argument in zip(overload.parameters, known, strict=True)
                    if name in references and is_number(argument)
                }
                body.run(arguments, adjoint_count)
                return body.finish(references)

            return _with_body(self.unit, definition, overload.is_library, fill)

        calls = self.unit.open_calls
        if not overload.is_library and overload.definition in calls:
            raise TypeError(
                f"{overload.definition.name} calls itself, and kernels have no recursion"
            )
        calls.append(overload.definition)
        try:
            made = translate(overload.definition, known, self.is_custom)
        finally:
            calls.pop()
        if has_custom and overload.grad is not None:
            arguments = known + made.result_types
            made.gradient = translate(overload.grad, arguments, True, len(known)).function
        if has_custom and overload.replay is not None:
            made.replay = translate(overload.replay, known, True).function
        return made


def _with_body(
    unit: Unit, definition: Definition, is_library: bool, fill: Callable[[Body], T]
) -> T:
    hints: dict[str, Any] = {}
    while True:
        try:
            return fill(Body(unit, definition, hints, is_library))
        except Retyped as change:
            hints[change.name] = change.type


def build_program(
    definition: Definition,
    parameter_types: Sequence[Any],
    *,
    max_unroll: int,
    fuse_fp: bool,
    debug: bool,
) -> _core.Program:
    unit = Unit(max_unroll, debug)

    def fill(body: Body) -> _core.Program:
        body.is_kernel = True
        try:
            body.run([Typed(unit.handles.of(type_)) for type_ in parameter_types])
            return body.builder.program(definition.name, fuse_fp)
        except MISTAKES as error:
            raise body.locate(error, definition.tree) from None

    try:
        return _with_body(unit, definition, False, fill)
    except RecursionError:
        limit = sys.getrecursionlimit()
        reason = f"its expressions and calls nest too deeply for Python's limit of {limit} frames"
        raise KernelError(f"{reason}\n{definition.place(definition.tree)}") from None
