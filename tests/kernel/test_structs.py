"""Structs on the host and in arrays, against ctypes and NumPy."""

from __future__ import annotations

import copy
import ctypes
import gc
import pickle
import weakref
from typing import Any

import numpy as np
import pytest
from numpy.testing import assert_array_equal

import treadle as td


@td.struct
class Inner:
    half: td.float16
    position: td.vec3d


@td.struct
class Body:
    alive: bool
    count: int
    inner: Inner
    pose: td.transform
    mass: float


@td.struct
class Holder:
    tag: td.int8
    points: td.array2d(dtype=td.vec3)


def body(count):
    return Body(True, count, Inner(0.5, (1, 2, count)), mass=count / 2)


def test_layout_is_that_of_c():
    def record(*kinds):
        return type(
            "C", (ctypes.Structure,), {"_fields_": [(f"f{i}", k) for i, k in enumerate(kinds)]}
        )

    inner = record(ctypes.c_uint16, ctypes.c_double * 3)
    axis = record(ctypes.c_int64, ctypes.c_int64, ctypes.c_int)
    models = {
        Body: record(ctypes.c_bool, ctypes.c_int, inner, ctypes.c_float * 7, ctypes.c_float),
        Holder: record(ctypes.c_int8, record(ctypes.c_void_p, ctypes.c_void_p, axis * 2)),
    }
    for kind, model in models.items():
        assert (kind._size_, kind._alignment_) == (ctypes.sizeof(model), ctypes.alignment(model))
        assert [*kind._offsets_.values()] == [getattr(model, n).offset for n, _ in model._fields_]


def test_instances_start_zeroed_and_convert():
    b = Body()
    assert b._pack_() == bytes(Body._size_)
    assert Holder().points is None
    position = td.vec3d(1, 2, 3)
    b.mass, b.inner.position = 2, position
    b.inner.position[1] = 5
    twin = copy.copy(b)
    twin.inner.position[0] = 9
    assert (type(b.mass), b.mass) == (td.float32, 2)
    assert (b.inner.position, position) == ([1, 5, 3], [1, 2, 3])


def test_annotations_may_name_locals():
    pair = td.vec2i

    @td.struct
    class Local:
        ends: pair

        def span(self):
            return self.ends[1] - self.ends[0]

    assert Local((2, 7)).span() == 5


@pytest.mark.parametrize(
    ("make", "error", "text"),
    [
        (lambda: Body(weight=1), AttributeError, "no field 'weight'"),
        (lambda: Body(count=1.5), TypeError, "Body.count is int32"),
        (lambda: Body(count=2**32 + 5), OverflowError, "does not fit"),
        (lambda: Body(mass="1"), TypeError, "Body.mass"),
        (lambda: Body(inner=Body()), TypeError, "Body.inner is Inner"),
        (lambda: Inner(position=(1, 2)), TypeError, "3 components"),
        (lambda: Inner(1, (1, 2, 3), 4), TypeError, "one value each"),
        (lambda: Holder(points=td.zeros(2, td.vec3)), TypeError, r"got array\[vec3f\]"),
        (lambda: td.array([Inner()], Body), TypeError, "instances of Body"),
        (lambda: td.ones(2, Body), ValueError, "instance of Body"),
        (lambda: type("Child", (Body,), {}), TypeError, "inherit"),
    ],
)
def test_bad_values_are_named(make, error, text):
    with pytest.raises(error, match=text):
        make()


@pytest.mark.parametrize(
    ("fields", "members", "text"),
    [
        ({"x": Any}, {}, "S.x: .* concrete"),
        ({"x": td.array[Any]}, {}, "S.x: .* concrete"),
        ({"x": str}, {}, "S.x: .* not a type"),
        ({"x": float}, {"x": 1.0}, "default"),
        ({}, {}, "annotated field"),
    ],
)
def test_bad_definitions_are_named(fields, members, text):
    with pytest.raises(TypeError, match=text):
        td.struct(type("S", (), {"__annotations__": fields, **members}))


