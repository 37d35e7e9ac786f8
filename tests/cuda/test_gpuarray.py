"""GPUArray's constructors, attributes, views and copies."""

import pickle

import numpy as np
import pytest
from gpuarray_checks import DTYPES, assert_same, check, noise

import treadle as td
from treadle import cv
from treadle.cuda import driver, gpuarray
from treadle.cuda.compiler import SourceModule
from treadle.cuda.gpuarray import GPUArray, to_gpu, vec

pytestmark = pytest.mark.usefixtures("on_device")

PARTICLE = np.dtype([("mass", "f8"), ("id", "i4"), ("alive", "?")], align=True)


@pytest.mark.parametrize("dtype", DTYPES)
@pytest.mark.parametrize("shape", [(), (0,), (3, 0, 2), (5,), (3, 4, 5)])
def test_round_trip_and_attributes(shape, dtype):
    host = noise(shape, dtype)
    a = to_gpu(host)
    assert_same(a, host)
    for name in ("shape", "dtype", "size", "nbytes", "itemsize", "ndim"):
        assert getattr(a, name) == getattr(host, name)
    assert (a.mem_size, a.base) == (host.size, None)
    assert (a.gpudata is None) if host.size == 0 else (int(a.gpudata) == a.ptr)
    assert_same(pickle.loads(pickle.dumps(a)), host)


def test_column_major_order_is_kept():
    host = np.asfortranarray(noise((3, 4, 5)))
    a = to_gpu(host)
    made = gpuarray.zeros(host.shape, np.float32, order="F")
    for b in (a, a.copy(), a + a, made, gpuarray.empty_like(a), pickle.loads(pickle.dumps(a))):
        assert b.strides == b.get().strides == host.strides
        assert (b.flags.c_contiguous, b.flags.f_contiguous, b.flags.forc) == (False, True, True)
    assert_same(a + a, host + host)
    assert not a[::2].flags.forc


def test_constructors():
    assert_same(gpuarray.zeros((2, 3)), np.zeros((2, 3)))
    assert_same(gpuarray.ones(4, np.int32), np.ones(4, np.int32))
    assert_same(gpuarray.ones_like(to_gpu(noise(3))), np.ones(3, np.float32))
    assert_same(gpuarray.zeros_like(to_gpu(noise(3)), np.uint8), np.zeros(3, np.uint8))
    assert_same(to_gpu(np.arange(3, dtype=">i4")), np.arange(3, dtype=np.int32))
    assert_same(to_gpu(noise((4, 6))[::-1, ::2]), noise((4, 6))[::-1, ::2])
    with pytest.raises(ValueError, match="negative"):
        gpuarray.empty((-2, -3), order="F")
    with pytest.raises(ValueError, match="order"):
        gpuarray.empty(3, order="X")
    with pytest.raises(TypeError, match="dtype"):
        gpuarray.empty(3, object)


@pytest.mark.parametrize("bounds", [(5,), (0,), (5, 2), (2, 5000, 3), (9, -4, -2), (0.1, 50, 0.3)])
@pytest.mark.parametrize("dtype", [None, np.float32])
def test_arange(bounds, dtype):
    assert_same(gpuarray.arange(*bounds, dtype=dtype), np.arange(*bounds, dtype=dtype))


def test_allocator_gives_the_memory():
    given = []

    def allocator(nbytes):
        given.append((nbytes, driver.mem_alloc(nbytes)))
        return given[-1][1]

    a = to_gpu(noise((3, 4)), allocator)
    total = gpuarray.sum(gpuarray.ones_like(a), allocator=allocator)
    assert [nbytes for nbytes, _ in given] == [48, 48, 4]
    assert a.gpudata is given[0][1]
    assert total.ptr == int(given[2][1])
    assert_same(a, noise((3, 4)))
    assert total.get() == 12


