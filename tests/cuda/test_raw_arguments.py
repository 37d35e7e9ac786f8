"""What a launch converts, what it lets pass, and what it refuses."""

import re
import struct

import numpy as np
import pytest
from raw_sources import SIGNATURES, kernel

import treadle as td
import treadle.cuda.driver as cuda

pytestmark = pytest.mark.usefixtures("on_device")

ONE = {"block": (1, 1, 1)}
BODY = np.dtype([("tag", "i1"), ("mass", "f8")], align=True)
OUTPUTS = {
    "int": "i4", "unsigned": "u4", "size": "u8", "bool": "?", "float": "f4", "double": "f8",
    "complex": "c8", "pair": "c8", "mode": "i4", "body": BODY, "pointer": "u8", "short": "i2",
    "int4": "4f4",
}  # fmt: skip


def vector(dtype, *values):
    return np.array(values, [(name, dtype) for name in "xyzw"[: len(values)]])[()]


def received(name, value):
    out = np.zeros(1, OUTPUTS[name])
    kernel(f"put_{name}", SIGNATURES)(cuda.Out(out), value, **ONE)
    return out[0].tolist()


@pytest.mark.parametrize(
    ("name", "value", "expected"),
    [
        ("int", -(2**31), -(2**31)),
        ("int", np.int64(-7), -7),
        ("int", np.uint8(200), 200),
        ("int", 3.0, 3),
        ("int", np.array(5), 5),
        ("unsigned", np.int32(-1), 2**32 - 1),
        ("size", 2**64 - 1, 2**64 - 1),
        ("size", np.int32(9), 9),
        ("short", -3, -3),
        ("bool", True, True),
        ("bool", np.int32(1), True),
        ("float", 2.0, 2),
        ("float", np.float64(0.1), float(np.float32(0.1))),
        ("float", np.float16(-1.5), -1.5),
        ("float", 7, 7),
        ("float", float("inf"), float("inf")),
        ("float", struct.pack("f", 4), 4),
        ("double", np.float32(0.5), 0.5),
        ("double", 10**30, 1e30),
        ("complex", 1 - 2j, 1 - 2j),
        ("complex", 3, 3),
        ("pair", np.complex64(1 + 2j), 1 + 2j),
        ("pair", vector("f4", 1, 2), 1 + 2j),
        ("mode", 1, 1),
        ("body", np.array((3, 2.5), BODY)[()], (3, 2.5)),
        ("int4", vector("i4", 1, 2, 3, 4), [1, 2, 3, 4]),
        ("int4", np.int32([1, 2, 3, 4]), [1, 2, 3, 4]),
        ("pointer", np.intp(1 << 40), 1 << 40),
        ("pointer", 1 << 40, 1 << 40),
        ("pointer", np.int32(0), 0),
        ("pointer", None, 0),
    ],
)
def test_values_arrive(name, value, expected):
    assert received(name, value) == expected


@pytest.mark.parametrize(
    ("name", "value", "error", "message"),
    [
        ("int", 2**31, ValueError, "(int value) must be from -2147483648 to 2147483647"),
        ("int", np.int64(2**40), cuda.LogicError, "got 1099511627776"),
        ("int", 2.5, TypeError, "must be a whole number, got 2.5"),
        ("int", float("nan"), TypeError, "whole number"),
        ("int", "3", TypeError, "(int value) cannot be used"),
        ("int", None, TypeError, "must be a number, got an address"),
        ("int", np.int32([1, 2]), TypeError, "must be a number, got 8 bytes of int32"),
        ("int", np.array(1, ">i4"), TypeError, "native byte order"),
        ("unsigned", -1, ValueError, "from 0 to 4294967295, got -1"),
        ("size", 2**64, ValueError, "from 0 to 18446744073709551615"),
        ("short", 40000, ValueError, "(short) must be from -32768"),
        ("bool", 2, ValueError, "from 0 to 1"),
        ("float", 1e39, ValueError, "range of float32"),
        ("float", 1j, TypeError, "real number"),
        ("pair", np.float64(1), TypeError, "2 numbers of float32"),
        ("int4", vector("f4", 1, 2, 3, 4), TypeError, "4 numbers of int32"),
        ("int4", vector("i4", 1, 2, 3), TypeError, "(16 bytes), got 12 bytes"),
        ("body", np.zeros((), "i1,f8")[()], TypeError, "16 bytes, laid out with an alignment of 8"),
        ("pointer", 512, TypeError, "an array or an address, got the number 512"),
        ("pointer", np.int32(1 << 20), TypeError, "an array or an address"),
        ("pointer", 1.0, TypeError, "an array or an address"),
        ("pointer", (1 << 40) + 2, ValueError, "aligned to 4 bytes"),
    ],
)
def test_values_are_refused(name, value, error, message):
    with pytest.raises(error, match=f"put_{name}: argument 2.*{re.escape(message)}"):
        received(name, value)


