"""The builder's calls that add particles and springs."""

import math
import operator
from typing import Any

import numpy as np
from numpy.typing import NDArray

from treadle.sim._particle_lists import Arrays, ParticleLists, rotation_matrix
from treadle.sim._poses import ZERO, Numbers, as_number, as_numbers, as_unit

_MOST_PARTICLES = 2**31 - 1


class ParticleBuilder(ParticleLists):
    """Adds particles and springs.

    Attributes:
        default_particle_radius: The radius of a particle that is given none.
    """

    default_particle_radius = 0.1

    def add_particle(self, pos: Any, vel: Any, mass: float, radius: float | None = None) -> int:
        """Adds a sphere that does not spin, and returns its index. A mass of zero pins it."""
        position, velocity = as_numbers(pos, 3, "pos"), as_numbers(vel, 3, "vel")
        mass = as_number(mass, "mass", 0)
        self._append(
            particle_q=position,
            particle_qd=velocity if mass else ZERO,
            particle_mass=mass,
            particle_radius=self._radius(radius, "radius"),
        )
        return self.particle_count - 1

    def add_particle_grid(
        self,
        pos: Any,
        rot: Any,
        vel: Any,
        dim_x: int,
        dim_y: int,
        dim_z: int,
        cell_x: float,
        cell_y: float,
        cell_z: float,
        mass: float,
        jitter: float = 0.0,
        radius_mean: float | None = None,
        radius_std: float = 0.0,
    ) -> None:
        """Adds a block of loose particles, with x changing fastest.

        Args:
            pos: The position of the first.
            rot: Turns the block about `pos`.
            vel: The velocity of each, in world axes.
            dim_x, dim_y, dim_z: The number of particles along each axis.
            cell_x, cell_y, cell_z: Their spacing.
            mass: That of each.
            jitter: Each coordinate gains a random amount from 0 to this. The same calls on a new
                builder draw the same numbers.
            radius_mean: By default, `default_particle_radius`.
            radius_std: The deviation of normally distributed radii, which are cut off at zero.
        """
        counts = as_counts(dim_x=dim_x, dim_y=dim_y, dim_z=dim_z)
        cell = as_lengths(cell_x=cell_x, cell_y=cell_y, cell_z=cell_z)
        points = placed(lattice(counts) * cell, pos, rot)
        random = np.random.default_rng(self.particle_count)
        points += random.random(points.shape) * as_number(jitter, "jitter", 0)
        mean, spread = (
            self._radius(radius_mean, "radius_mean"),
            as_number(radius_std, "radius_std", 0),
        )
        radii = np.maximum(random.normal(mean, spread, len(points)), 0)
        self._extend_by_arrays(particles(points, vel, as_number(mass, "mass", 0), radii))

    def add_spring(self, i: int, j: int, ke: float, kd: float = 0.0, control: float = 0.0) -> int:
        """Joins two particles by a spring whose rest length is their distance. Returns its index.

        Args:
            i, j: The particles.
            ke: The force for each unit of stretch.
            kd: The force for each unit of its rate.
            control: The rest length is multiplied by 1 + `control`.
        """
        i, j = self._particle_index(i, "i"), self._particle_index(j, "j")
        if i == j:
            raise ValueError(f"a spring cannot join particle {i} to itself")
        self._append(
            spring_rest_length=math.dist(self._position(i), self._position(j)),
            spring_stiffness=as_number(ke, "ke", 0),
            spring_damping=as_number(kd, "kd", 0),
            spring_control=as_number(control, "control"),
        )
        self._extend({"spring_indices": (i, j)})
        return self.spring_count - 1

    def _position(self, particle: int) -> Numbers:
        return as_numbers(self.particle_q[particle], 3, f"particle_q[{particle}]")

    def _radius(self, radius: float | None, name: str) -> float:
        if radius is None:
            return as_number(self.default_particle_radius, "default_particle_radius", 0)
        return as_number(radius, name, 0)


def as_counts(least: int = 0, **counts: Any) -> list[int]:
    for name, count in counts.items():
        if not hasattr(count, "__index__"):
            raise TypeError(f"{name} must be an integer, got {count!r}")
        if count < least:
            raise ValueError(f"{name} must be at least {least}, got {count}")
    return [operator.index(count) for count in counts.values()]


def as_lengths(**lengths: float) -> list[float]:
    return [as_number(length, name, 0) for name, length in lengths.items()]


def lattice(counts: list[int]) -> NDArray[Any]:
    """The integer points of a block, with the first coordinate changing fastest."""
    if (total := math.prod(counts)) > _MOST_PARTICLES:
        raise ValueError(f"a grid can have at most {_MOST_PARTICLES} particles, got {total}")
    return np.indices(counts[::-1]).reshape(len(counts), total)[::-1].T


def placed(points: NDArray[Any], pos: Any, rot: Any) -> NDArray[Any]:
    turn = rotation_matrix(as_unit(rot, 4, "rot"))
    return np.asarray(points @ turn + as_numbers(pos, 3, "pos"))


def particles(points: NDArray[Any], vel: Any, mass: Any, radius: Any) -> Arrays:
    """The entries of new particles, where `mass` and `radius` are for all or for each."""
    masses = np.broadcast_to(mass, len(points))
    return {
        "particle_q": points,
        "particle_qd": np.where(masses[:, None] > 0, as_numbers(vel, 3, "vel"), 0.0),
        "particle_mass": masses,
        "particle_radius": np.broadcast_to(radius, len(points)),
    }
