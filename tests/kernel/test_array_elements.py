"""Arrays of vectors, matrices, quaternions and transforms, and their gradients, against NumPy."""

import copy
import pickle
from typing import Any

import numpy as np
import pytest
from numpy.testing import assert_array_equal

import treadle as td
from treadle import cv
from treadle._values import ArrayType, as_type, matrix_type, vector_type
from treadle.cuda import gpuarray

VALUES = np.arange(24, dtype=np.float32).reshape(2, 4, 3)
COMPOSITES = [
    (td.vec3, (3,), "f4"), (td.vec2ub, (2,), "u1"), (td.vec3h, (3,), "f2"), (td.quatd, (4,), "f8"),
    (td.mat33, (3, 3), "f4"), (td.transform, (7,), "f4"), (matrix_type((2, 5), int), (2, 5), "i4"),
]  # fmt: skip


@pytest.mark.parametrize(("dtype", "inner", "scalar"), COMPOSITES)
def test_composites_round_trip_and_fill(device, dtype, inner, scalar):
    values = np.random.default_rng(0).integers(0, 99, (3, 4, *inner)).astype(scalar)
    a = td.array(values, dtype, device=device)
    assert (a.dtype, a.shape, a.ndim, a.size, len(a)) == (dtype, (3, 4), 2, 12, 3)
    assert (a.strides, a.capacity) == (values.strides[:2], values.nbytes)
    assert_array_equal(a.numpy(), values, strict=True)
    assert type(a.list()[5]) is dtype
    assert_array_equal(td.array(a.list(), dtype, (3, 4), device=device).numpy(), values)
    a[:, ::2].fill_(dtype(values[1, 1]))
    a[0, 1:].fill_(7)
    values[:, ::2], values[0, 1:] = values[1, 1], 7
    assert_array_equal(a.numpy(), values)
    assert_array_equal(td.ones_like(a).numpy(), np.ones_like(values), strict=True)


@pytest.mark.parametrize(
    ("given", "dtype", "shape"),
    [
        ((6,), td.vec3, (2,)), ((3,), td.vec3, (1,)), ((2, 6), td.vec3, (2, 2)),
        ((0,), td.vec3, (0,)),
        ((2, 9), td.mat33, (2,)), ((3, 3), td.mat33, (1,)), ((5, 1), vector_type(1, float), (5,)),
    ],
)  # fmt: skip
@pytest.mark.parametrize("copied", [True, False])
def test_an_element_takes_the_last_axes(given, dtype, shape, copied):
    values = np.arange(np.prod(given), dtype=np.float32).reshape(given)
    a = td.array(values, dtype, device="cpu", copy=copied)
    assert (a.shape, a.dtype) == (shape, dtype)
    assert_array_equal(a.numpy().ravel(), values.ravel())
    assert np.shares_memory(a.numpy(), values) == (values.size > 0 and not copied)


def test_dtypes_are_inferred(device):
    with td.ScopedDevice(device):
        assert td.from_numpy(VALUES[0]).dtype is td.vec3
        assert td.from_numpy(VALUES).dtype is matrix_type((4, 3), float)
        assert td.from_numpy(VALUES[None]).dtype is td.float32
        assert td.from_numpy(VALUES[0], shape=12).dtype is td.float32
        assert td.from_numpy(VALUES[0], float).shape == (4, 3)
        assert td.array(td.zeros(2, td.quat)).dtype is td.quat
        fills = [True, 1, 0.5, td.int8(1), [1, 2], [[1.0, 2], [3, 4]], td.quat(1, 2, 3, 4)]
        dtypes = [td.bool, td.int32, td.float32, td.int8, td.vec2i, td.mat22, td.quat]
        for value, dtype in zip(fills, dtypes, strict=True):
            a = td.full(2, value)
            assert a.dtype is dtype
            assert_array_equal(a.numpy(), [np.array(value)] * 2)
    assert td.dtype_from_numpy(np.uint16) is td.uint16
    assert td.dtype_to_numpy(td.float16) is np.float16


def test_transforms_from_pairs_and_a_subclass_as_dtype():
    class Pose(td.transform): ...

    a = td.array([((1, 2, 3), td.quat(4, 5, 6, 7))], Pose, device="cpu")
    assert (a.dtype, a.numpy().tolist()) == (td.transform, [[1, 2, 3, 4, 5, 6, 7]])


def test_annotations():
    forms = {
        (td.float32, 1): [td.array(dtype=float), td.array[float], td.array1d(dtype=td.float32)],
        (td.vec3, 2): [td.array(dtype=td.vec3, ndim=2), td.array2d[td.vec3]],
        (td.int32, 3): [td.array3d(dtype=int), td.array3d[int]],
        (Any, 4): [td.array4d(dtype=Any), td.array4d[Any], td.array(ndim=4)],
        (vector_type(3, Any), 1): [td.array(dtype=vector_type(3, Any))],
    }
    for meaning, annotations in forms.items():
        assert {as_type(annotation) for annotation in annotations} == {ArrayType(*meaning)}
    assert td.array(dtype=td.vec3).device == "cpu"


