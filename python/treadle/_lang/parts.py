"""Attributes, indices and slices. A part of a variable or of an array can be assigned to."""

import ast
from dataclasses import dataclass
from typing import Any

from treadle._core import Term
from treadle._lang.context import Context, is_array, is_number, plain
from treadle._values import ArrayType, Composite, matrix_type, type_name, vector_type
from treadle._values.patterns import is_composite


@dataclass
class Slice:
    """Some components of a vector or a matrix, which can be read or assigned as one value."""

    type: Any
    places: list[Term]


class Parts(Context):
    def read(self, value: Any) -> Any:
        if isinstance(value, Slice):
            return self.construct(value.type, *value.places)
        if isinstance(value, Term):
            return self.builder.read(value)
        return tuple(map(self.read, value)) if type(value) is tuple else value

    def write(self, place: Any, value: Any, node: ast.AST) -> None:
        if isinstance(place, Term):
            self.builder.assign(place, self.operand(value))
        elif isinstance(place, Slice):
            parts = self._slice(self.typed(value, place.type), [], node).places
            for target, part in zip(place.places, parts, strict=True):
                self.builder.assign(target, part)
        else:
            raise TypeError("a kernel can assign only to its own variables and to its arrays")

    def _term(self, value: Any) -> Term:
        term = self.read(value) if isinstance(value, Slice) else self.operand(value)
        return term if isinstance(term, Term) else self.typed(term, self.type_of(term))

    def attribute(self, whole: Any, name: str) -> Any:
        if type(whole) is int and name == "value":  # of a member of an enum
            return whole
        if not (isinstance(whole, Term | Composite | Slice) or is_number(whole) or is_array(whole)):
            return plain(getattr(whole, name))
        whole = self._term(whole)
        type_ = self.type_of(whole)
        if isinstance(type_, ArrayType):
            if name == "shape":
                return tuple(self.builder.extent(whole, axis) for axis in range(type_.ndim))
            if name in ("dtype", "ndim"):
                return getattr(type_, name)
            raise TypeError(f"an array in a kernel has shape, ndim and dtype, but no '{name}'")
        if hasattr(type_, "_fields_"):
            if name not in type_._fields_:
                raise TypeError(f"{type_.__name__} has no field '{name}'; it has {type_._names_()}")
        elif name == "dtype":
            return getattr(type_, "_scalar_", type_)
        elif name == "shape" and is_composite(type_):
            return type_._shape_
        return self.builder.member(whole, name)

    def subscript(self, whole: Any, keys: list[Any], node: ast.AST) -> Any:
        if isinstance(whole, tuple) and whole and isinstance(keys[0], Term):
            whole = self._as_vector(whole)
        elif isinstance(whole, tuple | list | dict | type):
            return self._item(whole, keys)
        return self.index(self._term(whole), keys, node)

    def _item(self, whole: Any, keys: list[Any]) -> Any:
        """Of a container that Python holds."""
        kind = type(whole).__name__
        if any(isinstance(key, Term) for key in keys):
            raise TypeError(f"a {kind} needs a constant index; use a vector, or pass an array")
        try:
            return plain(whole[keys[0] if len(keys) == 1 else tuple(keys)])
        except IndexError:
            raise IndexError(f"index {keys[0]} is out of range for {len(whole)} items") from None

    def _as_vector(self, items: tuple[Any, ...]) -> Term:
        items = tuple(map(plain, items))
        leader = min(items, key=lambda item: (is_number(item), type(item) is int))
        scalar = self.type_of(self._term(leader))
        parts = [self.typed(item, scalar) for item in items]
        return self.construct(vector_type(len(items), scalar), *parts)

    def index(self, whole: Term, keys: list[Any], node: ast.AST) -> Any:
        for position, key in enumerate(keys):
            in_array = isinstance(self.type_of(whole), ArrayType)
            if not in_array and any(isinstance(later, slice) for later in keys[position:]):
                return self._slice(whole, keys[position:], node)
            if isinstance(key, slice):
                raise TypeError("an array cannot be sliced in a kernel; slice it before the launch")
            site = self.site(node) if in_array or not is_number(key) else None
            whole = self.builder.index(whole, self.operand(key), site)
        return whole

    def _slice(self, whole: Term, keys: list[Any], node: ast.AST) -> Slice:
        type_ = self.type_of(whole)
        extents = getattr(type_, "_shape_", ())
        if len(keys) > len(extents):
            raise TypeError(f"there are too many indices for {type_name(type_)}")
        keys = keys + [slice(None)] * (len(extents) - len(keys))
        places, shape = [whole], []
        for key, extent in zip(keys, extents, strict=True):
            chosen = range(extent)[key] if isinstance(key, slice) else [key]
            places = [self.index(place, [index], node) for place in places for index in chosen]
            shape += [len(chosen)] if isinstance(key, slice) else []
        if not places:
            raise TypeError(f"this slice of {type_name(type_)} is empty")
        if len(shape) == 1:
            return Slice(vector_type(shape[0], type_._scalar_), places)
        return Slice(matrix_type(shape, type_._scalar_), places)
