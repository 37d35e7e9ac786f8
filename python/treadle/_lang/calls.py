"""Calls: of functions, of types, and of the intrinsics."""

import ast
import builtins
import math
import re
from abc import abstractmethod
from typing import TYPE_CHECKING, Any

from treadle import _library, _values, types
from treadle._arrays.creation import empty, zeros
from treadle._core import Term
from treadle._lang import constructors, intrinsics
from treadle._lang.context import has_terms, is_number, is_value, plain, widest
from treadle._lang.errors import KernelError, refusal
from treadle._lang.expressions import Expressions
from treadle._lang.function import Function, Overload
from treadle._values import (
    ArrayType,
    Float,
    as_type,
    float64,
    int32,
    is_generic,
    makers,
    type_name,
)
from treadle._values.patterns import is_composite

if TYPE_CHECKING:
    from treadle._lang.translate import Instance

_TYPE_MAKERS = (
    _values.vector_type, _values.matrix_type, _values.quaternion_type, _values.transform_type,
)  # fmt: skip
_VALUE_MAKERS = (_values.vector, _values.matrix, _values.quaternion, _values.transformation)
_ATOMIC_KEYWORDS = ("arr", "i", "j", "k", "l", "compare", "value")
_CONVERSION = re.compile(r"%[-+ #0-9.]*[hlz]*.", re.DOTALL)


def _counterpart(callee: Any) -> Any:
    """Our function for one of Python's own, or of its math module."""
    name = getattr(callee, "__name__", "")
    if not name or all(callee is not getattr(home, name, None) for home in (builtins, math)):
        return callee
    if name in ("print", "len"):
        return getattr(intrinsics, name)
    ours = getattr(_library, {"fabs": "abs", "fmod": "mod"}.get(name, name), None)
    return ours if isinstance(ours, Function) else callee


def _runs_now(callee: Any) -> bool:
    """Whether it makes a type, or answers a question about one."""
    is_query = getattr(callee, "__module__", None) == types.__name__
    return is_query or callee in _TYPE_MAKERS or callee is intrinsics.constant