def test_gpudata_is_wrapped_and_kept_alive():
    host = noise((3, 4))
    memory = driver.to_device(host)
    a = GPUArray((3, 4), np.float32, gpudata=memory)
    backwards = GPUArray(3, np.float32, gpudata=int(memory) + 32, strides=(-16,), base=memory)
    del memory
    assert_same(a, host)
    assert_same(backwards, host[::-1, 0])
    driver.memcpy_htod(a[1].gpudata, np.zeros(4, np.float32))
    host[1] = 0
    assert_same(a, host)
    with pytest.raises(ValueError, match="aligned"):
        GPUArray(2, np.float32, gpudata=a.ptr + 1)


VIEWS = [
    lambda a: a[1],
    lambda a: a[1, -2, 3, ...],
    lambda a: a[::-1, 1:3, ::2],
    lambda a: a[..., 2],
    lambda a: a[None, 1, ..., None, 2:, None],
    lambda a: a[:, None],
    lambda a: a[5:],
    lambda a: a.T,
    lambda a: a.transpose((1, -1, 0)),
    lambda a: a.transpose(2, 0, 1),
    lambda a: a.reshape(6, -1),
    lambda a: a.T.reshape((20, 3), order="F"),
    lambda a: a[:, :, ::2].reshape(12, 3),
    lambda a: a.ravel(),
    lambda a: a[:1, :, 2:3].squeeze(),
    lambda a: a[:1, :, 2:3].squeeze(-1),
    lambda a: a.real,
    lambda a: a[1:].imag,
    lambda a: a.view(np.float32),
    lambda a: a[:, ::2].view(np.int64),
]


@pytest.mark.parametrize("view", VIEWS)
def test_views_share_memory(view):
    host = noise((3, 4, 5), "complex64")
    a = to_gpu(host)
    assert_same(view(a), view(host))
    assert view(a).base is a
    view(a)[...] = view(host)[...] = 7
    assert_same(a, host)


def test_reshape_copies_when_it_must():
    check(lambda a: a.T.reshape(-1, 2), noise((3, 4)))
    check(lambda a: a.reshape(2, 6, order="F"), noise((3, 4)))
    assert check(lambda a: a[::2].ravel(), noise(8)).flags.c_contiguous


@pytest.mark.parametrize(
    ("error", "action"),
    [
        (IndexError, lambda a: a[3]),
        (IndexError, lambda a: a[0, 0, None, 0]),
        (TypeError, lambda a: a[[0, 1]]),
        (ValueError, lambda a: a.reshape(5)),
        (ValueError, lambda a: a.T.reshape(5)),
        (ValueError, lambda a: a.transpose(0, 0)),
        (ValueError, lambda a: a.squeeze(0)),
        (ValueError, lambda a: a.T.view(np.uint8)),
        (ValueError, lambda a: a[0, 1:3].view(np.float64)),
        (ValueError, lambda a: a.set(np.zeros(5))),
        (ValueError, lambda a: a.get(np.zeros((3, 4)))),
        (ValueError, lambda a: a.fill([1, 2])),
        (ValueError, lambda a: a.__setitem__(0, np.zeros(3))),
        (ValueError, bool),
        (TypeError, hash),
        (TypeError, lambda a: list(a[0, 0])),
    ],
)
def test_bad_requests_raise_and_change_nothing(error, action):
    a = to_gpu(noise((3, 4)))
    with pytest.raises(error):
        action(a)
    assert_same(a, noise((3, 4)))


def test_fill_of_a_column():
    a = gpuarray.zeros((3, 3), np.float32)
    column = a[:, 2]
    assert column.fill(1) is column
    assert a.get().tolist() == [[0, 0, 1]] * 3


def test_assignment_broadcasts_converts_and_may_overlap():
    def assign(a, row):
        a[1:] = a[:-1]
        a[0] = row
        a[2:, ::-1] = row[None, None]
        a[1, 1:3] = [8, 9]
        a[:, 3] = np.arange(4)
        a[3] += a[0]
        return a

    check(assign, noise((4, 5)), np.arange(5, dtype=np.int16))


