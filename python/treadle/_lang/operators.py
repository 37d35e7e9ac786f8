"""Python's operators: their names in the builder, and what they do to literals."""

import ast
import operator
from collections.abc import Callable
from typing import Any, NamedTuple

from treadle import _library
from treadle._values.arithmetic import divide, floor_divide, remainder


class Operator(NamedTuple):
    symbol: str
    primitive: str | None
    fold: Callable[..., Any]


def _check_bits(count: int) -> None:
    """Making an integer of more bits than any type has could take for ever."""
    if count > 64:
        raise OverflowError("an integer in a kernel must fit 64 bits")


def _multiply(a: Any, b: Any) -> Any:
    if isinstance(a, int) and isinstance(b, int):
        _check_bits(min(a.bit_length(), b.bit_length()))
    return a * b


def _power(a: Any, b: Any) -> Any:
    if isinstance(a, float) or isinstance(b, float) or b < 0:
        return _library.pow(float(a), float(b))
    _check_bits((a.bit_length() - 1) * b)
    return a**b


def _shift_left(a: Any, b: Any) -> Any:
    _check_bits(b)
    return a << b


OPERATORS: dict[type, Operator] = {
    ast.Add: Operator("+", "add", operator.add),
    ast.Sub: Operator("-", "sub", operator.sub),
    ast.Mult: Operator("*", "mul", _multiply),
    ast.MatMult: Operator("@", None, operator.matmul),
    ast.Div: Operator("/", "div", divide),
    ast.FloorDiv: Operator("//", "floordiv", floor_divide),
    ast.Mod: Operator("%", "mod", remainder),
    ast.Pow: Operator("**", "pow", _power),
    ast.LShift: Operator("<<", "shl", _shift_left),
    ast.RShift: Operator(">>", "shr", operator.rshift),
    ast.BitAnd: Operator("&", "and", operator.and_),
    ast.BitOr: Operator("|", "or", operator.or_),
    ast.BitXor: Operator("^", "xor", operator.xor),
    ast.USub: Operator("-", "neg", operator.neg),
    ast.Invert: Operator("~", "not", operator.invert),
    ast.Eq: Operator("==", "eq", operator.eq),
    ast.NotEq: Operator("!=", "ne", operator.ne),
    ast.Lt: Operator("<", "lt", operator.lt),
    ast.LtE: Operator("<=", "le", operator.le),
    ast.Gt: Operator(">", "gt", operator.gt),
    ast.GtE: Operator(">=", "ge", operator.ge),
    ast.Is: Operator("is", None, operator.is_),
    ast.IsNot: Operator("is not", None, operator.is_not),
    ast.In: Operator("in", None, lambda a, b: a in b),
    ast.NotIn: Operator("not in", None, lambda a, b: a not in b),
}