@pytest.mark.parametrize(
    ("make", "expected"),
    [
        (lambda a: a[1], lambda x: x[1]),
        (lambda a: a[..., 1], lambda x: x[:, 1]),
        (lambda a: a[::-1, 1::2], lambda x: x[::-1, 1::2]),
        (lambda a: a.transpose(), lambda x: x.transpose(1, 0, 2)),
        (lambda a: a.transpose((-1, 0)), lambda x: x.transpose(1, 0, 2)),
        (lambda a: a.reshape((-1, 2)), lambda x: x.reshape(4, 2, 3)),
        (lambda a: a.flatten(), lambda x: x.reshape(8, 3)),
        (lambda a: a.view(float)[:, :, 1], lambda x: x[..., 1]),
        (lambda a: a.view(float)[1].view(td.vec3), lambda x: x[1]),
        (
            lambda a: a.view(float).reshape((6, 4)).view(td.quat).view(td.mat22),
            lambda x: x.reshape(6, 2, 2),
        ),
    ],
)
def test_a_view_has_the_same_view_of_the_gradient(device, make, expected):
    grad = td.array(-VALUES, td.vec3, device=device)
    a = td.array(VALUES, td.vec3, device=device, grad=grad, retain_grad=True)
    view = make(a)
    assert_array_equal(view.numpy(), expected(VALUES), strict=True)
    assert (view.grad.dtype, view.retain_grad) == (view.dtype, True)
    view.grad.zero_()
    after = -VALUES
    expected(after)[...] = 0
    assert_array_equal(view.grad.numpy(), expected(after), strict=True)
    assert_array_equal(grad.numpy(), after)


def test_gradients_are_made_inherited_and_dropped(device):
    a = td.ones((2, 4), td.vec3, device, requires_grad=True)
    assert_array_equal(a.grad.numpy(), 0 * VALUES, strict=True)
    a.grad.fill_(3)
    for twin in (td.clone(a), td.zeros_like(a), td.full_like(a, 2), a.transpose().contiguous()):
        assert (twin.grad.shape, twin.grad.dtype) == (twin.shape, td.vec3)
        assert not twin.grad.numpy().any()
    assert a.to("cpu").requires_grad
    assert td.clone(a, requires_grad=False).grad is a.view(td.vec3i).grad is None
    grad = a.grad
    a.requires_grad = True
    assert a.grad is grad
    a.requires_grad = False
    assert a.grad is None


def test_copies_count_elements(device):
    dest = td.zeros(4, td.vec3, device)
    td.copy(dest, td.array(VALUES, td.vec3, device="cpu"), dest_offset=1, src_offset=3, count=2)
    assert_array_equal(dest.numpy(), [[0] * 3, VALUES[0, 3], VALUES[1, 0], [0] * 3])
    td.copy(dest, cv.as_tensor(VALUES[1]))
    assert_array_equal(dest.numpy(), VALUES[1])
    dest.assign(VALUES[0].T.astype(int).T)
    assert_array_equal(dest.numpy(), VALUES[0])


def test_memory_at_an_address():
    a = td.array(ptr=VALUES.ctypes.data, dtype=td.vec2, shape=8, strides=12, device="cpu")
    assert_array_equal(a.numpy(), VALUES.reshape(8, 3)[:, :2])


@pytest.mark.parametrize(
    ("action", "error", "text"),
    [
        (lambda a: td.array([1, 2, 3, 4], td.vec3), ValueError, "divide into vec3f"),
        (lambda a: td.zeros(2, vector_type(3, Any)), TypeError, "concrete"),
        (lambda a: a.assign(VALUES[0]), ValueError, "does not fill"),
        (lambda a: a.fill_([1, 2]), ValueError, "one vec3f"),
        (lambda a: a.fill_(None), ValueError, "one vec3f"),
        (lambda a: a.reshape(24), ValueError, "8 elements"),
        (lambda a: a[0, 0], RuntimeError, "leave an axis"),
        (lambda a: a[0, :, 0], IndexError, "too many"),
        (lambda a: a.__setitem__(0, 1), TypeError, "item assignment"),
        (lambda a: a.view(td.vec2), ValueError, "12 bytes"),
        (lambda a: a.view(float).view(td.vec2), ValueError, "last axes"),
        (lambda a: a.view(float)[..., ::2].view(td.vec2), ValueError, "adjacent"),
        (lambda a: td.copy(a, td.zeros(8)), ValueError, "dest holds vec3f"),
        (lambda a: setattr(a, "grad", a.view(float)), ValueError, "must match"),
        (lambda a: setattr(a, "grad", td.clone(a[0])), ValueError, "must match"),
        (lambda a: setattr(a, "grad", a), ValueError, "itself"),
        (lambda a: setattr(a, "grad", VALUES), TypeError, "treadle.array"),
        (lambda a: setattr(a, "retain_grad", True), ValueError, "requires_grad"),
    ],
)
def test_mistakes_are_named(action, error, text):
    with td.ScopedDevice("cpu"), pytest.raises(error, match=text):
        action(td.array(VALUES, td.vec3))


@pytest.mark.parametrize("duplicate", [copy.deepcopy, lambda a: pickle.loads(pickle.dumps(a))])
@pytest.mark.parametrize("dtype", [td.vec3, matrix_type((4, 3), float), td.float32])
def test_pickling_keeps_the_dtype_and_the_gradient(device, duplicate, dtype):
    a = td.array(VALUES, dtype, device=device, requires_grad=True)
    a.grad.assign(-VALUES)
    twin = duplicate(a)
    assert (twin.dtype, twin.shape, twin.device) == (dtype, a.shape, device)
    assert_array_equal([twin.numpy(), twin.grad.numpy()], [VALUES, -VALUES])


def test_printing():
    a = td.array(VALUES, td.vec3, device="cpu")
    assert (str(a), repr(a)) == (str(VALUES), "<array shape=(2, 4), dtype=vec3f, on cpu>")


def test_the_rest_of_treadle_sees_the_scalars(device):
    a = td.array(VALUES, td.vec3, device=device)
    assert_array_equal(cv.flip(a, 1).numpy(), VALUES[:, ::-1])
    assert_array_equal(gpuarray.sum(a).get(), VALUES.sum())
    assert_array_equal(np.asarray(a), VALUES)