def test_arrays_of_structs(device):
    a = td.array([[body(3 * i + j) for j in range(3)] for i in range(2)], Body, device=device)
    records = a.numpy()
    assert (a.dtype, a.shape, records.shape) == (Body, (2, 3), (2, 3))
    assert records.dtype == Body.numpy_dtype()
    assert_array_equal(records["inner"]["position"][1], [[1, 2, 3], [1, 2, 4], [1, 2, 5]])
    assert_array_equal(a.transpose()[::2].numpy()["mass"], [[0, 1.5], [1, 2.5]])
    a[:, 1].fill_(body(9))
    a[1, 2:].zero_()
    for twin in (a, td.clone(a), pickle.loads(pickle.dumps(a)), td.array(a.numpy(), Body)):
        assert [b.count for b in twin.list()] == [0, 9, 2, 3, 9, 0]
    assert repr(td.full(2, body(4), device=device).list()[1]) == repr(body(4))


def test_structured_memory_is_shared():
    records = np.zeros(3, Body.numpy_dtype())
    td.array(records, Body, copy=False)[1:].fill_(body(7))
    assert records["count"].tolist() == [0, 7, 7]


@pytest.mark.parametrize(
    "store",
    [
        lambda h, device: td.array([h, h], device=device),
        lambda h, device: td.full(2, h, device=device),
        lambda h, device: td.clone(td.full(3, h, device=device)[1:]),
    ],
)
def test_an_array_of_structs_keeps_their_arrays(device, store):
    points = td.ones((4, 6), td.vec3, device, requires_grad=True)[:, ::2]
    a = store(Holder(1, points), device)
    field = a.numpy()["points"][1]
    assert (field["data"], field["grad"]) == (points.ptr, points.grad.ptr)
    assert field["axes"].tolist() == [(72, 72, 4), (24, 24, 3)]
    alive = weakref.ref(points)
    del points, field
    gc.collect()
    assert a.list()[1].points is alive()
    assert_array_equal(pickle.loads(pickle.dumps(a)).list()[0].points.numpy(), np.ones((4, 3, 3)))
    del a
    td.synchronize()
    assert alive() is None or device != "cpu"


def test_structs_stay_on_the_device_of_their_arrays(gpu):
    with pytest.raises(ValueError, match="cannot refer to an array on cpu"):
        td.full(1, Holder(1, td.zeros((1, 1), td.vec3, "cpu")), device=gpu)


@td.kernel
def weigh(bodies: td.array[Body], holders: td.array[Holder], extra: Body, out: td.array[float]):
    i = td.tid()
    b, h = bodies[i], holders[i]
    out[i] = (b.mass + extra.mass) * h.points[i, 1].z + float(b.inner.position.z) + float(h.tag)
    bodies[i].inner.half = td.float16(extra.count + i)


def test_kernels_see_the_same_layout(device):
    points = np.arange(36, dtype=np.float32).reshape(2, 6, 3)
    holders = td.full(
        2, Holder(-3, td.array(points, td.vec3, device=device)[:, ::2]), device=device
    )
    bodies, out = td.array([body(2), body(4)], device=device), td.zeros(2, device=device)
    td.launch(weigh, 2, [bodies, holders, body(6), out], device=device)
    assert_array_equal(out.numpy(), [4, 5] * points[:, 2, 2] + [2, 4] - 3)
    assert bodies.numpy()["inner"]["half"].tolist() == [6, 7]


def test_a_graph_captures_a_fill_with_a_struct(device):
    a = td.zeros(3, Body, device)
    with td.ScopedCapture(device) as capture:
        a[1:].fill_(body(5))
    assert not a.numpy()["count"].any()
    td.capture_launch(capture.graph)
    assert [repr(b) for b in a.list()] == [repr(Body()), *[repr(body(5))] * 2]
