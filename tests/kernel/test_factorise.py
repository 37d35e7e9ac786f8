"""svd3, svd2, qr3 and eig3 against NumPy, on easy and on hard matrices."""

import functools
import itertools

import numpy as np
import pytest
from batches import Batch
from scipy.spatial.transform import Rotation

import treadle as td

CASES = ["svd3(a)", "svd2(b)", "qr3(a)", "eig3(s)"]
ROUNDINGS = 12  # the error allowed, in units of the type's epsilon


def matrices(scalar, repeats):
    """Random ones; repeated, nearly repeated, zero and spread singular values; extreme scales."""
    rng, info = np.random.default_rng(6), np.finfo(scalar)
    eps = float(info.eps)
    spectra = [
        (1, 1, 1), (1, 1, -1), (2, 1, 1), (2, 2, 1), (2, -2, 1), (1, 1 + 3 * eps, 1 - 2 * eps),
        (1, 1 + eps**0.5, 1), (2, 1, 0), (1, 1, 0), (1, 0, 0), (1, eps**0.5, eps), (1, eps, eps**3),
    ]  # fmt: skip
    found = [np.zeros((3, 3)), np.ones((3, 3)), *np.eye(9).reshape(9, 3, 3)]
    found += [np.eye(3)[list(order)] for order in itertools.permutations(range(3))]
    found += [np.diag(spectrum) for spectrum in spectra]
    for _ in range(repeats):
        u, v = Rotation.from_quat(rng.normal(size=(2, 4))).as_matrix()
        m = rng.uniform(-1, 1, (3, 3))
        found += [u * spectrum @ other.T for spectrum in spectra for other in (u, v)]
        found += [m, m * [1, 0, 1], (m * [1, 0, 1]).T, rng.integers(-1, 2, (3, 3))]
        found += [m * float(info.max) / 8, m * float(info.tiny) / eps]
        found += [m * [eps, 1, eps**2], (m * [eps, 1, eps**2]).T]
    return np.array(found).astype(scalar).astype(np.float64)


@functools.cache
def batch(scalar):
    mat22, mat33 = td.types.matrix((2, 2), scalar), td.types.matrix((3, 3), scalar)
    return Batch(CASES, {"a": mat33, "b": mat22, "s": mat33}, scalar)


def factorise(a, scalar, device):
    inputs = {"a": a, "b": a[:, :2, :2], "s": np.triu(a) + np.triu(a, 1).swapaxes(1, 2)}
    return inputs, batch(scalar).results(inputs, device)


def check(scalar, device, repeats):
    inputs, results = factorise(matrices(scalar, repeats), scalar, device)
    info = np.finfo(scalar)

    def assert_close(found, expected, size=1.0):
        errors = np.abs(found - expected).reshape(len(found), -1).max(axis=1)
        assert np.max(errors / np.maximum(size, float(info.tiny))) <= ROUNDINGS * float(info.eps)

    def assert_orthogonal(q):
        assert_close(q @ q.swapaxes(1, 2), np.eye(q.shape[1]))

    def assert_rotation(q):
        assert_orthogonal(q)
        assert np.all(np.linalg.det(q) > 0)

    singular = {name: np.linalg.svd(m, compute_uv=False) for name, m in inputs.items()}
    for case, name in [("svd3(a)", "a"), ("svd2(b)", "b")]:
        u, sigma, v = results[case]
        (assert_rotation if name == "a" else assert_orthogonal)(u)
        assert_rotation(v)
        assert_close(u * sigma[:, None] @ v.swapaxes(1, 2), inputs[name], singular[name][:, 0])
        assert_close(np.abs(sigma), singular[name], singular[name][:, 0])
        assert np.all(sigma[:, :2] >= 0)
        assert np.all(np.diff(np.abs(sigma)) <= 0)

    q, r = results["qr3(a)"]
    assert_rotation(q)
    assert_close(q @ r, inputs["a"], singular["a"][:, 0])
    assert not np.tril(r, -1).any()
    assert np.all(r[:, [0, 1], [0, 1]] >= 0)

    q, d = results["eig3(s)"]
    assert_rotation(q)
    assert_close(q * d[:, None] @ q.swapaxes(1, 2), inputs["s"], singular["s"][:, 0])
    assert_close(np.sort(d), np.linalg.eigvalsh(inputs["s"]), singular["s"][:, 0])


@pytest.mark.parametrize("scalar", [td.float16, td.float32], ids=str)
def test_in_python(scalar):
    check(scalar, "host", repeats=1)


@pytest.mark.parametrize("scalar", [td.float32, td.float64], ids=str)
def test_in_kernels(scalar, device):
    check(scalar, device, repeats=200)


def test_small_singular_values_of_scaled_columns_keep_their_digits(device):
    rotations = Rotation.from_quat(np.random.default_rng(7).normal(size=(50, 4))).as_matrix()
    _, results = factorise(rotations * [1e-6, 1, 1e-12], td.float32, device)
    np.testing.assert_allclose(results["svd3(a)"][1] / [1, 1e-6, 1e-12], 1, rtol=1e-6)


def test_diagonal_matrices_are_left_alone(device):
    _, results = factorise(
        np.array([np.diag([3.0, 2, 1]), np.diag([2.0, 3, 1])]), td.float32, device
    )
    u, sigma, v = results["svd3(a)"]
    assert u[0].tolist() == v[0].tolist() == np.eye(3).tolist()
    np.testing.assert_allclose(sigma, [[3, 2, 1]] * 2, rtol=2e-7)
    q, d = results["eig3(s)"]
    assert (q == np.eye(3)).all()
    assert d.tolist() == [[3, 2, 1], [2, 3, 1]]


def test_nan_is_passed_on(device):
    a = np.ones((1, 3, 3))
    a[0, 0, 1] = np.nan
    for case, parts in factorise(a, td.float32, device)[1].items():
        assert any(np.isnan(part).any() for part in parts), case


@pytest.mark.parametrize(
    ("function", "kinds"),
    [
        (td.svd3, [td.mat33, td.vec3, td.mat33]),
        (td.svd2, [td.mat22, td.vec2, td.mat22]),
        (td.qr3, [td.mat33, td.mat33]),
        (td.eig3, [td.mat33, td.vec3]),
    ],
    ids=["svd3", "svd2", "qr3", "eig3"],
)
def test_trailing_arguments_are_filled_in_python(function, kinds):
    a = kinds[0](np.random.default_rng(8).normal(size=kinds[0]().shape))
    results = tuple(kind() for kind in kinds)
    function(a, *results)
    assert results == function(a)