@pytest.mark.parametrize(
    ("name", "allowed", "refused"),
    [
        ("float", ["f4", "c8"], ["f8", "i4", "u1"]),
        ("char", ["u1", "i1", "?"], ["i4", "f4"]),
        ("unsigned", ["u4", "i4"], ["i8", "f4", "u1"]),
        ("float4", ["f4"], ["f8", "i4"]),
        ("uchar4", ["u1", "u4"], ["f4"]),
        ("body", ["f4", "u1"], []),
        ("void", ["f8", "u1"], []),
    ],
)
def test_types_of_arrays(name, allowed, refused):
    take = kernel(f"take_{name}", SIGNATURES)
    for dtype in allowed:
        assert take(td.empty(8, dtype=dtype), **ONE) is None
    for dtype in refused:
        for array in (td.empty(8, dtype=dtype), cuda.In(np.zeros(8, dtype))):
            with pytest.raises(TypeError, match=rf"\*data\) must be .*, got {np.dtype(dtype)}"):
                take(array, **ONE)


def test_rgba_pixels_pass_as_words():
    assert kernel("take_unsigned", SIGNATURES)(cuda.In(np.zeros((2, 3, 4), "u1")), **ONE) is None


def test_memory_is_not_copied():
    array, allocation = td.zeros(8), cuda.mem_alloc(32)

    class Holder(cuda.PointerHolderBase):
        def get_pointer(self):
            return int(allocation) + 4

    class Owner:
        gpudata = allocation

    assert received("pointer", array[2:]) == array.ptr + 8
    assert received("pointer", allocation) == received("pointer", Owner()) == int(allocation)
    assert received("pointer", Holder()) == int(allocation) + 4
    assert received("size", allocation) == int(allocation)


def test_unsuitable_memory():
    with pytest.raises(cuda.LogicError, match="aligned to 16 bytes"):
        kernel("take_float4", SIGNATURES)(td.zeros(8)[1:], **ONE)
    with pytest.raises(TypeError, match="must be a number, got an array of float32"):
        received("float", td.zeros(1))
    freed = cuda.mem_alloc(4)
    freed.free()
    with pytest.raises(cuda.LogicError, match="has been freed"):
        received("pointer", freed)


def test_read_only_arrays_need_const():
    owner = td.zeros(4)
    array = td.array._from_address(owner._ordinal, owner.ptr, owner._code, (4,), (4,), True, owner)
    kernel("take_const", SIGNATURES)(array, **ONE)
    with pytest.raises(cuda.LogicError, match="must point to const"):
        kernel("take_float", SIGNATURES)(array, **ONE)


def test_host_arrays(device):
    host = np.zeros(4, np.float32)
    if device == "cpu":
        assert received("pointer", host) == host.ctypes.data
        return
    with pytest.raises(TypeError, match="wrap it in In, Out or InOut"):
        received("pointer", host)
    with pytest.raises(cuda.LogicError, match=r"must be on cuda:0, .* on cpu"):
        received("pointer", td.zeros(4, device="cpu"))


def test_the_count_is_checked():
    assert kernel("take_nothing", SIGNATURES)(**ONE) is None
    out = np.zeros(1, np.int32)
    kernel("many", SIGNATURES)(cuda.Out(out), *range(50), **ONE)
    assert out[0] == 25 + 49
    with pytest.raises(TypeError, match=re.escape("saxpy(y, x, a) takes 3 arguments, got 1")):
        kernel("saxpy")(td.zeros(1), **ONE)


