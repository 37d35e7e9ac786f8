"""Calls: of functions, of types, and of the intrinsics."""

import ast
import builtins
import math
import re
from typing import Any

from treadle import _library, _values
from treadle._core import Term
from treadle._lang import intrinsics
from treadle._lang.context import Retyped, is_number, is_value, plain
from treadle._lang.errors import KernelError
from treadle._lang.expressions import Expressions, is_composite
from treadle._lang.function import Function, Overload
from treadle._values import (
    ArrayType,
    Float,
    Struct,
    Transform,
    as_type,
    float64,
    int32,
    is_generic,
    makers,
    type_name,
)

_TYPE_MAKERS = (
    _values.vector_type, _values.matrix_type, _values.quaternion_type, _values.transform_type,
)  # fmt: skip
_VALUE_MAKERS = (_values.vector, _values.matrix, _values.quaternion, _values.transformation)
_CONVERSION = re.compile(r"%[-+ #0-9.]*[hlz]*.", re.DOTALL)


def _counterpart(callee: Any) -> Any:
    """Our function for one of Python's own, or of its math module."""
    name = getattr(callee, "__name__", "")
    if callee is getattr(builtins, name, None) or callee is getattr(math, name, None):
        name = {"fabs": "abs", "fmod": "mod"}.get(name, name)
        if name in ("print", "len"):
            return getattr(intrinsics, name)
        # Python's round sends halves to even.
        return getattr(_library, "rint" if name == "round" else name, callee)
    return callee


