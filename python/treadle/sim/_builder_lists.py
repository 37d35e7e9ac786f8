"""A builder's lists: what each holds, and how it is checked and read."""

import operator
from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from treadle._values import float32, int32
from treadle._values.composites import flatten
from treadle._values.named import mat33, spatial_vector, transform, vec3
from treadle.sim._mesh import Mesh
from treadle.sim._poses import Numbers


class Rule(NamedTuple):
    """What each entry must be, and a test of that for all of them."""

    wording: str
    holds: Callable[[NDArray[Any]], NDArray[Any]]


FINITE = Rule("finite", np.isfinite)
NOT_NEGATIVE = Rule("finite and not negative", lambda x: np.isfinite(x) & (x >= 0))
WHOLE = Rule("an integer", lambda x: (x == np.round(x)) & (np.abs(x) < 2**31))
_LOWER = Rule("finite or -inf", lambda x: x < np.inf)
_UPPER = Rule("finite or inf", lambda x: x > -np.inf)


class Field(NamedTuple):
    """One list. It has an entry for each `owner`; with no `dtype`, it stays on the host."""

    owner: str
    dtype: Any = None
    rule: Rule = FINITE


FIELDS = {
    "body_name": Field("body"),
    "body_q": Field("body", transform),
    "body_qd": Field("body", spatial_vector),
    "body_mass": Field("body", float32, NOT_NEGATIVE),
    "body_com": Field("body", vec3),
    "body_inertia": Field("body", mat33),
    "joint_name": Field("joint"),
    "joint_type": Field("joint", int32, WHOLE),
    "joint_parent": Field("joint", int32, WHOLE),
    "joint_child": Field("joint", int32, WHOLE),
    "joint_X_p": Field("joint", transform),
    "joint_X_c": Field("joint", transform),
    "joint_axis": Field("joint", vec3),
    "joint_q": Field("coordinate", float32),
    "joint_qd": Field("degree of freedom", float32),
    "joint_armature": Field("degree of freedom", float32, NOT_NEGATIVE),
    "joint_damping": Field("degree of freedom", float32, NOT_NEGATIVE),
    "joint_limit_lower": Field("degree of freedom", float32, _LOWER),
    "joint_limit_upper": Field("degree of freedom", float32, _UPPER),
    "joint_limit_ke": Field("degree of freedom", float32, NOT_NEGATIVE),
    "joint_limit_kd": Field("degree of freedom", float32, NOT_NEGATIVE),
    "joint_target_ke": Field("degree of freedom", float32, NOT_NEGATIVE),
    "joint_target_kd": Field("degree of freedom", float32, NOT_NEGATIVE),
    "joint_act": Field("degree of freedom", float32),
    "joint_target": Field("degree of freedom", float32),
    "joint_target_qd": Field("degree of freedom", float32),
    "shape_type": Field("shape", int32, WHOLE),
    "shape_body": Field("shape", int32, WHOLE),
    "shape_transform": Field("shape", transform),
    "shape_size": Field("shape", vec3),
    "shape_ke": Field("shape", float32, NOT_NEGATIVE),
    "shape_kd": Field("shape", float32, NOT_NEGATIVE),
    "shape_kf": Field("shape", float32, NOT_NEGATIVE),
    "shape_mu": Field("shape", float32, NOT_NEGATIVE),
    "shape_mesh": Field("shape"),
    "shape_visible": Field("shape"),
    "shape_collides": Field("shape"),
    "shape_color": Field("shape"),
}
_EACH_LIST = operator.attrgetter(*FIELDS)
_EACH_OWNER = operator.itemgetter(*(field.owner for field in FIELDS.values()))


def read_list(name: str, entries: Any, dtype: Any, rule: Rule = FINITE) -> NDArray[Any]:
    """The entries as one checked array of `dtype`'s scalars."""
    shape = getattr(dtype, "_shape_", ())
    try:
        numbers = _stack(entries, shape)
    except (TypeError, ValueError):
        # The entries differ in form, as a pair of position and rotation does from 7 numbers.
        numbers = np.empty((len(entries), *shape))
        for index, entry in enumerate(entries):
            try:
                numbers[index] = np.reshape(flatten([entry]), shape)
            except (TypeError, ValueError):
                raise ValueError(f"{name}[{index}] is not a {dtype.__name__}: {entry!r}") from None
    with np.errstate(over="ignore"):
        numbers = numbers if dtype is int32 else numbers.astype(np.float32)
    if len(broken := np.argwhere(~rule.holds(numbers))):
        index = broken[0, 0]
        raise ValueError(f"{name}[{index}] must be {rule.wording}, got {entries[index]}")
    return numbers.astype(np.int32) if dtype is int32 else numbers


