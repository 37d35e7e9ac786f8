"""Quaternions, transforms and spatial vectors against SciPy and NumPy, in Python and in kernels."""

import functools

import numpy as np
import pytest
from batches import Batch
from scipy.spatial.transform import Rotation

import treadle as td

COUNT = 16
TOLERANCES = {td.float16: 2e-2, td.float32: 4e-6, td.float64: 1e-14}


def homogeneous(linear, position):
    result = np.tile(np.eye(4), (len(linear), 1, 1))
    result[:, :3, :3], result[:, :3, 3] = linear, position
    return result


def skew(v):
    return np.cross(np.eye(3), v[:, None, :])


def motion_cross(s):
    """The 6x6 matrix of the spatial cross product, as in Featherstone's book."""
    w, v = skew(s[:, :3]), skew(s[:, 3:])
    return np.block([[w, 0 * w], [v, w]])


def times(m, v):
    return np.einsum("nij,nj->ni", m, v)


@functools.cache
def samples():
    rng = np.random.default_rng(1)
    a, b = rng.normal(size=(2, COUNT, 4))
    a[:5] = [*np.eye(4), -np.eye(4)[3]]  # half turns, and both identities
    b[5:9] = a[5], -a[6], a[7] + 1e-9, a[8] + 1e-4
    a, b = (q / np.linalg.norm(q, axis=1, keepdims=True) for q in (a, b))
    u, v = rng.uniform(-1, 1, (2, COUNT, 3))
    m, n = Rotation.from_quat(a).as_matrix(), rng.uniform(-1, 1, (COUNT, 3, 3))
    s, f = rng.uniform(-1, 1, (2, COUNT, 6))
    return {
        "a": a, "b": b, "u": u, "v": v, "t": rng.uniform(-0.5, 1.5, COUNT), "m": m, "n": n,
        "axis": u / np.linalg.norm(u, axis=1, keepdims=True), "h": homogeneous(m, u),
        "x": np.hstack([u, a]), "y": np.hstack([v, b]), "s": s, "f": f,
    }  # fmt: skip


def models(a, b, u, v, t, m, n, axis, h, x, y, s, f):
    ra, rb = Rotation.from_quat(a), Rotation.from_quat(b)
    turn = Rotation.from_rotvec((ra.inv() * rb).as_rotvec() * t[:, None])
    composed = np.hstack([u + ra.apply(v), (ra * rb).as_quat()])
    return {
        "quat_identity(scalar)": np.tile([0, 0, 0, 1], (COUNT, 1)),
        "a * b": (ra * rb).as_quat(),
        "quat_inverse(a)": a * [-1, -1, -1, 1],
        "quat_from_axis_angle(axis, t)": Rotation.from_rotvec(axis * t[:, None]).as_quat(),
        "quat_rpy(v.x, v.y, v.z)": Rotation.from_euler("xyz", v).as_quat(),
        "quat_rotate(a, v)": ra.apply(v),
        "quat_rotate_inv(a, v)": ra.inv().apply(v),
        "quat_to_matrix(a)": m,
        "quat_to_matrix(quat_from_matrix(m))": m,
        "quat_to_matrix(quat_from_matrix(h))": m,
        "quat_to_axis_angle(a)[0] * quat_to_axis_angle(a)[1]": ra.as_rotvec(),
        "quat_to_axis_angle(a)[1]": ra.magnitude(),
        "quat_slerp(a, b, t)": (ra * turn).as_quat(),
        "transform_identity(scalar)": np.tile([0, 0, 0, 0, 0, 0, 1], (COUNT, 1)),
        "transform_get_translation(x)": u,
        "transform_get_rotation(x)": a,
        "transform_point(x, v)": u + ra.apply(v),
        "transform_point(h, v)": u + ra.apply(v),
        "transform_vector(x, v)": ra.apply(v),
        "transform_vector(h, v)": ra.apply(v),
        "x * y": composed,
        "transform_multiply(x, y)": composed,
        "transform_to_matrix(x)": h,
        "transform_to_matrix(transform_inverse(x))": np.linalg.inv(h),
        "transform_to_matrix(transform_from_matrix(h))": h,
        "transform_compose(u, a, v)": homogeneous(m * v[:, None, :], u),
        "spatial_top(s)": s[:, :3],
        "spatial_bottom(s)": s[:, 3:],
        "spatial_dot(s, f)": np.sum(s * f, axis=1),
        "spatial_cross(s, f)": times(motion_cross(s), f),
        "spatial_cross_dual(s, f)": times(-motion_cross(s).swapaxes(1, 2), f),
        "spatial_adjoint(m, n)": np.block([[m, 0 * m], [n, m]]),
    }


def check(scalar, device):
    vec3, vec6 = td.types.vector(3, scalar), td.types.vector(6, scalar)
    mat33, mat44 = td.types.matrix((3, 3), scalar), td.types.matrix((4, 4), scalar)
    quat, transform = td.types.quaternion(scalar), td.types.transformation(scalar)
    variables = {
        "a": quat, "b": quat, "u": vec3, "v": vec3, "t": scalar, "m": mat33, "n": mat33,
        "axis": vec3, "h": mat44, "x": transform, "y": transform, "s": vec6, "f": vec6,
    }  # fmt: skip
    expected = models(**samples())
    for case, found in Batch(expected, variables, scalar).results(samples(), device).items():
        np.testing.assert_allclose(found, expected[case], 0, TOLERANCES[scalar], err_msg=case)


@pytest.mark.parametrize("scalar", TOLERANCES, ids=str)
def test_in_python(scalar):
    check(scalar, "host")


def test_in_kernels(device):
    check(td.float32, device)


def test_quaternions_that_are_not_unit_give_warps_values():
    q, r, v = td.quat(0.1, 0.5, -0.3, -0.7), td.quat(0.4, -0.2, 0.6, 0.3), td.vec3(1, 2, 3)
    axis, angle = td.quat_to_axis_angle(q)
    for found, expected in [
        (td.quat_rotate(q, v), [-2.92, 1, 0.24]),
        (td.quat_to_matrix(q) * v, [-2.92, 1, 0.24]),
        ([*axis, angle], [-0.16903, -0.84515, 0.50709, 1.40335]),
        (td.quat_slerp(q, r, 0.3), [-0.08015, 0.45485, -0.45959, -0.64457]),
        (
            td.quat_from_matrix(td.mat33(2, 0, 0.3, 0, 1, 0, 0, 0.1, 3)),
            [0.01427, 0.04281, 0, 0.99898],
        ),
        (td.quat_slerp(q, td.quat(), 0.3), q),
    ]:
        np.testing.assert_allclose(found, expected, atol=1e-5)


def test_defaults_are_float32_and_python_may_pass_sequences():
    assert type(td.quat_identity()) is type(td.quat_rpy(0, 0, 1)) is td.quat
    assert type(td.transform_identity()) is td.transform
    quarter = td.quat_from_axis_angle((0, 0, 1), td.half_pi)
    np.testing.assert_allclose(td.quat_rotate(quarter, np.array([1, 0, 0])), [0, 1, 0], atol=1e-6)
