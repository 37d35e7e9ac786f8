"""The operators, which are C functions made from their tables."""

from treadle import _core
from treadle.cv import _hooks  # noqa: F401 (no operator may run before they are set)
from treadle.cv._adapters import adapted
from treadle.cv._tables import read_operators

_functions = {}
for _index, _operator in enumerate(read_operators()):
    for _into in (False, True):
        _name = _operator.function_name(_into)
        _doc = f"{_name}{_operator.signature(_into)}\n--\n\n{_operator.docstring(_into)}"
        _functions[_name] = adapted(_core.make_operator(_index, _into, _name, _doc))

globals().update(_functions)
__all__ = list(_functions)
