"""Expressions other than calls."""

import ast
import operator
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Any

from treadle._core import Term
from treadle._lang import intrinsics
from treadle._lang.context import MISTAKES, Context, is_number, is_value, plain
from treadle._lang.function import Function
from treadle._library.products import product
from treadle._values import ArrayType, Composite, Struct, bool_, matrix_type, vector_type
from treadle._values.arithmetic import divide, floor_divide, remainder


def _bounded(function: Callable[[Any, Any], Any]) -> Callable[[Any, Any], Any]:
    """Refuses to make an integer of more bits than any type has, which could take for ever."""

    def checked(a: Any, b: Any) -> Any:
        if type(a) is int and type(b) is int and b > 64:
            raise OverflowError("an integer in a kernel must fit 64 bits")
        return function(a, b)

    return checked


# The builder's name for each operator, and what it does to literals.
OPERATORS: dict[type, tuple[str, Callable[..., Any]]] = {
    ast.Add: ("add", operator.add), ast.Sub: ("sub", operator.sub),
    ast.Mult: ("mul", operator.mul), ast.MatMult: ("matmul", operator.matmul),
    ast.Div: ("div", divide), ast.FloorDiv: ("floordiv", floor_divide), ast.Mod: ("mod", remainder),
    ast.Pow: ("pow", _bounded(operator.pow)), ast.LShift: ("shl", _bounded(operator.lshift)),
    ast.RShift: ("shr", operator.rshift), ast.BitAnd: ("and", operator.and_),
    ast.BitOr: ("or", operator.or_), ast.BitXor: ("xor", operator.xor),
    ast.USub: ("neg", operator.neg), ast.Invert: ("not", operator.invert),
    ast.Eq: ("eq", operator.eq), ast.NotEq: ("ne", operator.ne), ast.Lt: ("lt", operator.lt),
    ast.LtE: ("le", operator.le), ast.Gt: ("gt", operator.gt), ast.GtE: ("ge", operator.ge),
    ast.Is: ("is", operator.is_), ast.IsNot: ("is not", operator.is_not),
    ast.In: ("in", lambda a, b: a in b), ast.NotIn: ("not in", lambda a, b: a not in b),
}  # fmt: skip

_UNSUPPORTED = {
    ast.List: "lists", ast.Dict: "dictionaries", ast.Set: "sets", ast.Lambda: "lambdas",
    ast.ListComp: "comprehensions", ast.DictComp: "comprehensions", ast.SetComp: "comprehensions",
    ast.GeneratorExp: "generators", ast.JoinedStr: "f-strings", ast.Starred: "unpacking with *",
}  # fmt: skip


@dataclass
class Slice:
    """Some components of a vector or a matrix, which can be read or assigned as one value."""

    type: Any
    places: list[Term]


def is_composite(type_: Any) -> bool:
    return isinstance(type_, type) and issubclass(type_, Composite)