@pytest.mark.parametrize(
    ("keywords", "error", "message"),
    [
        ({}, ValueError, "needs block"),
        ({**ONE, "blocks": 1}, ValueError, "no keyword 'blocks'"),
        ({**ONE, "grid": (1000 / 256 + 1, 1)}, TypeError, "grid must be one to three integers"),
        ({"block": (1, 1, 1, 1)}, TypeError, "block must be"),
        ({"block": (0, 1, 1)}, cuda.LogicError, "block.x must be from 1 to 1024, got 0"),
        ({"block": (1, 1, 65)}, cuda.LogicError, "block.z must be from 1 to 64"),
        ({"block": (16, 16, 1)}, cuda.LogicError, "may have 128 threads, got 256"),
        ({**ONE, "grid": (1, 65536)}, cuda.LogicError, "grid.y must be from 1 to 65535"),
        ({**ONE, "grid": (2**70, 1)}, cuda.LogicError, "grid.x"),
        ({**ONE, "shared": 1 << 20}, cuda.LogicError, "dynamic shared memory"),
        ({**ONE, "shared": 1.5}, TypeError, "shared must be an integer"),
        ({**ONE, "stream": 0}, TypeError, "stream must be"),
        ({**ONE, "texrefs": [1]}, NotImplementedError, "texture"),
    ],
)
def test_bad_launches_do_nothing(keywords, error, message):
    y = td.ones(1)
    with pytest.raises(error, match=message):
        kernel("saxpy")(y, y, 1, **keywords)
    assert y.list() == [1]


def test_ways_to_launch():
    saxpy, y, x = kernel("saxpy"), td.zeros(1), cuda.to_device(np.float32(1))
    saxpy(y, x, 1, block=np.ones(3, int), grid=[np.int64(1)], texrefs=[])
    saxpy(y, x, 1000, block=1, grid=(0, 1))
    assert saxpy(y, x, 2, time_kernel=True, **ONE) > 0
    assert saxpy.prepare("PPf") is saxpy.prepare([None, None, np.float32]) is saxpy
    saxpy.prepared_call((1, 1), (1, 1, 1), y.ptr, int(x), 4.0, shared_size=16)
    saxpy.prepared_async_call((1, 1), (1, 1, 1), cuda.Stream(), y, x, 8)
    assert saxpy.prepared_timed_call((1, 1), (1, 1, 1), y, x, 16)() > 0
    assert y.list() == [31]
    with pytest.raises(TypeError, match="takes 3 arguments, got 4 types"):
        saxpy.prepare("2P2f")
    with pytest.raises(TypeError, match="starts with grid, block"):
        saxpy.prepared_call((1, 1))


def test_transfers_can_be_reused():
    y = np.ones(4, np.float32)
    both = cuda.InOut(y)
    for _ in range(2):
        kernel("saxpy")(both, both, 1, block=(4, 1, 1), stream=cuda.Stream())
    assert both.array.tolist() == [4] * 4
    kernel("saxpy")(cuda.In(y), cuda.In(y), 1, block=(4, 1, 1))
    assert y.tolist() == [4] * 4
    with pytest.raises(ValueError, match="contiguous"):
        kernel("saxpy")(cuda.InOut(y[::2]), both, 1, **ONE)


def test_attributes():
    sums = kernel("block_sums")
    assert kernel("saxpy").max_threads_per_block == 128
    assert sums.parameters[1] == ("x", "const int *", 8, 8)
    sums.set_cache_config(cuda.func_cache.PREFER_SHARED)
    sums.set_attribute(cuda.function_attribute.MAX_DYNAMIC_SHARED_SIZE_BYTES, 60_000)
    out = np.zeros(1, np.int64)
    sums(cuda.Out(out), cuda.In(np.int32([3, 4])), 2, block=(2, 1, 1), shared=60_000)
    assert (out[0], sums.max_dynamic_shared_size_bytes) == (7, 60_000)
    with pytest.raises(cuda.LogicError):
        sums.set_attribute(cuda.function_attribute.MAX_DYNAMIC_SHARED_SIZE_BYTES, 1 << 30)