class Calls(Expressions):
    def instance(self, overload: Overload, arguments: dict[str, Any]) -> Any:
        raise NotImplementedError

    def call(self, node: ast.Call) -> Any:
        callee = self.value(node.func)
        if callee is intrinsics.static and len(node.args) == 1:
            return self._static(node.args[0])
        callee = callee if isinstance(callee, Function | type) else _counterpart(callee)
        if any(keyword.arg is None for keyword in node.keywords):
            raise TypeError("kernels have no unpacking with **")
        if isinstance(callee, Function):
            return self._call_with_places(callee, node)
        args = [*map(self.value, node.args)]
        kwargs = {str(keyword.arg): self.value(keyword.value) for keyword in node.keywords}
        if callee is type and len(args) == 1:
            return self.type_of(args[0]) or type(args[0])
        if callee is range or callee is reversed:
            raise TypeError(f"{callee.__name__} can only be what a for loop runs over")
        if isinstance(callee, type):
            return self._construct(as_type(callee), args, kwargs)
        if callee in _TYPE_MAKERS or callee is intrinsics.constant:
            return callee(*args, **kwargs)
        if (maker := makers.VALUE_MAKERS.get(callee, callee)) in _VALUE_MAKERS:
            return self._make(maker, args, kwargs)
        if kwargs and getattr(callee, "__module__", None) == intrinsics.__name__:
            raise TypeError(f"{callee.__name__} takes no keywords")
        return self._intrinsic(callee, args, node)

    def _static(self, node: ast.expr) -> Any:
        local = self.names | self.indices
        used = {name.id for name in ast.walk(node) if isinstance(name, ast.Name)}
        if any(isinstance(local.get(name), Term) for name in used):
            # Such as the length or the type of a variable.
            if isinstance(result := self.value(node), Term):
                raise TypeError("static needs an expression that is known at compile time")
            return result
        code = compile(ast.Expression(node), self.definition.filename, "eval")
        return plain(eval(code, self.globals | self.definition.frozen | local))

    def _call_with_places(self, function: Function, node: ast.Call) -> Any:
        """Keeps the place of each argument, in case the function changes it."""
        nodes = [*node.args, *(keyword.value for keyword in node.keywords)]
        places, values = [], []
        for argument in nodes:
            places.append(self.place(argument))
            values.append(self.read(places[-1]))
        keywords = [str(keyword.arg) for keyword in node.keywords]
        count = len(node.args)
        overload, arguments = function.resolve(
            values[:count], dict(zip(keywords, values[count:], strict=True)), self.type_of
        )
        result, updates = self._call_overload(overload, arguments, node)
        names = [*[*overload.parameters][:count], *keywords]
        for name, argument, place in zip(names, nodes, places, strict=True):
            if name not in updates or isinstance(argument, ast.Call):
                continue
            if is_number(place) and isinstance(argument, ast.Name) and argument.id in self.names:
                raise Retyped(argument.id, self.type_of(updates[name]))
            self.builder.assign(self.operand(place), updates[name])
        return result

    def call_function(
        self, function: Function, args: list[Any], kwargs: dict[str, Any], node: ast.AST
    ) -> Any:
        return self._call_overload(*function.resolve(args, kwargs, self.type_of), node)[0]

    def _call_overload(
        self, overload: Overload, given: dict[str, Any], node: ast.AST
    ) -> tuple[Any, dict[str, Term]]:
        """The result, and the final values of the parameters that are references."""
        arguments = {
            name: self._argument(overload, name, plain(value)) for name, value in given.items()
        }
        if overload.primitive is not None:
            values = [*arguments.values()]
            if all(map(is_number, values)):
                return plain(overload.body(*values)), {}
            return self.apply(overload.primitive, *values, site=self.site(node)), {}
        try:
            instance = self.instance(overload, arguments)
        except KernelError as error:
            if self.is_library:
                raise
            raise KernelError(f"{error}\ncalled from\n{self.site(node)}") from None
        terms = [value for value in arguments.values() if isinstance(value, Term)]
        return instance.call(self.builder, terms, self.site(node))  # type: ignore[no-any-return]

    def _argument(self, overload: Overload, name: str, value: Any) -> Any:
        """A Term, or an object for which the function is specialised."""
        pattern = overload.parameters[name]
        if is_number(value):
            if is_generic(pattern) or (overload.is_library and pattern is int32):
                return float(value) if pattern is Float else value
            return self.typed(value, pattern)
        if isinstance(value, tuple) and any(isinstance(part, Term) for part in value):
            raise TypeError(f"'{name}' cannot be a tuple")
        return self.operand(value) if is_value(value) else value

    def _construct(self, type_: Any, args: list[Any], kwargs: dict[str, Any]) -> Any:
        names: list[str] = []
        if issubclass(type_, Struct):
            names = [*type_._fields_]
            if len(args) == 1 and self.type_of(args[0]) is type_:
                return args[0]
        elif issubclass(type_, Transform):
            names = ["p", "q"]
        if unknown := kwargs.keys() - names[len(args) :]:
            raise TypeError(f"{type_name(type_)} does not take the keyword '{min(unknown)}'")
        if kwargs or (issubclass(type_, Struct) and args):
            zeros = self.construct(type_)
            rest = names[len(args) :]
            args = args + [kwargs.get(name, self.builder.member(zeros, name)) for name in rest]
        parts = [part for arg in args for part in (arg if isinstance(arg, tuple) else [arg])]
        return self.construct(type_, *parts)

    def _make(self, maker: Any, args: list[Any], kwargs: dict[str, Any]) -> Any:
        """`vector` and its kin: the host's version finds the type, from zeros for the Terms."""

        def model(value: Any) -> Any:
            return self.type_of(value)() if isinstance(value, Term) else value

        settings = {key: kwargs.pop(key) for key in ("length", "shape", "dtype") if key in kwargs}
        for key, setting in settings.items():
            if any(isinstance(x, Term) for x in (setting if type(setting) is tuple else [setting])):
                raise TypeError(f"{key} must be a constant")
        example = maker(*map(model, args), **{k: model(x) for k, x in kwargs.items()}, **settings)
        return self._construct(_values.type_of(example), args, kwargs)

    def _intrinsic(self, callee: Any, args: list[Any], node: ast.Call) -> Any:
        if callee is intrinsics.tid and not args:
            return self.thread_indices(1)[0]
        if callee is intrinsics.len and len(args) == 1:
            return self._length(args[0])
        if callee is intrinsics.stop_gradient and len(args) == 1:
            return self.apply("stop_gradient", *args)
        if callee is intrinsics.print:
            text = " ".join("%s" if isinstance(arg, str) else "%v" for arg in args)
            return self._print(text + "\n", args)
        if callee is intrinsics.printf and args and isinstance(args[0], str):
            return self._print(args[0], args[1:])
        if callee in intrinsics.ATOMICS and args and isinstance(self.type_of(args[0]), ArrayType):
            count = self.type_of(args[0]).ndim + 1
            element = self.index(args[0], args[1:count], node)
            return self.atomic(callee.__name__, element, args[count:], node)
        name = getattr(callee, "__name__", type(callee).__name__)
        if getattr(callee, "__module__", None) == intrinsics.__name__:
            raise TypeError(f"{name} cannot be called with these arguments")
        raise TypeError(f"a kernel cannot call {name}. Only builtins and functions marked @func")

    def thread_indices(self, count: int) -> tuple[Term, ...]:
        if not self.is_kernel:
            raise TypeError("only a kernel can call tid(); pass the index to the function")
        return tuple(self.builder.tid(axis) for axis in range(count))

    def _length(self, value: Any) -> Any:
        type_ = self.type_of(value)
        if isinstance(type_, ArrayType):
            return self.builder.extent(value, 0)
        if type_ is not None and not is_composite(type_):
            raise TypeError(f"{type_name(type_)} has no length")
        return len(value) if type_ is None else type_._shape_[0]

    def atomic(self, name: str, element: Term, values: list[Any], node: ast.AST) -> Term:
        if name == "atomic_sub" and len(values) == 1 and element.is_element:
            name = "atomic_add"
            values = [self.apply("sub", self.construct(self.type_of(element)), values[0])]
        return self.builder.atomic(name, [element, *map(self.operand, values)], self.site(node))

    def _print(self, text: str, args: list[Any]) -> None:
        """Strings are known now, so they become part of the format."""
        pending, values = iter(args), []

        def fill(conversion: re.Match[str]) -> str:
            if conversion[0] == "%%" or (value := next(pending, None)) is None:
                return conversion[0]
            if isinstance(value, str):
                return (conversion[0] % value).replace("%", "%%")
            values.append(self.construct(float64, value) if type(value) is float else value)
            return conversion[0]

        text = _CONVERSION.sub(fill, text)
        self.builder.print(text, [*map(self.operand, [*values, *pending])])
