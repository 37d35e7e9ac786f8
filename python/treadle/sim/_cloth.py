"""The forces of cloth: triangles that stretch and catch the air, and edges that bend."""

import math
from typing import Any

import treadle as td
from treadle.sim._particle_types import FloatRows, Floats, IntRows, Ints, Mat22, Mat22s, Vec3, Vec3s
from treadle.sim._springs import TINY_SQUARE, direction_or

# The columns of tri_materials.
SHEAR, AREA, DAMPING, DRAG, LIFT = range(5)

# A hinge stiffens without bound as a triangle on it is crushed. So it fades out where a height, or
# its length, is below this share of its length at rest.
CRUSHED = 0.05


@td.func
def _stress(
    u: Vec3,
    v: Vec3,
    u_rate: Vec3,
    v_rate: Vec3,
    normal: Vec3,
    dilation: float,
    ke: float,
    ka: float,
    kd: float,
) -> Any:
    """The columns of the first Piola stress, where (u, v) is the deformation gradient F.

    The energy is ke (|F|^2 / 2 - J) + ka (J - 1)^2 / 2. Damping acts on the rate of the Green
    strain, which a rigid motion leaves at zero.
    """
    pressure = ka * (dilation - 1.0) - ke
    along_u = ke + kd * td.dot(u, u_rate)
    along_v = ke + kd * td.dot(v, v_rate)
    across = 0.5 * kd * (td.dot(u, v_rate) + td.dot(v, u_rate))
    return (
        along_u * u + across * v + pressure * td.cross(v, normal),
        along_v * v + across * u + pressure * td.cross(normal, u),
    )


@td.func
def _air_pressure(velocity: Vec3, normal: Vec3, drag: float, lift: float) -> Any:
    """Drag opposes the velocity, and lift is perpendicular to it."""
    heading = direction_or(velocity, td.vec3())
    approach = td.dot(velocity, normal)
    sideways = td.dot(velocity, heading) * normal - approach * heading
    return -drag * abs(approach) * velocity - lift * approach * sideways


@td.func
def _triangle_forces(
    q: Vec3s,
    qd: Vec3s,
    corners: Ints,
    pose: Mat22,
    area: float,
    material: Floats,
) -> Any:
    i, j, k = corners[0], corners[1], corners[2]
    side_j, side_k = q[j] - q[i], q[k] - q[i]
    rate_j, rate_k = qd[j] - qd[i], qd[k] - qd[i]
    u = side_j * pose[0, 0] + side_k * pose[1, 0]
    v = side_j * pose[0, 1] + side_k * pose[1, 1]
    u_rate = rate_j * pose[0, 0] + rate_k * pose[1, 0]
    v_rate = rate_j * pose[0, 1] + rate_k * pose[1, 1]
    spanned = td.cross(u, v)
    normal = direction_or(spanned, td.vec3())
    dilation = td.dot(spanned, normal)
    ke, ka, kd = material[SHEAR], material[AREA], material[DAMPING]
    stress_u, stress_v = _stress(u, v, u_rate, v_rate, normal, dilation, ke, ka, kd)
    force_j = -area * (stress_u * pose[0, 0] + stress_v * pose[0, 1])
    force_k = -area * (stress_u * pose[1, 0] + stress_v * pose[1, 1])

    velocity = qd[i] + (rate_j + rate_k) * (1.0 / 3.0)
    air = _air_pressure(velocity, normal, material[DRAG], material[LIFT])
    air *= area * dilation * (1.0 / 3.0)
    return air - force_j - force_k, air + force_j, air + force_k


@td.func
def _bending_forces(
    q: Vec3s,
    qd: Vec3s,
    corners: Ints,
    rest_angle: float,
    rest_length: float,
    ke: float,
    kd: float,
) -> Any:
    """The forces on the tips i and j, and the end l, of the hinge from k to l."""
    i, j, k, l = corners[0], corners[1], corners[2], corners[3]  # noqa: E741
    edge, wing_i, wing_j = q[l] - q[k], q[i] - q[k], q[j] - q[k]
    edge_square = td.length_sq(edge)
    inverse_length = 1.0 / td.sqrt(max(edge_square, TINY_SQUARE))
    axis = edge * inverse_length
    # The length of each normal is the height of its triangle.
    normal_i, normal_j = td.cross(axis, wing_i), td.cross(wing_j, axis)
    square_i, square_j = td.length_sq(normal_i), td.length_sq(normal_j)
    least_square = min(min(square_i, square_j), edge_square)
    if least_square <= TINY_SQUARE:
        return td.vec3(), td.vec3(), td.vec3()
    fade = least_square / max(least_square, CRUSHED**2 * rest_length * rest_length)

    angle = td.atan2(td.dot(normal_i, wing_j), td.dot(normal_i, normal_j))
    bend = angle - rest_angle
    bend -= math.tau * td.rint(bend * (1.0 / math.tau))
    # The derivatives of the angle.
    by_i, by_j = normal_i * (1.0 / square_i), normal_j * (1.0 / square_j)
    by_l = (td.dot(wing_i, axis) * by_i + td.dot(wing_j, axis) * by_j) * -inverse_length
    rate = td.dot(by_i, qd[i] - qd[k]) + td.dot(by_j, qd[j] - qd[k]) + td.dot(by_l, qd[l] - qd[k])
    torque = -fade * rest_length * (ke * bend + kd * rate)
    return torque * by_i, torque * by_j, torque * by_l


@td.kernel
def cloth_forces(
    q: Vec3s,
    qd: Vec3s,
    tri_indices: IntRows,
    tri_poses: Mat22s,
    tri_areas: Floats,
    tri_materials: FloatRows,
    tri_slots: IntRows,
    edge_indices: IntRows,
    edge_rest_angle: Floats,
    edge_rest_length: Floats,
    edge_bending_properties: FloatRows,
    edge_slots: IntRows,
    corner_f: Vec3s,
) -> None:
    """A thread for each triangle, and then one for each edge."""
    tri = td.tid()
    edge = tri - len(tri_indices)
    if edge < 0:
        on_i, on_j, on_k = _triangle_forces(
            q, qd, tri_indices[tri], tri_poses[tri], tri_areas[tri], tri_materials[tri]
        )
        corner_f[tri_slots[tri, 0]] = on_i
        corner_f[tri_slots[tri, 1]] = on_j
        corner_f[tri_slots[tri, 2]] = on_k
    elif edge_slots[edge, 0] >= 0:
        ke, kd = edge_bending_properties[edge, 0], edge_bending_properties[edge, 1]
        on_i, on_j, on_l = _bending_forces(
            q, qd, edge_indices[edge], edge_rest_angle[edge], edge_rest_length[edge], ke, kd
        )
        corner_f[edge_slots[edge, 0]] = on_i
        corner_f[edge_slots[edge, 1]] = on_j
        corner_f[edge_slots[edge, 2]] = -(on_i + on_j + on_l)
        corner_f[edge_slots[edge, 3]] = on_l
