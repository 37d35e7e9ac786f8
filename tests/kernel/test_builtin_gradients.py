"""The gradient of every builtin against finite differences in float64, and its value at kinks."""

import ast
import functools

import numpy as np
import pytest
from batches import Batch, shape_of

import treadle as td
from treadle import _library
from treadle._library.products import product
from treadle._values import type_of

VARIABLES = {
    "a": td.float64, "b": td.float64, "c": td.float64, "positive": td.float64,
    "u": td.vec3d, "v": td.vec3d, "w": td.vec3d, "v2": td.vec2d, "v4": td.vec4d,
    "m": td.mat33d, "n": td.mat33d, "m2": td.mat22d, "m4": td.mat44d,
    "q": td.quatd, "r": td.quatd, "x": td.transformd, "y": td.transformd,
    "s": td.spatial_vectord, "f": td.spatial_vectord,
    # These only take results.
    "angle": td.float64, "values": td.vec3d, "left": td.mat33d, "right": td.mat33d,
    "values2": td.vec2d, "left2": td.mat22d, "right2": td.mat22d,
}  # fmt: skip
SCOPE = {"state": td.rand_init(11)}

OF_ONE_NUMBER = """
    neg abs cbrt exp sin cos tan asin acos atan sinh cosh tanh erf erfc erfinv degrees radians frac
""".split()  # noqa: SIM905
STEPS = ["floor", "ceil", "trunc", "round", "rint", "sign", "step", "nonzero"]

# Each family is one kernel. A case covers the overload of the call or operator that it starts with.
# fmt: off
FAMILIES = {
    "scalars": [
        *(f"{name}(a)" for name in OF_ONE_NUMBER + STEPS),
        *(f"{name}(positive)" for name in ["sqrt", "log", "log2", "log10"]),
        *(f"{name}(a, b)" for name in ["add", "sub", "mul", "div", "mod", "min", "max"]),
        *(f"a {operator} b" for operator in ["+", "-", "*", "/", "%", "//"]),
        "-a", "+a", "positive ** b", "a ** 3.0", "2.0 ** a", "pow(positive, b)", "pow(a, 2.0)",
        "asin(a * 2.0)", "acos(a * 2.0)", "frac(a * 5.0)", "atan2(a, b)", "copysign(a, b)",
        "clamp(a, -positive, b * b)", "lerp(a, b, c)", "smoothstep(a - 1.0, b + 1.0, c * 2.0)",
        "where(c > 0.0, a, b)", "select(c > 0.0, a, b)", "a if c > 0.0 else b",
        "drawn = rand_init(3); angle = randf(drawn, a, b); angle",
    ],
    "vectors": [
        "u + v", "u - v", "-u", "u * a", "a * u", "u / a", "a / u", "u % v", "add(u, v)",
        "sub(u, v)", "mul(u, a)", "div(u, a)", "mod(u, v)", "neg(u)", "abs(u)", "sign(u)",
        "min(u, v)", "max(u, v)", "min(u)", "max(u)", "clamp(u, v, w)", "lerp(u, v, a)",
        "where(a > 0.0, u, v)", "cw_mul(u, v)", "cw_div(u, v)", "dot(u, v)", "length(u)",
        "length_sq(u)", "normalize(u)", "cross(u, v)", "skew(u)", "outer(u, v2)",
        "spatial_top(s)", "spatial_bottom(s)", "spatial_dot(s, f)", "spatial_cross(s, f)",
        "spatial_cross_dual(s, f)", "extract(u, 1)", "extract(m, 2, 0)",
    ],
    "matrices": [
        "m * n", "m * u", "u * m", "m2 @ m2", "m @ u", "u @ m", "mul(m2, m2)", "m + n", "m - n",
        "-m2", "m2 * a", "m2 / a", "cw_mul(m, n)", "cw_div(m, n)", "ddot(m, n)", "transpose(m)",
        "trace(m)", "diag(u)", "get_diag(m)", "spatial_adjoint(m, n)",
        *(f"{name}({m})" for name in ["determinant", "inverse"] for m in ["m2", "m", "m4"]),
        *(
            f"matrix_from_{part}({vectors})"
            for part in ["rows", "cols"]
            for vectors in ["u, v", "u, v, w", "u, v, w, -u"]
        ),
    ],
    "rotations": [
        "q * r", "q + r", "q - r", "q * a", "q / a", "dot(q, r)", "length(q)", "length_sq(q)",
        "normalize(q)", "lerp(q, r, a)", "quat_from_axis_angle(u, a)", "quat_to_axis_angle(q)",
        "quat_to_axis_angle(q, values, angle); values, angle", "quat_rpy(a, b, c)",
        "quat_inverse(q)", "quat_rotate(q, u)", "quat_rotate_inv(q, u)", "quat_to_matrix(q)",
        "quat_from_matrix(m)", "quat_from_matrix(m4)", "quat_slerp(q, r, a)",
    ],
    "transforms": [
        "x * y", "x + y", "x * a", "transform_multiply(x, y)", "transform_inverse(x)",
        "transform_get_translation(x)", "transform_get_rotation(x)", "transform_point(x, u)",
        "transform_point(m4, u)", "transform_vector(x, u)", "transform_vector(m4, u)",
        "transform_to_matrix(x)", "transform_from_matrix(m4)", "transform_compose(u, q, v)",
    ],
    "factorisations": [
        "svd3(m)", "svd3(m, left, values, right); left, values, right",
        "svd2(m2)", "svd2(m2, left2, values2, right2); left2, values2, right2",
        "qr3(m)", "qr3(m, left, right); left, right",
        "eig3(m)", "eig3(m, left, values); left, values",
    ],
    "noise": [
        *(f"noise(state, {point} * 4.0)" for point in ["a", "v2", "u", "v4"]),
        "pnoise(state, a * 4.0, 2)", "pnoise(state, v2 * 4.0, 2, 3)", "pnoise(state, u, 2, 3, 1)",
        "pnoise(state, v4, 2, 3, 1, 2)", "curlnoise(state, v2, 3, a + 2.0, b)",
        "curlnoise(state, u, 2, a + 2.0, b)", "curlnoise(state, v4)",
    ],
}