class Calls(Expressions):
    _callee: ast.expr | None = None  # the expression that was last evaluated in order to be called

    @abstractmethod
    def instance(self, overload: Overload, arguments: dict[str, Any]) -> "Instance": ...

    def call(self, node: ast.Call) -> Any:
        is_called, self._callee = node is self._callee, node.func
        callee = _counterpart(self.value(node.func))
        if callee is intrinsics.static and len(node.args) == 1:
            return self._static(node.args[0])
        if any(keyword.arg is None for keyword in node.keywords):
            raise refusal(node.keywords[0])
        if isinstance(callee, Function):
            return self._call_with_places(callee, node)
        if not callable(callee):
            raise TypeError(f"{self.describe(callee)} cannot be called")
        if callee is zeros or callee is empty:
            raise NotImplementedError(
                "arrays made in a kernel are not implemented; use vector(length=n, dtype=float)"
            )
        args = [*map(self.value, node.args)]
        kwargs = {str(keyword.arg): self.value(keyword.value) for keyword in node.keywords}
        if callee is type and len(args) == 1:
            return self.type_of(args[0]) or type(args[0])
        if callee is range or callee is intrinsics.range or callee is reversed:
            raise TypeError(f"{callee.__name__} can only be what a for loop runs over")
        if isinstance(callee, type):
            return constructors.construct(self, as_type(callee), args, kwargs)
        # `types.vector` and its kin make both types and values.
        gives_type = is_called or (bool(args) and isinstance(args[-1], type))
        if _runs_now(callee) or (gives_type and callee in makers.VALUE_MAKERS):
            if has_terms((*args, *kwargs.values())):
                raise TypeError("the arguments of this call must be constants")
            return callee(*args, **kwargs)
        if (maker := makers.VALUE_MAKERS.get(callee, callee)) in _VALUE_MAKERS:
            return constructors.make(self, maker, args, kwargs)
        return self._intrinsic(callee, args, kwargs, node)

    def _static(self, node: ast.expr) -> Any:
        used = {name.id for name in ast.walk(node) if isinstance(name, ast.Name)}
        scopes = (self.globals, self.definition.frozen, self.names, self.indices)
        visible = {name: scope[name] for scope in scopes for name in used if name in scope}
        if not has_terms(tuple(visible.values())):
            code = compile(ast.Expression(node), self.definition.filename, "eval")
            return plain(eval(code, visible))
        # The length or the type of a variable is known all the same.
        if has_terms(result := self.value(node)):
            raise TypeError("static needs an expression that is known at compile time")
        return result

    def _call_with_places(self, function: Function, node: ast.Call) -> Any:
        """Keeps the place of each argument, in case the function changes it."""
        nodes = [*node.args, *(keyword.value for keyword in node.keywords)]
        places, values = [], []
        for argument in nodes:
            places.append(self.place(argument))
            values.append(self.read(places[-1]))
        keywords = [str(keyword.arg) for keyword in node.keywords]
        count = len(node.args)
        named = dict(zip(keywords, values[count:], strict=True))
        try:
            overload, arguments = function._resolve(values[:count], named, self.type_of)
        except KernelError as error:  # in its annotations
            raise self._called_from(error, node) from None
        result, updates = self.call_overload(overload, arguments, node)
        names = [*[*overload.parameters][:count], *keywords]
        for name, argument, place in zip(names, nodes, places, strict=True):
            if name not in updates or isinstance(argument, ast.Call | ast.BinOp):
                continue
            if is_number(place) and isinstance(argument, ast.Name) and argument.id in self.names:
                self.retype(argument.id, self.type_of(updates[name]))
            else:
                self.write(place, updates[name], argument)
        return result

    def call_overload(
        self, overload: Overload, given: dict[str, Any], node: ast.AST
    ) -> tuple[Any, dict[str, Term]]:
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
            raise self._called_from(error, node) from None
        except (TypeError, ValueError) as error:
            if self.is_library or not overload.is_library:
                raise
            called = ast.unparse(node.func) if isinstance(node, ast.Call) else "a product"
            described = ", ".join(map(self.describe, arguments.values()))
            raise TypeError(f"{called} cannot take ({described}): {error}") from None
        terms = [value for value in arguments.values() if isinstance(value, Term)]
        return instance.call(self.builder, terms, self.site(node))

    def _called_from(self, error: KernelError, node: ast.AST) -> KernelError:
        return KernelError(f"{error}\ncalled from\n{self.definition.place(node)}")

    def _argument(self, overload: Overload, name: str, value: Any) -> Any:
        """A Term, or an object for which the function is specialised."""
        pattern = overload.parameters[name]
        if is_number(value):
            if is_generic(pattern) or (overload.is_library and pattern is int32):
                return float(value) if pattern is Float else value
            return self.typed(value, pattern)
        if type(value) is tuple and has_terms(value):
            raise TypeError(f"'{name}' cannot be a tuple; pass its items one by one")
        return self.operand(value) if is_value(value) else value

    def _intrinsic(
        self, callee: Any, args: list[Any], kwargs: dict[str, Any], node: ast.Call
    ) -> Any:
        name = getattr(callee, "__name__", type(callee).__name__)
        if getattr(callee, "__module__", None) != intrinsics.__name__:
            raise TypeError(
                f"a kernel cannot call {name}; it can call builtins and functions marked @func"
            )
        if callee in intrinsics.ATOMICS:
            args = args + [kwargs.pop(key) for key in _ATOMIC_KEYWORDS if key in kwargs]
        if callee is intrinsics.cast:
            args = args + [kwargs.pop(key) for key in ("a", "dtype") if key in kwargs]
        if kwargs:
            raise TypeError(f"{name} does not take the keyword '{min(kwargs)}'")
        if callee is intrinsics.tid and not args:
            return self.thread_indices(1)[0]
        if callee is intrinsics.block_dim and not args:
            return self.apply("block_size")
        if callee is intrinsics.cast and len(args) == 2 and isinstance(args[1], type):
            return self._cast(args[0], as_type(args[1]))
        if callee is intrinsics.len and len(args) == 1:
            return self._length(args[0])
        if callee is intrinsics.stop_gradient and len(args) == 1:
            return self.apply("stop_gradient", *args)
        if callee is intrinsics.native:
            file, function, result, *given = args
            return self.builder.native(
                f"{file}:{function}",
                self.unit.handles.of(as_type(result)),
                [*map(self.operand, given)],
            )
        if callee is intrinsics.scratch:
            return self.builder.scratch(*args)
        if callee is intrinsics.described:
            struct, id_ = args[0], self.operand(args[1])
            return self.builder.described(id_, struct._object_kind_, self.unit.handles.of(struct))
        if callee is intrinsics.print:
            args = [item for arg in args for item in (arg if type(arg) is tuple else [arg])]
            text = " ".join("%s" if isinstance(arg, str) else "%v" for arg in args)
            return self._print(text + "\n", args)
        if callee is intrinsics.printf and args and isinstance(args[0], str):
            return self._print(args[0], args[1:])
        if callee in intrinsics.ATOMICS:
            return self._atomic_call(name, args, node)
        raise TypeError(f"{name} cannot be called with ({', '.join(map(self.describe, args))})")

    def _cast(self, value: Any, type_: Any) -> Any:
        if self.type_of(value) is type_:
            return value
        return self.apply("bits", value, self.construct(type_))

    def _atomic_call(self, name: str, args: list[Any], node: ast.Call) -> Term:
        values = ["compare", "value"] if name == "atomic_cas" else ["value"]
        array = self.type_of(self.operand(args[0])) if args else None
        count = array.ndim if isinstance(array, ArrayType) else 1
        if not isinstance(array, ArrayType) or len(args) != 1 + count + len(values):
            wanted = ", ".join(["array", *"ijkl"[:count], *values])
            raise TypeError(f"{name} takes ({wanted}), got ({', '.join(map(self.describe, args))})")
        element = self.index(args[0], args[1 : 1 + count], node)
        return self.atomic(name, element, args[1 + count :], node)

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
        if name == "atomic_sub":
            name, type_ = "atomic_add", self.type_of(element)
            values = [self.apply("sub", self.construct(type_), self.typed(values[0], type_))]
        return self.builder.atomic(name, [element, *map(self.operand, values)], self.site(node))

    def _print(self, text: str, args: list[Any]) -> None:
        """Strings are known now, so they become part of the format."""
        pending, values = iter(args), []

        def fill(conversion: re.Match[str]) -> str:
            if conversion[0] == "%%" or (value := next(pending, None)) is None:
                return conversion[0]
            if isinstance(value, str):
                if not conversion[0].endswith("s"):
                    raise TypeError(f"printf: {conversion[0]} cannot print a string; use %s")
                return (conversion[0] % value).replace("%", "%%")
            if type(value) is float:
                value = self.typed(value, float64)
            elif type(value) is int:
                value = self.typed(value, widest(value))
            values.append(value)
            return conversion[0]

        text = _CONVERSION.sub(fill, text)
        self.builder.print(text, [*map(self.operand, [*values, *pending])])
