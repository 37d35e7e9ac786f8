"""Whole kernels and functions. A function is translated once for each kind of call."""

import inspect
import sys
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any, TypeVar

from treadle import _core
from treadle._core import Term
from treadle._lang.context import Unit, has_terms, is_number, is_value
from treadle._lang.definition import Definition
from treadle._lang.errors import KernelError
from treadle._lang.function import Overload
from treadle._lang.statements import RETURN, Statements
from treadle._values import as_type, is_generic, matches, type_name

T = TypeVar("T")

_COMPUTED = object()

# Calls with different literals are translated apart, and could multiply without end.
MAX_TRANSLATIONS = 4096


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
    result_classes: list[Any]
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
                f"an earlier return gives {len(self.results)} values, and this one {len(values)}"
            )
        if any(type(part) is tuple and has_terms(part) for part in values):
            raise TypeError("a function cannot return a tuple inside a tuple")
        self.gives_tuple = isinstance(value, tuple)
        if values and not self.gives_tuple:
            values = [self._as_declared(values[0])]
        if self.results is None and self.depth == 0 and self.keeps_literals:
            self.results = [self.operand(x) if is_value(x) else x for x in values]
            return
        for index, part in enumerate(values):
            self.bind(str(index), self.operand(part))
        self.results = [self.names[str(index)] for index in range(len(values))]
        self.builder.jump(RETURN)

    def _as_declared(self, value: Any) -> Any:
        annotation = self.definition.signature.return_annotation
        if annotation is inspect.Signature.empty or not isinstance(annotation, type):
            return value
        declared = as_type(annotation)
        if is_number(value):
            return value if is_generic(declared) else self.typed(value, declared)
        if not self.is_library and is_value(value) and not matches(declared, self.type_of(value)):
            raise TypeError(
                f"{self.definition.name} is declared to return {type_name(declared)}, "
                f"got {self.describe(value)}"
            )
        return value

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
        except Exception as error:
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
            [*map(self.type_of, terms)],
        )

    def instance(self, overload: Overload, arguments: dict[str, Any]) -> Instance:
        known = [Typed(x.type) if isinstance(x, Term) else x for x in arguments.values()]
        key = overload, self.is_custom, *map(_key, known)
        is_shared = overload.is_library and not any(type(x) is float for x in known)
        cache = _library_instances if is_shared else self.unit.instances
        # A failure is kept as well, since each caller may try again with other types.
        found = cache.get(key) or self.unit.instances.get(key)
        if found is None:
            try:
                found = cache[key] = self._translate(overload, known)
            except KernelError as error:
                found = self.unit.instances[key] = error
        if isinstance(found, KernelError):
            raise found
        for class_ in found.result_classes:  # this kernel may not have met a struct of the library
            self.unit.handles.of(class_)
        return found

    def _translate(self, overload: Overload, known: list[Any]) -> Instance:
        has_custom = not self.is_custom and bool(overload.grad or overload.replay)
        references = [name for name in overload.parameters if name in overload.references]
        hints = {
            name: self.type_of(argument)
            for name, argument in zip(overload.parameters, known, strict=True)
            if name in references and is_number(argument)
        }

        def translate(
            definition: Definition, arguments: list[Any], is_custom: bool, adjoint_count: int = 0
        ) -> Instance:
            def fill(body: Body) -> Instance:
                body.is_custom = is_custom
                body.keeps_literals = not has_custom
                body.run(arguments, adjoint_count)
                return body.finish(references)

            return _with_body(self.unit, definition, overload.is_library, dict(hints), fill)

        calls = self.unit.open_calls
        if not overload.is_library:
            self._check_call(overload.definition)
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

    def _check_call(self, definition: Definition) -> None:
        if definition in self.unit.open_calls:
            raise TypeError(
                f"{definition.name} calls itself, and kernels have no recursion; write a loop"
            )
        self.unit.translations += 1
        if self.unit.translations > MAX_TRANSLATIONS:
            raise ValueError(
                f"the kernel needs more than {MAX_TRANSLATIONS} versions of its functions, one for "
                "each literal given to a generic parameter; annotate such parameters"
            )


def _key(argument: Any) -> Any:
    """Numbers go by their text, since 0.0 equals -0.0, 1 equals 1.0, and NaN equals nothing."""
    if isinstance(argument, tuple | list):
        return type(argument), *map(_key, argument)
    return (type(argument), repr(argument)) if is_value(argument) else argument


def _with_body(
    unit: Unit,
    definition: Definition,
    is_library: bool,
    hints: dict[str, Any],
    fill: Callable[[Body], T],
) -> T:
    """Translates until every variable that begins as a literal has found its type."""
    while True:
        body = Body(unit, definition, dict(hints), is_library)
        try:
            made = fill(body)
        except Exception:
            if body.hints == hints:
                raise
        else:
            if body.hints == hints:
                return made
        hints = body.hints


def build_program(
    definition: Definition,
    parameter_types: Sequence[Any],
    *,
    max_unroll: int,
    fuse_fp: bool,
    fast_math: bool,
    debug: bool,
) -> _core.Program:
    unit = Unit(max_unroll, debug)

    def fill(body: Body) -> _core.Program:
        body.is_kernel = True
        try:
            body.run([Typed(unit.handles.of(type_)) for type_ in parameter_types])
            return body.builder.program(definition.name, fuse_fp, fast_math)
        except Exception as error:
            raise body.locate(error, definition.tree) from None

    try:
        return _with_body(unit, definition, False, {}, fill)
    except RecursionError:
        limit = sys.getrecursionlimit()
        reason = f"its expressions and calls nest too deeply for Python's limit of {limit} frames"
        raise definition.error(reason, definition.tree) from None