# They give nothing, constants, integers, booleans, or draws that depend on no float.
NO_GRADIENT = {
    "expect_eq", "expect_near", "expect_neq",
    "argmax", "argmin", "identity", "isfinite", "isinf", "isnan", "lower_bound", "poisson",
    "quat_identity", "rand_init", "randf(state: uint32)", "randi", "randn", "randu", "sample_cdf",
    "sample_triangle", "sample_unit_cube", "sample_unit_disk", "sample_unit_hemisphere",
    "sample_unit_hemisphere_surface", "sample_unit_ring", "sample_unit_sphere",
    "sample_unit_sphere_surface", "sample_unit_square", "transform_identity",
    "bit_and", "bit_or", "bit_xor", "floordiv", "invert", "lshift", "rshift",
    "hash_grid_point_id", "hash_grid_query", "hash_grid_query_next",
    # tests/geometry checks the gradients of those that have one.
    "bvh_query_aabb", "bvh_query_next", "bvh_query_ray", "intersect_tri_tri",
    "mesh_eval_face_normal", "mesh_eval_position", "mesh_eval_velocity", "mesh_get",
    "mesh_get_index", "mesh_get_point", "mesh_get_velocity", "mesh_query_aabb",
    "mesh_query_aabb_next", "mesh_query_point", "mesh_query_point_no_sign",
    "mesh_query_point_sign_normal", "mesh_query_point_sign_winding_number", "mesh_query_ray",
}
# fmt: on


@pytest.fixture(autouse=True)
def unchecked_indices(monkeypatch):
    """Checks of a batch's hundreds of constant indices would add a third to the compiler's time."""
    monkeypatch.setattr(td.config, "check_bounds", False)


def batch_of(cases):
    trees = [ast.parse(case) for case in cases]
    used = {node.id for tree in trees for node in ast.walk(tree) if isinstance(node, ast.Name)}
    variables = {name: kind for name, kind in VARIABLES.items() if name in used}
    return Batch(cases, variables, td.float64, SCOPE)


def random_values(count):
    """Components from 0.1 to 0.9 in size, with matrices far from singular."""
    rng, values = np.random.default_rng(9), {}
    for name, kind in VARIABLES.items():
        shape = (count * 20, *shape_of(kind))
        drawn = rng.uniform(0.1, 0.9, shape) * (
            1 if name == "positive" else rng.choice([-1, 1], shape)
        )
        values[name] = (drawn[np.linalg.cond(drawn) < 10] if drawn.ndim == 3 else drawn)[:count]
    return values


def assert_gradients_match_differences(batch, values, device):
    rows = batch.pack(values)
    found, expected = batch.jacobians(rows, device), batch.differences(rows, device)
    is_right = np.isclose(found, expected, rtol=1e-7, atol=1e-8).all(axis=(0, 2))
    assert {case for case, right in zip(batch.labels, is_right, strict=True) if not right} == set()
    return expected


@pytest.mark.parametrize("family", FAMILIES)
def test_gradients_match_finite_differences(family, device):
    batch = batch_of(FAMILIES[family])
    expected = assert_gradients_match_differences(batch, random_values(24), device)
    moving = set(np.array(batch.labels)[np.abs(expected).max(axis=(0, 2)) > 1e-3])
    level = {f"{name}(a)" for name in STEPS} | {"sign(u)", "a // b"}
    assert moving == set(batch.cases) - level