class Expressions(Context):
    def call(self, node: ast.Call) -> Any:
        raise NotImplementedError

    def call_function(
        self, function: Function, args: list[Any], kwargs: dict[str, Any], node: ast.AST
    ) -> Any:
        raise NotImplementedError

    def value(self, node: ast.expr) -> Any:
        return self.read(self.place(node))

    def read(self, value: Any) -> Any:
        if isinstance(value, Slice):
            return self.construct(value.type, *value.places)
        return super().read(value)

    def place(self, node: ast.expr) -> Any:
        """As `value`, but a variable or an element is not read yet."""
        try:
            match node:
                case ast.Name(name):
                    return self.look_up(name)
                case ast.Constant(constant):
                    return constant
                case ast.Call():
                    return self.call(node)
                case ast.Attribute(whole, name):
                    return self._attribute(self.place(whole), name)
                case ast.Subscript(whole, key):
                    return self._subscript(self.place(whole), key, node)
                case ast.BinOp(left, op, right):
                    return self.binary(type(op), self.value(left), self.value(right), node)
                case ast.UnaryOp(op, operand):
                    return self._unary(type(op), self.value(operand))
                case ast.BoolOp(op, values):
                    return self._chain(isinstance(op, ast.And), map(self.value, values))
                case ast.Compare():
                    return self._chain(True, self._comparisons(node))
                case ast.IfExp():
                    return self._choice(node)
                case ast.Tuple(parts):
                    return tuple(map(self.value, parts))
            raise TypeError(f"kernels have no {_UNSUPPORTED.get(type(node), 'such expression')}")
        except MISTAKES as error:
            raise self.locate(error, node) from None

    def binary(self, op: type, a: Any, b: Any, node: ast.AST) -> Any:
        name, fold = OPERATORS[op]
        is_test = issubclass(op, ast.cmpop)
        if not isinstance(a, Term) and not isinstance(b, Term):
            are_literals = all(is_number(x) or isinstance(x, bool) for x in (a, b))
            if are_literals or (is_test and not (is_value(a) and is_value(b))):
                return plain(fold(a, b))
        if name in ("mul", "matmul") and all(is_composite(self.type_of(x)) for x in (a, b)):
            return self.call_function(product, [a, b], {}, node)
        if name in ("matmul", "is", "is not", "in", "not in"):
            raise TypeError(f"'{name.replace('matmul', '@')}' does not apply to these operands")
        divides = name in ("div", "floordiv", "mod") and not is_number(b)
        return self.apply(name, a, b, site=self.site(node) if divides or b == 0 else None)

    def _unary(self, op: type, value: Any) -> Any:
        if op is ast.Not:
            truth = self.truth(value)
            return self.apply("not", truth) if isinstance(truth, Term) else not truth
        if op is ast.UAdd:
            return value
        name, fold = OPERATORS[op]
        return fold(value) if is_number(value) else self.apply(name, value)

    def truth(self, value: Any) -> Term | bool:
        if isinstance(value, Term | Composite | Struct):
            type_ = self.type_of(value)
            if is_composite(type_) or hasattr(type_, "_fields_"):
                raise TypeError(f"a condition must be a scalar, got {type_.__name__}")
            return self.construct(bool_, value)
        return bool(value)

    def _chain(self, is_and: bool, values: Iterator[Any]) -> Term | bool:
        """`and` or `or`: a value is evaluated only if those before it leave the result open."""
        result: Term | None = None
        while True:
            if result is not None:
                self.builder.begin_if(result if is_and else self.apply("not", result))
            value = next(values, _chain_end)
            truth = is_and if value is _chain_end else self.truth(value)
            if result is not None:
                self.builder.end()
            if truth is (not is_and):
                return truth
            if value is _chain_end:
                return is_and if result is None else result
            if isinstance(truth, Term):
                result = self.apply("and" if is_and else "or", result or truth, truth)

    def _comparisons(self, node: ast.Compare) -> Iterator[Any]:
        left = self.value(node.left)
        for op, operand in zip(node.ops, node.comparators, strict=True):
            right = self.value(operand)
            yield self.binary(type(op), left, right, node)
            left = right

    def _choice(self, node: ast.IfExp) -> Any:
        condition = self.truth(self.value(node.test))
        if not isinstance(condition, Term):
            return self.value(node.body if condition else node.orelse)
        self.builder.begin_if(condition)
        chosen = self.value(node.body)
        self.builder.begin_else()
        other = self.value(node.orelse)
        self.builder.end()
        return self.apply("where", condition, chosen, other)

    def _attribute(self, whole: Any, name: str) -> Any:
        if not isinstance(whole, Term | Composite | Slice):
            if hasattr(type(whole), "_annotation_"):
                self.operand(whole)
            return plain(getattr(whole, name))
        whole = self._term(whole)
        type_ = self.type_of(whole)
        if isinstance(type_, ArrayType):
            if name == "shape":
                return tuple(self.builder.extent(whole, axis) for axis in range(type_.ndim))
            if name in ("dtype", "ndim"):
                return getattr(type_, name)
        elif name == "dtype" and not hasattr(type_, "_fields_"):
            return getattr(type_, "_scalar_", type_)
        elif name == "shape" and is_composite(type_):
            return type_._shape_
        return self.builder.member(whole, name)

    def _term(self, value: Any) -> Term:
        term = self.read(value) if isinstance(value, Slice) else self.operand(value)
        return term if isinstance(term, Term) else self.construct(self.type_of(term), term)

    def _subscript(self, whole: Any, key: ast.expr, node: ast.AST) -> Any:
        if whole is intrinsics.adjoint:
            return self._adjoint(key)
        keys = [self._key(part) for part in (key.elts if isinstance(key, ast.Tuple) else [key])]
        if isinstance(whole, tuple) and isinstance(keys[0], Term):
            whole = self.construct(vector_type(len(whole), self.type_of(whole[0])), *whole)
        elif isinstance(whole, tuple | list | dict | type):
            return plain(operator.getitem(whole, keys[0] if len(keys) == 1 else tuple(keys)))
        return self.index(self._term(whole), keys, node)

    def _key(self, node: ast.expr) -> Any:
        if not isinstance(node, ast.Slice):
            return self.value(node)
        bounds = [part and self.value(part) for part in (node.lower, node.upper, node.step)]
        if not all(bound is None or type(bound) is int for bound in bounds):
            raise TypeError("the bounds of a slice must be constant integers")
        return slice(*bounds)

    def index(self, whole: Term, keys: list[Any], node: ast.AST) -> Any:
        for position, key in enumerate(keys):
            if isinstance(key, slice) or any(isinstance(k, slice) for k in keys[position:]):
                if not isinstance(self.type_of(whole), ArrayType):
                    return self._slice(whole, keys[position:], node)
                if isinstance(key, slice):
                    raise TypeError("an array cannot be sliced in a kernel; slice it before")
            may_fault = not is_number(key) or isinstance(self.type_of(whole), ArrayType)
            whole = self.builder.index(
                whole, self.operand(key), self.site(node) if may_fault else None
            )
        return whole

    def _slice(self, whole: Term, keys: list[Any], node: ast.AST) -> Slice:
        type_ = self.type_of(whole)
        extents = getattr(type_, "_shape_", ())
        if len(keys) > len(extents):
            raise TypeError(f"there are too many indices for {type_.__name__}")
        keys = keys + [slice(None)] * (len(extents) - len(keys))
        places, shape = [whole], []
        for key, extent in zip(keys, extents, strict=True):
            chosen = range(extent)[key] if isinstance(key, slice) else [key]
            places = [self.index(place, [index], node) for place in places for index in chosen]
            shape += [len(chosen)] if isinstance(key, slice) else []
        if len(shape) == 1:
            return Slice(vector_type(shape[0], type_._scalar_), places)
        return Slice(matrix_type(shape, type_._scalar_), places)

    def _adjoint(self, node: ast.expr) -> Any:
        if isinstance(node, ast.Attribute):
            return self._attribute(self._adjoint(node.value), node.attr)
        if not isinstance(node, ast.Name) or node.id not in self.adjoints:
            raise TypeError("adjoint takes a parameter of the function that a func_grad serves")
        return self.adjoints[node.id]


_chain_end = object()
