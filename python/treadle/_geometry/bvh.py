"""treadle.Bvh."""

from typing import Any

from treadle import _core
from treadle._arrays.array import array
from treadle._errors import InvalidError
from treadle._geometry.objects import Object
from treadle._library.bvhs import BvhDescriptor
from treadle._values import ArrayType, type_name
from treadle._values.named import vec3
from treadle._values.structs import as_array


def checked(owner: str, name: str, given: Any, dtype: Any, beside: array | None = None) -> array:
    """`given` as an array with one axis of `dtype`, on the device of `beside`."""
    try:
        result: array = as_array(ArrayType(dtype, 1), given)
    except (TypeError, ValueError) as error:
        raise TypeError(
            f"{owner}: {name} must be a one-dimensional array of {type_name(dtype)}: {error}"
        ) from None
    if beside is not None and result.device != beside.device:
        raise InvalidError(
            f"{owner}: {name} is on {result.device}, but the other arrays are on {beside.device}"
        )
    return result


def new_tree(points: array, others: array, has_dipoles: bool = False) -> array:
    return array._over(_core.new_tree(points, others, has_dipoles))


class Bvh(Object):
    """A hierarchy over boxes, for `bvh_query_aabb` and `bvh_query_ray`.

    `lowers` and `uppers` are arrays of vec3, which it keeps by reference. Queries see the boxes as
    they were at the latest `refit` or `rebuild`.
    """

    def __init__(self, lowers: Any, uppers: Any) -> None:
        self._lowers = checked("Bvh", "lowers", lowers, vec3)
        self._uppers = checked("Bvh", "uppers", uppers, vec3, self._lowers)
        self._tree = new_tree(self._lowers, self._uppers)
        super().__init__(self._lowers.device, BvhDescriptor)
        describe: Any = BvhDescriptor
        self._describe(describe(self._tree))

    @property
    def lowers(self) -> array:
        """The boxes' lower corners."""
        return self._lowers

    @property
    def uppers(self) -> array:
        """The boxes' upper corners."""
        return self._uppers

    def refit(self) -> None:
        """Reads the boxes again, and keeps their grouping. Queries slow down as that gets worse."""
        _core.refit_tree(self._lowers, self._uppers, self._tree)

    def rebuild(self) -> None:
        """Reads the boxes again, and groups them anew."""
        _core.rebuild_tree(self._lowers, self._uppers, self._tree)