def test_get_and_set():
    host, a = noise((3, 4)), gpuarray.zeros((3, 4), np.float32)
    a.set(host.ravel())
    target = np.zeros((3, 8), np.float32)[:, ::2]
    assert a.get(target) is target
    np.testing.assert_array_equal(target, host)
    np.testing.assert_array_equal(a.get(pagelocked=True), host)
    a.get()[:] = 0
    assert_same(a, host)


def test_async_forms_follow_their_stream():
    stream, host = driver.Stream(), driver.pagelocked_empty((300, 400), np.float32)
    host[:] = noise(host.shape)
    a = gpuarray.to_gpu_async(host, stream=stream)
    first = a.get_async(stream)
    a[0].set_async(host[1], stream)
    a[1].fill(2, stream)
    second = a.get_async(stream)
    stream.synchronize()
    np.testing.assert_array_equal(first, host)
    np.testing.assert_array_equal(second, [host[1], np.full(400, 2), *host[2:]])


def test_python_protocols():
    a = to_gpu(np.array([1.5, 0], np.float32))
    assert (len(a), [float(x) for x in a], int(a[0]), bool(a[1])) == (2, [1.5, 0], 1, False)
    assert (str(a), f"{a[0]:.2f}") == (str(a.get()), "1.50")


def test_concatenate_and_stack():
    a, b = noise((2, 3)), np.arange(6, dtype=np.int16).reshape(2, 3)
    for axis in (0, 1, -1):
        assert_same(
            gpuarray.concatenate([to_gpu(a), to_gpu(b)], axis), np.concatenate([a, b], axis)
        )
        assert_same(gpuarray.stack([to_gpu(a), to_gpu(b)], axis), np.stack([a, b], axis))
    with pytest.raises(ValueError, match="differ"):
        gpuarray.concatenate([to_gpu(a), to_gpu(a[:, :1])])


def test_one_array_serves_every_interface():
    host = noise((6, 8, 3), "uint8")
    a = to_gpu(host)
    assert td.array(a, copy=False).ptr == td.from_dlpack(a).ptr == a.ptr
    np.testing.assert_array_equal(np.asarray(a), host)
    assert_same(a + cv.flip(a, 0), host + host[::-1])


@pytest.mark.parametrize("dtype", [vec.float3, vec.uchar4, PARTICLE])
def test_records(dtype):
    host = np.zeros((4, 6), dtype)
    for seed, name in enumerate(dtype.names):
        host[name] = noise(host.shape, dtype[name], seed)
    for view in (lambda a: a, lambda a: a.T.copy(), lambda a: a[1:, ::2].reshape(-1)):
        check(view, host)
    a = pickle.loads(pickle.dumps(to_gpu(host)))
    a[1] = host[1] = host[0, 0]
    assert (a.shape, a.strides, a.nbytes) == (host.shape, host.strides, host.nbytes)
    assert_same(a, host)
    assert_same(gpuarray.zeros(3, dtype), np.zeros(3, dtype))
    with pytest.raises(TypeError, match="arithmetic"):
        a + a


def test_vectors_reach_kernels():
    names = ["char3", "short2", "int4", "long2", "float3", "double4"]
    module = SourceModule(f"""
        __global__ void k(float *out, int4 v, float4 *vectors, int *sizes) {{
            out[0] = v.x, out[1] = v.y, out[2] = v.z, out[3] = v.w;
            vectors[1].z += 5;
            int i = 0;
            {" ".join(f"sizes[i++] = sizeof({name});" for name in names)}
        }}""")
    out, sizes = gpuarray.empty(4, np.float32), gpuarray.empty(len(names), np.int32)
    vectors = gpuarray.empty(2, vec.float4).fill(vec.make_float4(1, 2, 3, 4))
    module.get_function("k")(out, vec.make_int4(1, 2, 3, 4), vectors, sizes, block=(1, 1, 1))
    assert out.get().tolist() == [1, 2, 3, 4]
    assert vectors.get().tolist() == [(1, 2, 3, 4), (1, 2, 8, 4)]
    assert sizes.get().tolist() == [getattr(vec, name).itemsize for name in names]