def overload_of(case):
    """The overload that a case tests, or None for an operator that is the compiler's own."""
    names = batch_of([case]).names(dict.fromkeys(VARIABLES, 1)) | {"drawn": SCOPE["state"]}
    node = ast.parse(case).body[-2 if "; " in case else 0].value
    if isinstance(node, ast.Call):
        function, operands = names[node.func.id], node.args
    elif isinstance(node, ast.BinOp) and isinstance(node.op, ast.Mult | ast.MatMult):
        function, operands = product, [node.left, node.right]
    else:
        return None
    arguments = [eval(ast.unparse(operand), names) for operand in operands]
    if function is product and not all(map(np.ndim, arguments)):
        return None
    return function._resolve(arguments, {}, type_of)[0]


def test_every_overload_is_checked_or_known_to_have_no_gradient():
    checked = {overload_of(case) for cases in FAMILIES.values() for case in cases}
    unchecked = {
        name if name in NO_GRADIENT else name + overload.describe()
        for name, function in [*((n, getattr(td, n)) for n in _library.__all__), ("*", product)]
        for overload in function._overloads
        if overload not in checked
    }
    assert unchecked == NO_GRADIENT


@td.func
def polar_rotation(a: td.mat33d):
    u, _sigma, v = td.svd3(a)
    return u * td.transpose(v)


@td.func
def stretch_energy(a: td.mat33d):
    _u, sigma, _v = td.svd3(a)
    return td.dot(sigma, sigma) + sigma.x * sigma.y * sigma.z


@td.func
def cubed_trace(a: td.mat33d):
    _q, d = td.eig3(a)
    return td.dot(d, td.cw_mul(d, d))


@td.func
def triangle(a: td.mat33d):
    q, r = td.qr3(a)
    return q + r * 2.0


def test_smooth_functions_keep_their_gradients_at_special_points(device):
    cases = [
        "quat_slerp(q, r, a)", "quat_from_axis_angle(u, a)", "quat_rotate(q, u)", "normalize(q)",
        "quat_from_matrix(m)", "length_sq(u)", "cross(u, u + u)", "pow(u.x, 2.0)", "u.x ** 1.0",
        "erfinv(u.x)", "polar_rotation(m)", "stretch_energy(m)", "stretch_energy(n)",
        "cubed_trace(m)", "triangle(n)", "noise(state, u)",
    ]  # fmt: skip
    functions = [polar_rotation, stretch_energy, cubed_trace, triangle]
    variables = {name: VARIABLES[name] for name in "aqrumn"}
    batch = Batch(cases, variables, td.float64, SCOPE | {each.name: each for each in functions})
    identity, turn = np.eye(4)[3], np.array([0.1, 0.5, -0.5, 0.7])
    rotation = np.array(td.quat_to_matrix(td.quatd(turn)))
    values = {
        "a": [0.3, 0, 0.3, 1, 0.6],
        "q": [identity, identity, turn, turn, turn],
        "r": [identity, turn, turn, -turn, turn + 1e-7],
        "u": np.zeros((5, 3)),
        # Singular values that are equal, or all but equal.
        "m": [
            np.eye(3),
            rotation,
            rotation * [2, 1, 2],
            rotation * [1, 1 + 1e-13, 3],
            np.eye(3) * 9,
        ],
        # Zeros where the rotations of qr3 look first, and a rank of two.
        "n": [np.eye(3), np.eye(3)[::-1], -np.eye(3), np.diag([1, 2, 0]), rotation * [1, 1, 0]],
    }
    assert_gradients_match_differences(batch, values, device)


# At a = b = 0, c = 1, u = v = 0: the gradient by each variable that has one.
KINKS = {
    "abs(a)": {"a": 1},
    "min(a, b)": {"b": 1},
    "max(a, b)": {"b": 1},
    "min(u, v)[1]": {"v": [0, 1, 0]},
    "max(u, v)[2]": {"v": [0, 0, 1]},
    "clamp(a, b, c)": {"a": 1},
    "length(u)": {},
    "length(quatd(u, a))": {},
    "normalize(u)[0]": {},
    "normalize(quatd(u, a))[3]": {},
    "quat_to_axis_angle(quatd(u, c))[1]": {},
    "acos(c)": {},
    "acos(-c)": {},
    "asin(c)": {},
    "atan2(a, b)": {},
    "sqrt(a)": {"a": np.inf},
    "sign(a) + step(a) + floor(a) + nonzero(a)": {},
    "inverse(mat22d(c))[0, 0]": {},
    "where(c > 5.0, sqrt(c - 5.0), c)": {"c": 1},
}


@functools.cache
def gradients_at_kinks(device):
    batch = batch_of(KINKS)
    point = {"a": [0], "b": [0], "c": [1], "u": [[0] * 3], "v": [[0] * 3]}
    return batch, dict(zip(KINKS, batch.jacobians(batch.pack(point), device)[0], strict=True))


@pytest.mark.parametrize("case", KINKS)
def test_gradient_at_a_kink(case, device):
    batch, gradients = gradients_at_kinks(device)
    expected = {
        name: [KINKS[case].get(name, np.zeros(shape_of(kind)))]
        for name, kind in batch.variables.items()
    }
    assert gradients[case].tolist() == batch.pack(expected)[0].tolist()
