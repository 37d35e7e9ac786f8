"""Builtins that change their arguments."""

from typing import Annotated, Any

from treadle import _values
from treadle._lang.function import REFERENCE, Body, Builtin, Overload, builtin
from treadle._values import matrix_type, uint32, vector_type

State = Annotated[Any, uint32, REFERENCE]
FloatOut = Annotated[Any, _values.Float, REFERENCE]
CompositeOut = Annotated[Any, _values.Composite, REFERENCE]
Vector2Out = Annotated[Any, vector_type(2, _values.Float), REFERENCE]
Vector3Out = Annotated[Any, vector_type(3, _values.Float), REFERENCE]
Matrix22Out = Annotated[Any, matrix_type((2, 2), _values.Float), REFERENCE]
Matrix33Out = Annotated[Any, matrix_type((3, 3), _values.Float), REFERENCE]


class _Updating(Builtin):
    def __call__(self, *args: Any, **kwargs: Any) -> Any:
        overload, arguments = self._resolve_on_host(args, kwargs)
        given = dict(zip(arguments, args, strict=False)) | kwargs
        for name in sorted(overload.references):
            if not isinstance(given[name], _values.Composite):
                raise TypeError(
                    f"{self.name} changes its argument `{name}`, and outside kernels a "
                    f"{type(given[name]).__name__} cannot be changed. Call it in a kernel"
                )
        return super().__call__(*args, **kwargs)


def updating(body: Body) -> Builtin:
    """A builtin with REFERENCE parameters. Python may call it only where they are composites."""
    return _Updating(Overload(body, is_library=True))


@builtin
def assign(target: CompositeOut, value: Any) -> None:
    """`target = value`, in a way that a caller in Python sees too."""
    for i in range(len(target)):
        target[i] = value[i]
