"""treadle.array, against NumPy."""

import copy
import pickle

import numpy as np
import pytest
from numpy.testing import assert_array_equal

import treadle as td
from treadle import cv

DTYPES = ["u1", "i1", "u2", "i2", "u4", "i4", "u8", "i8", "f2", "f4", "f8", "c8", "c16", "?"]
VALUES = np.arange(24, dtype=np.float32).reshape(2, 3, 4)


@pytest.mark.parametrize("dtype", DTYPES)
def test_every_dtype_round_trips_and_fills(device, dtype):
    a = td.array(VALUES.astype(dtype), device=device)
    assert (a.dtype, a.shape, a.ndim, a.size, len(a)) == (np.dtype(dtype), (2, 3, 4), 3, 24, 2)
    assert_array_equal(a.numpy(), VALUES.astype(dtype), strict=True)
    a.fill_(1)
    assert_array_equal(a.numpy(), np.ones(a.shape, dtype), strict=True)


def test_python_types_have_32_bits_but_data_keeps_numpys(device):
    with td.ScopedDevice(device):
        assert td.zeros(2).dtype == td.full(2, 1.5).dtype == np.float32
        assert td.ones(2, dtype=int).dtype == td.full(2, 1).dtype == np.int32
        assert td.array([1, 2]).dtype == np.int64
        assert td.array([1, 2], dtype=float).list() == [1.0, 2.0]


def test_like_forms_follow_their_model(device):
    model = td.array(VALUES, device=device).transpose()
    results = [td.zeros_like(model), td.ones_like(model), td.full_like(model, 2)]
    for value, result in enumerate(results):
        assert result.device == device
        assert_array_equal(result.numpy(), np.full((4, 3, 2), value, np.float32), strict=True)
    assert_array_equal(td.clone(model, "cpu").numpy(), VALUES.T)


@pytest.mark.parametrize(
    "key", [1, -1, np.s_[:, 1], np.s_[..., ::-2], np.s_[1:, ..., 2], np.s_[:, 2:1], np.s_[::-1, 5:]]
)
def test_slices_are_views(device, key):
    a, expected = td.array(VALUES, device=device), VALUES.copy()
    assert_array_equal(a[key].numpy(), expected[key], strict=True)
    a[key].zero_()
    expected[key] = 0
    assert_array_equal(a.numpy(), expected)


@pytest.mark.parametrize(
    ("key", "error"),
    [(2, IndexError), ((0,) * 4, IndexError), ([0], TypeError), ((0, 0, 0), RuntimeError)],
)
def test_bad_index(key, error):
    with pytest.raises(error, match="ind"):
        td.array(VALUES, device="cpu")[key]


def test_views_share_memory(device):
    a = td.array(VALUES, device=device)
    views = [a.reshape((-1, 6)), a.flatten(), a.view(int), a.transpose((1, -1, 0))]
    expected = [VALUES.reshape(-1, 6), VALUES.ravel(), VALUES.view("i4"), VALUES.transpose(1, 2, 0)]
    for view, reference in zip(views, expected, strict=True):
        assert (view.ptr, view.strides) == (a.ptr, reference.strides)
        assert_array_equal(view.numpy(), reference, strict=True)
    assert a.contiguous() is a.to(device) is a
    assert not a.transpose().is_contiguous
    assert a.transpose().contiguous().is_contiguous


def test_impossible_views_are_refused():
    a = td.array(VALUES, device="cpu")
    with pytest.raises(ValueError, match="without a copy"):
        a.transpose().flatten()
    with pytest.raises(ValueError, match="4 bytes"):
        a.view(np.uint8)
    with pytest.raises(ValueError, match="axes"):
        a.transpose((0, 0, 1))


def test_construction_copies_unless_told_not_to():
    source = VALUES.copy()
    copied, shared = td.from_numpy(source, device="cpu"), td.array(source, copy=False)
    source[:] = 0
    assert_array_equal(copied.numpy(), VALUES)
    assert not shared.numpy().any()


def test_assign_converts_and_checks(device):
    a = td.zeros((2, 2), device=device)
    a.assign([1, 2, 3, 4])
    a[0].assign(td.array([7, 8], device=device))
    assert a.list() == [7, 8, 3, 4]
    with pytest.raises(ValueError, match="shape"):
        a.assign([1, 2, 3])


def test_copy_counts_elements(device):
    dest, src = td.zeros(6, int, device), td.array([1, 2, 3, 4], int, device="cpu")
    td.copy(dest, src, dest_offset=3, src_offset=1, count=2, stream=td.Stream(device))
    assert dest.list() == [0, 0, 0, 2, 3, 0]
    td.copy(dest, src)
    assert dest.list() == [1, 2, 3, 4, 3, 0]
    with pytest.raises(ValueError, match="dest"):
        td.copy(dest, src, dest_offset=3)


def test_pinned_array_receives_a_copy(device):
    host = td.empty(VALUES.shape, device="cpu", pinned=True)
    td.copy(host, td.array(VALUES, device=device))
    assert host.pinned == td.is_cuda_available()
    assert_array_equal(host.numpy(), VALUES)


def test_deleter_runs_after_the_last_view():
    memory, calls = VALUES.copy(), []
    a = td.array(
        ptr=memory.ctypes.data,
        dtype=float,
        shape=24,
        device="cpu",
        deleter=lambda *a: calls.append(a),
    )
    view = a[20:]
    del a
    assert (view.list(), calls) == ([20, 21, 22, 23], [])
    del view
    assert calls == [(memory.ctypes.data, 96)]


def test_bad_requests_raise(device):
    with pytest.raises(MemoryError):
        td.empty(1 << 46, np.uint8, device)
    with pytest.raises(ValueError, match="-1"):
        td.empty(-1, device=device)
    with pytest.raises(ValueError, match="8 axes"):
        td.empty((1,) * 9, device=device)
    with pytest.raises(TypeError, match="dtype"):
        td.empty(1, str, device)
    with pytest.raises(TypeError, match="gradient"):
        td.zeros(1, np.complex64, device, requires_grad=True)


@pytest.mark.parametrize("duplicate", [copy.deepcopy, lambda a: pickle.loads(pickle.dumps(a))])
def test_pickling_keeps_class_device_and_layout(device, duplicate):
    a = td.array(VALUES, device=device)
    tensor = cv.as_tensor(a[:, ::2], "CHW")
    for original in (a, tensor):
        twin = duplicate(original)
        assert (type(twin), twin.device) == (type(original), device)
        assert_array_equal(twin.numpy(), original.numpy())
    assert twin.layout == "CHW"
    td.array(twin, copy=False).zero_()
    assert_array_equal(a.numpy(), VALUES)
