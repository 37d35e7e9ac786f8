"""The scalar, vector and matrix builtins against NumPy, in ordinary Python and in kernels."""

import math
import re
from typing import Any

import numpy as np
import pytest

import treadle as td

erf, erfc = np.vectorize(math.erf), np.vectorize(math.erfc)
TOLERANCE = {np.float32: 2e-5, np.float64: 1e-13}


@td.func
def of_numbers(x: Any, y: Any):
    size = td.abs(x) + 0.25
    return td.vector(
        td.abs(x), td.min(x, y), td.max(x, y), td.clamp(x, -1.0, 0.5), td.sign(x), td.step(x),
        td.nonzero(x), td.sqrt(size), td.cbrt(x), td.pow(size, y), td.exp(x), td.log(size),
        td.log2(size), td.log10(size), td.sin(x), td.cos(x), td.tan(x), td.asin(x), td.acos(x),
        td.atan(x), td.atan2(y, x), td.sinh(x), td.cosh(x), td.tanh(x), td.degrees(x),
        td.radians(x), td.floor(x), td.ceil(x), td.trunc(x), td.round(x), td.rint(x), td.frac(x),
        td.mod(x, y), td.lerp(x, y, 0.25), td.smoothstep(-1.0, 2.0, x), td.erf(x), td.erfc(x),
        td.copysign(x, y), td.where(x < y, x, -y), td.select(x < y, x, -y), td.add(x, y),
        td.sub(x, y), td.mul(x, y), td.div(x, y), td.neg(x),
    )  # fmt: skip


def numpy_of_numbers(x, y):
    size, t = abs(x) + 0.25, np.clip((x + 1) / 3, 0, 1)
    return [
        abs(x), min(x, y), max(x, y), np.clip(x, -1, 0.5), -1 if x < 0 else 1, x < 0,
        x != 0, np.sqrt(size), np.cbrt(x), size**y, np.exp(x), np.log(size),
        np.log2(size), np.log10(size), np.sin(x), np.cos(x), np.tan(x),
        np.arcsin(np.clip(x, -1, 1)), np.arccos(np.clip(x, -1, 1)),
        np.arctan(x), np.arctan2(y, x), np.sinh(x), np.cosh(x), np.tanh(x), np.degrees(x),
        np.radians(x), np.floor(x), np.ceil(x), np.trunc(x), np.sign(x) * np.floor(abs(x) + 0.5),
        np.rint(x), np.modf(x)[0], np.fmod(x, y), x + (y - x) / 4, 3 * t**2 - 2 * t**3,
        math.erf(x), math.erfc(x), np.copysign(x, y), x if x < y else -y, -y if x < y else x, x + y,
        x - y, x * y, x / y, -x,
    ]  # fmt: skip


@td.func
def of_vectors(a: Any, b: Any):
    q = td.quaternion(a.x, a.y, a.z, b.x)
    cast = a.dtype
    return td.vector(
        td.dot(a, b), td.cross(a, b), td.length(a), td.length_sq(a), td.normalize(a),
        td.cw_mul(a, b), td.cw_div(a, b), td.skew(a)[0], td.skew(a) * b, td.outer(a, b)[1],
        cast(td.argmin(a)), cast(td.argmax(a)), td.min(a), td.max(a), td.min(a, b), td.max(a, b),
        td.abs(a), td.sign(a), td.lerp(a, b, 0.25), td.dot(q, q), td.length(q), td.length_sq(q),
        td.normalize(q).w, td.lerp(q, -q, 0.25).w,
    )  # fmt: skip


def numpy_of_vectors(a, b):
    q = np.append(a, b[0])
    return [
        a @ b, np.cross(a, b), np.linalg.norm(a), a @ a, a / (np.linalg.norm(a) or 1),
        a * b, a / b, [0, -a[2], a[1]], np.cross(a, b), a[1] * b,
        a.argmin(), a.argmax(), a.min(), a.max(), np.minimum(a, b), np.maximum(a, b),
        abs(a), np.where(a < 0, -1, 1), a + (b - a) / 4, q @ q, np.linalg.norm(q), q @ q,
        q[3] / np.linalg.norm(q), q[3] / 2,
    ]  # fmt: skip


