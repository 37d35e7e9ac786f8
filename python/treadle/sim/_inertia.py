"""Mass, centre of mass and inertia: of solids, and of several things joined."""

import math
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from treadle.sim._poses import Numbers, move_point, rotate

_AXES = ((1.0, 0.0, 0.0), (0.0, 1.0, 0.0), (0.0, 0.0, 1.0))


class Inertial(NamedTuple):
    """A mass, its centre, and its inertia about that centre."""

    mass: float
    centre: NDArray[Any]
    inertia: NDArray[Any]

    def times(self, factor: float) -> "Inertial":
        return Inertial(self.mass * factor, self.centre, self.inertia * factor)

    def moved(self, pose: Numbers) -> "Inertial":
        turn = np.array([rotate(pose[3:], axis) for axis in _AXES]).T
        centre = np.array(move_point(pose, tuple(self.centre.tolist())))
        return Inertial(self.mass, centre, turn @ self.inertia @ turn.T)

    def joined(self, other: "Inertial") -> "Inertial":
        mass = self.mass + other.mass
        share = other.mass / mass if mass else 0.0
        apart = other.centre - self.centre
        spread = self.mass * share * (apart @ apart * np.eye(3) - np.outer(apart, apart))
        return Inertial(mass, self.centre + share * apart, self.inertia + other.inertia + spread)


def _centred(mass: float, x: float, y: float, z: float) -> Inertial:
    return Inertial(mass, np.zeros(3), np.diag([x, y, z]))


# The solids below have a density of 1.


def sphere(radius: float) -> Inertial:
    mass = 4 / 3 * math.pi * radius**3
    moment = 0.4 * mass * radius**2
    return _centred(mass, moment, moment, moment)


def box(hx: float, hy: float, hz: float) -> Inertial:
    mass = 8 * hx * hy * hz
    x, y, z = (mass * half**2 / 3 for half in (hx, hy, hz))
    return _centred(mass, y + z, x + z, x + y)


def cylinder(radius: float, half_height: float) -> Inertial:
    mass = 2 * math.pi * radius**2 * half_height
    across = mass * (radius**2 / 4 + half_height**2 / 3)
    return _centred(mass, across, mass * radius**2 / 2, across)


def capsule(radius: float, half_height: float) -> Inertial:
    caps = sphere(radius)
    # Each half of the sphere has its centre of mass 3/8 of the radius beyond the cylinder's end.
    shift = caps.mass * half_height * (half_height + 0.75 * radius)
    return cylinder(radius, half_height).joined(caps).joined(_centred(0.0, shift, 0.0, shift))


def enclosed(corners: NDArray[Any]) -> Inertial:
    """The solid inside a closed surface of triangles, of shape (n, 3, 3), that face either way."""
    middle = corners.mean(axis=(0, 1))
    corners = corners - middle
    # Each triangle and the middle span a tetrahedron of signed volume.
    volumes = np.linalg.det(corners) / 6
    volumes *= np.sign(volumes.sum())
    mass = float(volumes.sum())
    if mass == 0:
        return _centred(0.0, 0.0, 0.0, 0.0)
    sums = corners.sum(axis=1)
    centre = volumes @ sums / (4 * mass)
    second = np.einsum("n,nki,nkj->ij", volumes, corners, corners) + (sums.T * volumes) @ sums
    second = second / 20 - mass * np.outer(centre, centre)
    return Inertial(mass, centre + middle, np.trace(second) * np.eye(3) - second)
