"""A builder's lists of particles, springs, triangles and edges."""

import math
import operator
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from treadle._values import float32, int32
from treadle._values.named import mat22, vec3
from treadle.sim._builder_lists import FINITE, NOT_NEGATIVE, WHOLE, BuilderLists, Rule, read_list
from treadle.sim._poses import IDENTITY, Numbers, rotate

Arrays = dict[str, NDArray[Any]]


class Field(NamedTuple):
    """One list. Each `owner` has `repeats` entries, which are rows if there is a `width`."""

    owner: str
    dtype: Any
    rule: Rule = FINITE
    width: int = 0
    repeats: int = 1


PARTICLE_FIELDS = {
    "particle_q": Field("particle", vec3),
    "particle_qd": Field("particle", vec3),
    "particle_mass": Field("particle", float32, NOT_NEGATIVE),
    "particle_radius": Field("particle", float32, NOT_NEGATIVE),
    "spring_indices": Field("spring", int32, WHOLE, repeats=2),
    "spring_rest_length": Field("spring", float32, NOT_NEGATIVE),
    "spring_stiffness": Field("spring", float32, NOT_NEGATIVE),
    "spring_damping": Field("spring", float32, NOT_NEGATIVE),
    "spring_control": Field("spring", float32),
    "tri_indices": Field("triangle", int32, WHOLE, width=3),
    "tri_poses": Field("triangle", mat22),
    "tri_areas": Field("triangle", float32, NOT_NEGATIVE),
    "tri_materials": Field("triangle", float32, NOT_NEGATIVE, width=5),
    "edge_indices": Field("edge", int32, WHOLE, width=4),
    "edge_rest_angle": Field("edge", float32),
    "edge_rest_length": Field("edge", float32, NOT_NEGATIVE),
    "edge_bending_properties": Field("edge", float32, NOT_NEGATIVE, width=2),
}
_INDICES = ("spring_indices", "tri_indices", "edge_indices")


class Environment(NamedTuple):
    """What one call of `add_builder` added."""

    particles: slice
    shapes: slice


def rotation_matrix(rotation: Numbers) -> NDArray[Any]:
    """The matrix that turns rows which multiply it from the left."""
    return np.array([rotate(rotation, axis) for axis in ((1, 0, 0), (0, 1, 0), (0, 0, 1))])


def as_entries(numbers: NDArray[Any]) -> list[Any]:
    """Rows become tuples, so that copies can share them."""
    if numbers.ndim == 1:
        return list(numbers.tolist())
    return list(map(tuple, numbers.reshape(len(numbers), math.prod(numbers.shape[1:])).tolist()))


def _read_rows(name: str, rows: Any, field: Field) -> NDArray[Any]:
    for index, row in enumerate(rows):
        if not hasattr(row, "__len__") or len(row) != field.width:
            raise ValueError(f"{name}[{index}] must have {field.width} numbers, got {row!r}")
    flat = [number for row in rows for number in row]
    return read_list(f"{name}.flat", flat, field.dtype, field.rule).reshape(-1, field.width)


class ParticleLists(BuilderLists):
    """The lists, under the names of the model's arrays."""

    particle_q: list[Any]
    particle_qd: list[Any]
    particle_mass: list[float]
    particle_radius: list[float]
    spring_indices: list[int]
    spring_rest_length: list[float]
    spring_stiffness: list[float]
    spring_damping: list[float]
    spring_control: list[float]
    tri_indices: list[Any]
    tri_poses: list[Any]
    tri_areas: list[float]
    tri_materials: list[Any]
    edge_indices: list[Any]
    edge_rest_angle: list[float]
    edge_rest_length: list[float]
    edge_bending_properties: list[Any]

    def __init__(self) -> None:
        super().__init__()
        for name in PARTICLE_FIELDS:
            setattr(self, name, [])
        self._environments: list[Environment] = []

    @property
    def particle_count(self) -> int:
        """The number of particles."""
        return len(self.particle_q)

    @property
    def spring_count(self) -> int:
        """The number of springs."""
        return len(self.spring_rest_length)

    @property
    def tri_count(self) -> int:
        """The number of triangles."""
        return len(self.tri_indices)

    @property
    def edge_count(self) -> int:
        """The number of bending edges."""
        return len(self.edge_indices)

    def _check_lengths(self) -> None:
        super()._check_lengths()
        counts = {
            "particle": self.particle_count,
            "spring": self.spring_count,
            "triangle": self.tri_count,
            "edge": self.edge_count,
        }
        for name, field in PARTICLE_FIELDS.items():
            expected = field.repeats * counts[field.owner]
            if (length := len(getattr(self, name))) != expected:
                raise ValueError(
                    f"{name} must have {expected} entries, {field.repeats} for each {field.owner}, "
                    f"got {length}"
                )

    def _particle_index(self, particle: Any, name: str, least: int = 0) -> int:
        try:
            index = operator.index(particle)
        except TypeError:
            raise TypeError(f"{name} must be the index of a particle, got {particle!r}") from None
        if not least <= index < self.particle_count:
            none = "-1 for none or " * (least < 0)
            raise ValueError(
                f"{name} must be {none}one of the {self.particle_count} particles, got {index}"
            )
        return index

    def _extend_by_arrays(self, arrays: Arrays) -> None:
        self._extend({name: as_entries(numbers) for name, numbers in arrays.items()})

    def _read(self, name: str) -> NDArray[Any]:
        """One list as a checked array."""
        entries, field = getattr(self, name), PARTICLE_FIELDS[name]
        if field.width:
            numbers = _read_rows(name, entries, field)
        else:
            numbers = read_list(name, entries, field.dtype, field.rule)
        if name in _INDICES:
            least = (-1, -1, 0, 0) if name == "edge_indices" else 0
            if len(broken := np.argwhere((numbers < least) | (numbers >= self.particle_count))):
                index = broken[0, 0]
                raise ValueError(
                    f"{name}[{index}] must be among the {self.particle_count} particles, "
                    f"got {entries[index]}"
                )
        return numbers

    def _copy_of_particles(self, source: "ParticleLists", pose: Numbers) -> dict[str, list[Any]]:
        """What to add to the lists for a copy of `source`, before its shapes are added."""
        first = self.particle_count
        environment = Environment(
            slice(first, first + source.particle_count),
            slice(self.shape_count, self.shape_count + source.shape_count),
        )
        copy: dict[str, list[Any]] = {"_environments": [environment]}
        if not source.particle_count:
            return copy
        copy |= {name: list(getattr(source, name)) for name in PARTICLE_FIELDS}
        for name in _INDICES:
            if copy[name]:
                indices = source._read(name)
                copy[name] = as_entries(np.where(indices < 0, indices, indices + first))
        if pose != IDENTITY:
            turn = rotation_matrix(pose[3:])
            copy["particle_q"] = as_entries(source._read("particle_q") @ turn + pose[:3])
            copy["particle_qd"] = as_entries(source._read("particle_qd") @ turn)
        return copy