@td.func
def of_matrices(a: Any, b: Any):
    # Every row of b is dense, so a product with one involves all of a matrix's components.
    v = b[0]
    return td.vector(
        td.determinant(a), td.inverse(a) * v, td.transpose(a) * v, td.trace(a), td.get_diag(a),
        td.diag(b[1]) * v, td.ddot(a, b), (a * b) * v, v @ a, td.mul(a, b)[1], td.cw_mul(a, b)[1],
        td.identity(len(v), dtype=a.dtype) * v, td.matrix_from_rows(a[0], a[1]) * v,
        td.matrix_from_cols(a[0], a[1], v)[1], td.matrix_from_cols(a[0], a[1], v, b[1])[0],
    )  # fmt: skip


def numpy_of_matrices(a, b):
    v, determinant = b[0], np.linalg.det(a)
    return [
        determinant, np.linalg.solve(a, v) if determinant else 0 * v, a.T @ v, a.trace(),
        a.diagonal(), b[1] * v, (a * b).sum(), a @ b @ v, v @ a, (a @ b)[1], (a * b)[1],
        v, a[:2] @ v, [a[0, 1], a[1, 1], v[1]], [a[0, 0], a[1, 0], v[0], b[1, 0]],
    ]  # fmt: skip


def operands(shape, dtype):
    """Pairs of values. Of the first ones, some are zero, hold ties or lie at halves."""
    a, b = np.random.default_rng(1).uniform(-3, 3, (2, 16, *shape))
    if not shape:
        a[:7] = -7.5, -2.5, -0.5, 0.5, 1.5, 2.5, 1
    elif len(shape) == 1:
        a[:2] = (1, 1, 2), (1, 2, 2)
    else:
        a += 7 * np.eye(shape[0])  # well conditioned
    a[-1] = 0
    return a.astype(dtype), b.astype(dtype)


def element_type(shape, dtype):
    if not shape:
        return td.dtype_from_numpy(dtype)
    return td.types.vector(*shape, dtype) if len(shape) == 1 else td.types.matrix(shape, dtype)


def assert_matches(got, reference, a, b):
    expected = [
        np.hstack(reference(x, y)) for x, y in zip(a.astype(float), b.astype(float), strict=True)
    ]
    tolerance = TOLERANCE[a.dtype.type]
    np.testing.assert_allclose(got, expected, rtol=tolerance, atol=tolerance)


FAMILIES = pytest.mark.parametrize(
    ("function", "reference", "shape"),
    [
        (of_numbers, numpy_of_numbers, ()),
        (of_vectors, numpy_of_vectors, (3,)),
        *((of_matrices, numpy_of_matrices, (n, n)) for n in (2, 3, 4)),
    ],
    ids=["numbers", "vectors", "mat22", "mat33", "mat44"],
)


@FAMILIES
@pytest.mark.parametrize("dtype", TOLERANCE)
def test_values_in_python(function, reference, shape, dtype):
    a, b = operands(shape, dtype)
    element = element_type(shape, dtype)
    got = np.array([function(element(x), element(y)) for x, y in zip(a, b, strict=True)])
    assert got.dtype == dtype
    assert_matches(got, reference, a, b)


def erfinv_inputs(dtype):
    tail = 1 - np.geomspace(np.finfo(dtype).epsneg, 0.5, 30)
    sizes = np.concatenate([tail, np.geomspace(1e-30, 0.5, 30), np.linspace(0, 0.9, 30)])
    return np.concatenate([sizes, -sizes, [1, -1, 1.5, np.nan]]).astype(dtype)


def assert_inverts_erf(x, y):
    np.testing.assert_array_equal(y[-4:], [np.inf, -np.inf, np.nan, np.nan])
    epsilon = np.finfo(x.dtype).eps
    x, y = x[:-4].astype(float), y[:-4].astype(float)
    np.testing.assert_allclose(erf(y), x, rtol=8 * epsilon)
    # A relative change d in y changes erfc(y) by about 2 y^2 d, and y^2 is below 35.
    np.testing.assert_allclose(erfc(abs(y)), 1 - abs(x), rtol=140 * epsilon)