def _stack(entries: Any, shape: tuple[int, ...]) -> NDArray[Any]:
    if not shape or type(entries) is not list:
        return np.array(entries, np.float64).reshape(len(entries), *shape)
    # Copies of a builder share their entries, and NumPy is slow to read tuples.
    ids = np.fromiter(map(id, entries), np.uintp, len(entries))
    _, firsts, places = np.unique(ids, return_index=True, return_inverse=True)
    distinct = [entries[index] for index in firsts.tolist()]
    return np.array(distinct, np.float64).reshape(len(distinct), *shape)[places]


class BuilderLists:
    """The lists, under the names of the model's arrays."""

    body_name: list[str]
    body_q: list[Any]
    body_qd: list[Any]
    body_mass: list[float]
    body_com: list[Any]
    body_inertia: list[Any]
    joint_name: list[str]
    joint_type: list[int]
    joint_parent: list[int]
    joint_child: list[int]
    joint_X_p: list[Any]
    joint_X_c: list[Any]
    joint_axis: list[Any]
    joint_q: list[float]
    joint_qd: list[float]
    joint_armature: list[float]
    joint_damping: list[float]
    joint_limit_lower: list[float]
    joint_limit_upper: list[float]
    joint_limit_ke: list[float]
    joint_limit_kd: list[float]
    joint_target_ke: list[float]
    joint_target_kd: list[float]
    joint_act: list[float]
    joint_target: list[float]
    joint_target_qd: list[float]
    shape_type: list[int]
    shape_body: list[int]
    shape_transform: list[Any]
    shape_size: list[Any]
    shape_ke: list[float]
    shape_kd: list[float]
    shape_kf: list[float]
    shape_mu: list[float]
    shape_mesh: list[Mesh | None]
    shape_visible: list[bool]
    shape_collides: list[bool]
    shape_color: list[Numbers | None]

    def __init__(self) -> None:
        super().__init__()
        for name in FIELDS:
            setattr(self, name, [])
        self.joint_q_start = [0]
        self.joint_qd_start = [0]

    @property
    def body_count(self) -> int:
        """The number of bodies."""
        return len(self.body_name)

    @property
    def joint_count(self) -> int:
        """The number of joints."""
        return len(self.joint_q_start) - 1

    @property
    def joint_coord_count(self) -> int:
        """The length of `joint_q`."""
        return self.joint_q_start[-1]

    @property
    def joint_dof_count(self) -> int:
        """The length of `joint_qd`."""
        return self.joint_qd_start[-1]

    @property
    def shape_count(self) -> int:
        """The number of shapes."""
        return len(self.shape_type)

    def _check_lengths(self) -> None:
        counts = {
            "body": self.body_count,
            "joint": self.joint_count,
            "coordinate": self.joint_coord_count,
            "degree of freedom": self.joint_dof_count,
            "shape": self.shape_count,
        }
        # Each add_builder does this, so the usual case avoids a loop in Python.
        if tuple(map(len, _EACH_LIST(self))) == _EACH_OWNER(counts):
            return
        for name, (owner, _, _) in FIELDS.items():
            if (length := len(getattr(self, name))) != counts[owner]:
                raise ValueError(
                    f"{name} must have {counts[owner]} entries, one for each {owner}, got {length}"
                )

    def _extend(self, additions: dict[str, Any]) -> None:
        lists = vars(self)
        for name, entries in additions.items():
            try:
                lists[name].extend(entries)
            except AttributeError:  # A user assigned a tuple or an array.
                lists[name] = [*lists[name], *entries]

    def _append(self, **entries: Any) -> None:
        self._extend({name: [entry] for name, entry in entries.items()})

    def _body_index(self, body: Any, name: str, least: int = -1) -> int:
        index = operator.index(body)
        if not least <= index < self.body_count:
            world = "-1 for the world or " * (least < 0)
            raise ValueError(
                f"{name} must be {world}one of the {self.body_count} bodies, got {index}"
            )
        return index
