"""Expressions other than calls."""

import ast
from abc import ABC, abstractmethod
from collections.abc import Iterator
from typing import Any

from treadle._core import Term
from treadle._lang import intrinsics
from treadle._lang.context import (
    as_bits,
    has_terms,
    is_array,
    is_number,
    is_value,
    plain,
)
from treadle._lang.errors import refusal
from treadle._lang.function import Function, Overload
from treadle._lang.operators import OPERATORS
from treadle._lang.parts import Parts
from treadle._library.products import product
from treadle._values import Composite, Struct, Vector, as_type, bool_, matches
from treadle._values.patterns import is_composite

_CHAIN_END = object()

# The low bits of their results depend only on those of their operands.
_MODULAR = (ast.Add, ast.Sub, ast.Mult, ast.BitAnd, ast.BitOr, ast.BitXor)


def _comparable(value: Any) -> Any:
    """So that `type(x) == float` holds for a float32."""
    return as_type(value) if any(value is type_ for type_ in (int, float, bool)) else value


class Expressions(Parts, ABC):
    @abstractmethod
    def call(self, node: ast.Call) -> Any: ...

    @abstractmethod
    def call_overload(
        self, overload: Overload, given: dict[str, Any], node: ast.AST
    ) -> tuple[Any, dict[str, Term]]:
        """The result, and the final values of the parameters that are references."""

    def value(self, node: ast.expr) -> Any:
        return self.read(self.place(node))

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
                    return self.attribute(self.place(whole), name)
                case ast.Subscript(whole, key):
                    return self._subscript(self.place(whole), key, node)
                case ast.BinOp():
                    return self._arithmetic(node)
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
            raise refusal(node)
        except Exception as error:
            raise self.locate(error, node) from None

    def _arithmetic(self, node: ast.BinOp) -> Any:
        """Without recursion to the left, so that a sum may have any number of terms."""
        pending = [node]
        while isinstance(pending[-1].left, ast.BinOp):
            pending.append(pending[-1].left)
        result = self.value(pending[-1].left)
        for step in reversed(pending):
            try:
                result = self.binary(type(step.op), result, self.value(step.right), step)
            except Exception as error:
                raise self.locate(error, step) from None
        return result

    def binary(self, op: type, a: Any, b: Any, node: ast.AST) -> Any:
        symbol, primitive, fold = OPERATORS[op]
        if not isinstance(a, Term) and not isinstance(b, Term):
            are_literals = all(is_number(x) or isinstance(x, bool) for x in (a, b))
            compares_objects = issubclass(op, ast.cmpop) and not (is_value(a) and is_value(b))
            if are_literals or (compares_objects and not has_terms((a, b))):
                return plain(fold(_comparable(a), _comparable(b)))
        left, right = self.type_of(a), self.type_of(b)
        if op in _MODULAR:
            a, b = as_bits(a, right), as_bits(b, left)
        # A @func with the operator's name, such as `add`, gives it a meaning for structs.
        has_struct = hasattr(left, "_fields_") or hasattr(right, "_fields_")
        if has_struct and isinstance(function := self.globals.get(str(primitive)), Function):
            return self.call_overload(*function._resolve([a, b], {}, self.type_of), node)[0]
        if is_composite(left) and is_composite(right):
            if op is ast.Mult or op is ast.MatMult:
                return self._product(symbol, a, b, node)
            if op is ast.Div and not self.is_library:
                raise self._misfit(symbol, a, b, ". cw_div(a, b) divides each component")
        if primitive is None:
            hints = {"@": ". It multiplies matrices", "is": ". Test an array with `if a:`"}
            raise self._misfit(symbol, a, b, hints.get(symbol[:2], ". Compare with =="))
        may_fault = op in (ast.Div, ast.FloorDiv, ast.Mod) and not (is_number(b) and b != 0)
        return self.apply(primitive, a, b, site=self.site(node) if may_fault else None)

    def _misfit(self, symbol: str, a: Any, b: Any, hint: str) -> TypeError:
        return TypeError(f"`{symbol}` cannot take {self.describe(a)} and {self.describe(b)}{hint}")

    def _product(self, symbol: str, a: Any, b: Any, node: ast.AST) -> Any:
        try:
            overload, arguments = product._resolve([a, b], {}, self.type_of)
        except TypeError:
            hint = ". See quat_rotate, transform_point and transform_vector"
            if all(matches(Vector, self.type_of(x)) for x in (a, b)):
                hint = ". Use cw_mul(a, b) to multiply each component, or dot(a, b)"
            raise self._misfit(symbol, a, b, hint) from None
        return self.call_overload(overload, arguments, node)[0]

    def _unary(self, op: type, value: Any) -> Any:
        if op is ast.Not:
            truth = self.truth(value)
            return self.apply("not", truth) if isinstance(truth, Term) else not truth
        if op is ast.UAdd:
            return value
        _, primitive, fold = OPERATORS[op]
        return fold(value) if is_number(value) else self.apply(str(primitive), value)

    def truth(self, value: Any) -> Term | bool:
        if isinstance(value, Term | Composite | Struct) or is_array(value):
            type_ = self.type_of(value)
            if is_composite(type_) or hasattr(type_, "_fields_"):
                raise TypeError(f"a condition must be a scalar, got {self.describe(value)}")
            return self.construct(bool_, value)
        return bool(value)

    def _chain(self, is_and: bool, values: Iterator[Any]) -> Term | bool:
        """`and` or `or`: a value is evaluated only if those before it leave the result open."""
        result: Term | None = None
        while True:
            if result is not None:
                self.builder.begin_if(result if is_and else self.apply("not", result))
            value = next(values, _CHAIN_END)
            truth = is_and if value is _CHAIN_END else self.truth(value)
            if result is not None:
                self.builder.end()
            if truth is (not is_and):
                return truth
            if value is _CHAIN_END:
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
        return self._select(condition, chosen, other)

    def _select(self, condition: Term, a: Any, b: Any) -> Any:
        if type(a) is tuple and type(b) is tuple and len(a) == len(b):
            return tuple(self._select(condition, *pair) for pair in zip(a, b, strict=True))
        return self.apply("where", condition, a, b)

    def _subscript(self, whole: Any, key: ast.expr, node: ast.AST) -> Any:
        if whole is intrinsics.adjoint:
            return self._adjoint(key)
        keys = key.elts if isinstance(key, ast.Tuple) and key.elts else [key]
        return self.subscript(whole, [*map(self._key, keys)], node)

    def _key(self, node: ast.expr) -> Any:
        if not isinstance(node, ast.Slice):
            return self.value(node)
        bounds = [part and self.value(part) for part in (node.lower, node.upper, node.step)]
        if not all(bound is None or type(bound) is int for bound in bounds):
            raise TypeError("the bounds of a slice must be constant integers")
        return slice(*bounds)

    def _adjoint(self, node: ast.expr) -> Any:
        if isinstance(node, ast.Attribute):
            return self.attribute(self._adjoint(node.value), node.attr)
        if not isinstance(node, ast.Name) or node.id not in self.adjoints:
            raise TypeError("adjoint takes a parameter of the function that a func_grad serves")
        return self.adjoints[node.id]