@pytest.mark.parametrize("dtype", TOLERANCE)
def test_erfinv_in_python(dtype):
    x = erfinv_inputs(dtype)
    assert_inverts_erf(x, np.array([td.erfinv(each) for each in x], dtype))


@pytest.mark.filterwarnings("error")
def test_python_gives_c_s_results_outside_a_domain():
    got = [td.sqrt(-1), td.log(0), td.exp(1e3), td.pow(-1, 0.5), td.div(1, 0.0), td.mod(1.0, 0)]
    np.testing.assert_array_equal(got, [np.nan, -np.inf, np.inf, np.nan, np.inf, np.nan])
    assert (td.min(td.nan, 1.0), td.max(1.0, td.nan), td.round(0.49999999999999994)) == (1, 1, 0)
    assert td.normalize(td.quat()) == td.quat(0, 0, 0, 1)


def test_integers_stay_integers_in_python():
    got = [td.div(-7, 2), td.mod(-7, 2), td.sign(0), td.step(-1), td.clamp(9, 0, 5), td.abs(-2)]
    assert (got, set(map(type, got))) == ([-3, -1, 1, 1, 5, 2], {int})
    assert td.sign(np.uint8(200)) == 1
    assert td.cross(td.vec3i(1, 0, 0), td.vec3i(0, 1, 0)) == td.vec3i(0, 0, 1)
    with pytest.raises(TypeError, match="one type, got float32 and float64"):
        td.min(td.float32(1), td.float64(1))


@pytest.mark.parametrize("kind", [td.vec3, td.mat22, td.quat, td.transformd])
def test_one_component_makes_a_composite_not_finite(kind):
    for last in (1.0, td.inf, td.nan):
        value = kind([0] * (td.types.type_size(kind) - 1) + [last])
        got = td.isnan(value), td.isinf(value), td.isfinite(value)
        assert got == (math.isnan(last), math.isinf(last), math.isfinite(last))


def mapped(function, result_type, device, *arrays):
    """What a kernel gets from `function` for each element of the arrays."""
    inputs = [td.array(x, element_type(x.shape[1:], x.dtype), device=device) for x in arrays]
    results = td.empty(len(arrays[0]), result_type, device=device)

    @td.kernel
    def apply(a: td.array(dtype=Any), b: td.array(dtype=Any), results: td.array(dtype=Any)):
        i = td.tid()
        results[i] = function(a[i], b[i])

    td.launch(apply, len(results), inputs, [results], device=device)
    return results.numpy()


@FAMILIES
@pytest.mark.parametrize("dtype", TOLERANCE)
def test_values_in_kernels(function, reference, shape, dtype, device):
    a, b = operands(shape, dtype)
    result_type = td.types.vector(np.hstack(reference(a[0], b[0])).size, dtype)
    assert_matches(mapped(function, result_type, device, a, b), reference, a, b)


@pytest.mark.parametrize("dtype", TOLERANCE)
def test_erfinv_in_kernels(dtype, device):
    @td.func
    def of_first(x: Any, unused: Any):
        return td.erfinv(x)

    x = erfinv_inputs(dtype)
    assert_inverts_erf(x, mapped(of_first, dtype, device, x, x))


def test_integers_in_kernels(device):
    @td.func
    def of_integers(a: td.vec3i, b: td.vec3i):
        return td.vector(
            td.abs(a.x), td.sign(a.x), td.step(a.x), td.nonzero(a.x), td.clamp(a.x, -2, 3),
            td.mod(a.x, 3), td.min(a), td.dot(a, b), td.cross(a, b).y, td.trace(td.outer(a, b)),
            int(td.sign(td.uint8(a.x))),
        )  # fmt: skip

    a, b = np.random.default_rng(2).integers(-5, 6, (2, 64, 3), np.int32)
    x, dot = a[:, 0], (a * b).sum(1)
    expected = [
        abs(x), np.where(x < 0, -1, 1), x < 0, x != 0, x.clip(-2, 3),
        np.fmod(x, 3), a.min(1), dot, np.cross(a, b)[:, 1], dot, np.ones_like(x),
    ]  # fmt: skip
    got = mapped(of_integers, td.types.vector(len(expected), int), device, a, b)
    np.testing.assert_array_equal(got.T, expected)


