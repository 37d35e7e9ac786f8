"""The contact of particles with solids and with each other."""

from typing import Any

import treadle as td
from treadle.sim._kinds import GEO_BOX, GEO_CAPSULE, GEO_CYLINDER
from treadle.sim._particle_types import Flags, Floats, Id, Ints, Vec3, Vec3s
from treadle.sim._springs import TINY_SQUARE, direction_or

# The entries of a contact material.
KE, KD, KF, MU = range(4)

# The environment of what was added directly, and so touches every environment.
SHARED = -1

# A pair's coefficients are capped as if its mass were this much smaller, which keeps a particle
# with twelve close-packed neighbours stable.
PAIR_SHARE = 0.2


@td.func
def contact_force(
    depth: float,
    normal: Vec3,
    velocity: Vec3,
    slip_velocity: Vec3,
    material: Floats,
    mass: float,
    rate: float,
) -> Any:
    """A penalty with Coulomb friction. Coefficients are capped to suit `rate` steps a second."""
    stopping = mass * rate
    spring = min(material[KE], stopping * rate) * depth
    # Only the part of the last step's travel that was inside counts. Otherwise a bounce would
    # depend on when in a step it began, by jumps that gradients cannot see.
    approach = min(-td.dot(velocity, normal), depth * rate)
    push = max(spring + min(material[KD], stopping) * approach, 0.0)
    slip = slip_velocity - td.dot(slip_velocity, normal) * normal
    speed = td.sqrt(max(td.length_sq(slip), TINY_SQUARE))
    return push * normal - min(min(material[KF], stopping), material[MU] * push / speed) * slip


@td.func
def _box_distance(excess: Vec3) -> Any:
    """The distance and normal in the positive octant, from how far past each face a point is."""
    outside = td.max(excess, td.vec3())
    if td.length_sq(outside) > TINY_SQUARE:
        distance = td.length(outside)
        return distance, outside * (1.0 / distance)
    if excess.y >= excess.x and excess.y >= excess.z:
        return excess.y, td.vec3(0.0, 1.0, 0.0)
    if excess.x >= excess.z:
        return excess.x, td.vec3(1.0, 0.0, 0.0)
    return excess.z, td.vec3(0.0, 0.0, 1.0)


@td.func
def solid_distance(kind: int, size: Vec3, point: Vec3) -> Any:
    """The signed distance and the outward normal, in the solid's own frame."""
    if kind == GEO_BOX:
        distance, normal = _box_distance(td.abs(point) - size)
        return distance, td.cw_mul(normal, td.sign(point))
    if kind == GEO_CYLINDER:
        outward = direction_or(td.vec3(point.x, 0.0, point.z), td.vec3(1.0, 0.0, 0.0))
        excess = td.vec3(td.dot(point, outward) - size.x, abs(point.y) - size.y, -td.inf)
        distance, normal = _box_distance(excess)
        return distance, normal.x * outward + td.vec3(0.0, normal.y * td.sign(point.y), 0.0)
    half_height = size.y if kind == GEO_CAPSULE else 0.0
    offset = td.vec3(point.x, point.y - td.clamp(point.y, -half_height, half_height), point.z)
    normal = direction_or(offset, td.vec3(1.0, 0.0, 0.0))
    return td.dot(offset, normal) - size.x, normal


@td.kernel
def note_growth(radius: Floats, known: float, max_radius: Floats) -> None:
    """Keeps the search for pairs wide enough for radii that were raised in place."""
    i = td.tid()
    if radius[i] > known:
        td.atomic_max(max_radius, 0, radius[i])


@td.kernel
def pair_forces(
    grid: Id,
    q: Vec3s,
    qd: Vec3s,
    mass: Floats,
    radius: Floats,
    max_radius: Floats,
    environment: Ints,
    is_free: Flags,
    material: Floats,
    rate: float,
    pair_f: Vec3s,
) -> None:
    """Each particle sums the forces of those that it overlaps, so every pair is met twice."""
    i = td.hash_grid_point_id(grid, td.tid())
    position, own_radius, own_mass = q[i], radius[i], mass[i]
    force = td.vec3()
    if own_mass > 0.0:
        for j in td.hash_grid_query(grid, position, own_radius + max_radius[0]):
            offset = position - q[j]
            reach = own_radius + radius[j]
            if td.length_sq(offset) < reach * reach and j != i and (is_free[i] or is_free[j]):
                here, there = environment[i], environment[j]
                if here == there or min(here, there) == SHARED:
                    normal = direction_or(offset, td.vec3(0.0, 1.0 if i > j else -1.0, 0.0))
                    depth = max(reach - td.dot(offset, normal), 0.0)
                    velocity = qd[i] - qd[j]
                    reduced = own_mass
                    if mass[j] > 0.0:
                        reduced = own_mass * mass[j] / (own_mass + mass[j])
                    force += contact_force(
                        depth, normal, velocity, velocity, material, PAIR_SHARE * reduced, rate
                    )
    pair_f[i] = force