def test_finiteness_in_kernels(device):
    @td.func
    def finiteness(x: float, y: float):
        m, q = td.mat22(0.0, x, y, 0.0), td.quat(0.0, 0.0, x, y)
        return td.vector(
            td.isnan(x), td.isinf(x), td.isfinite(x), td.isnan(m), td.isinf(q), td.isfinite(m)
        )

    x, y = np.array(np.meshgrid(*[[1, -np.inf, np.nan]] * 2), np.float32).reshape(2, -1)
    expected = [
        np.isnan(x), np.isinf(x), np.isfinite(x),
        np.isnan([x, y]).any(0), np.isinf([x, y]).any(0), np.isfinite([x, y]).all(0),
    ]  # fmt: skip
    got = mapped(finiteness, td.types.vector(6, bool), device, x, y)
    np.testing.assert_array_equal(got.T, expected)


def test_lower_bound_is_searchsorted_kept_inside_the_range(device):
    @td.kernel
    def search(keys: td.array[float], values: td.array[float], found: td.array[td.vec2i]):
        i = td.tid()
        found[i] = td.vec2i(td.lower_bound(keys, values[i]), td.lower_bound(keys, 2, 5, values[i]))

    keys, values = np.float32([0, 1, 1, 1, 2, 4, 7]), np.arange(-1, 9, 0.5, np.float32)
    found = td.empty(len(values), td.vec2i, device=device)
    inputs = [td.array(keys, device=device), td.array(values, device=device)]
    td.launch(search, len(values), inputs, [found], device=device)
    places = np.searchsorted(keys, values)
    np.testing.assert_array_equal(found.numpy().T, [places.clip(0, 6), places.clip(2, 4)])


def test_gradients_at_kinks(device):
    @td.kernel
    def kinks(x: td.array[float], loss: td.array[float]):
        loss[0] = (
            td.abs(x[0]) + td.min(x[1], x[2]) + td.max(x[3], x[4]) + td.length(td.vec3(x[5]))
            + td.normalize(td.vec2(x[6])).x + td.acos(x[7]) + td.sqrt(x[8])
            + td.clamp(x[9], x[10], 2.0) + td.inverse(td.mat22(x[11]))[0, 0] + td.erfinv(x[12])
        )  # fmt: skip

    points = [0, 1, 1, 1, 1, 0, 0, 1, 0, 1, 1, 1, 0]
    expected = [1, 0, 1, 0, 1, 0, 0, 0, np.inf, 1, 0, 0, math.sqrt(math.pi) / 2]
    x = td.array(points, float, device=device, requires_grad=True)
    loss = td.zeros(1, device=device, requires_grad=True)
    with td.Tape() as tape:
        td.launch(kinks, 1, [x], [loss], device=device)
    tape.backward(loss)
    np.testing.assert_allclose(x.grad.numpy(), expected, rtol=1e-6)


def test_expectations_print_only_failures(device, capfd):
    @td.kernel
    def expect(x: float):
        td.expect_eq(x, 1.0)
        td.expect_neq(td.vec2(x), td.vec2(2.0))
        td.expect_near(td.vec2(x), td.vec2(1.0, 1.25), 0.5)

    def failures(x):
        td.launch(expect, 1, [x], device=device)
        td.synchronize_device(device)
        return re.findall(r"expect_(\w+)\(\) failed", capfd.readouterr().out)

    assert [failures(x) for x in (1, 1.5, 2, td.nan)] == [
        [], ["eq"], ["eq", "neq", "near"], ["eq", "near"],
    ]  # fmt: skip
