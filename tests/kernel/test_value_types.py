"""Scalars, vectors, matrices, quaternions and transforms in ordinary Python."""

import copy
import enum
import operator
import pickle
from typing import Annotated, Any

import numpy as np
import pytest

import treadle as td
from treadle._values import ArrayType, as_type, is_generic, is_literal, matches, type_of

SUFFIXES = {
    "h": "float16", "f": "float32", "d": "float64", "b": "int8", "s": "int16", "i": "int32",
    "l": "int64", "ub": "uint8", "us": "uint16", "ui": "uint32", "ul": "uint64",
}  # fmt: skip
INTEGERS = [name for name in SUFFIXES.values() if "int" in name]

pytestmark = pytest.mark.filterwarnings("error")


@pytest.mark.parametrize("name", [*SUFFIXES.values(), "bool"])
def test_scalar_types_stand_in_for_numpy_dtypes(name):
    scalar, dtype = getattr(td, name), np.dtype(name)
    assert np.zeros(1, scalar).dtype == dtype
    assert (scalar == dtype, dtype == scalar, scalar == dtype.type) == (True, True, True)
    assert scalar != np.dtype(np.complex64)
    assert td.dtype_from_numpy(dtype) is scalar
    assert td.dtype_to_numpy(scalar) is dtype.type
    assert pickle.loads(pickle.dumps(scalar)) is scalar


@pytest.mark.parametrize("name", INTEGERS)
def test_integer_casts_wrap_and_truncate(name):
    scalar = getattr(td, name)
    for value in (-1, 127, 128, 300, -70000, 2**31, 2**40 + 5):
        assert scalar(value) == np.array(value).astype(name)
    assert scalar(2.9) == 2
    assert scalar(-2.9) == scalar(-2)
    assert scalar(np.iinfo(name).max) + 1 == np.iinfo(name).min


def test_float_casts_round_and_overflow():
    assert td.float32(0.1) == np.float32(0.1)
    assert td.float64(0.1) == 0.1
    assert (td.float16(65519), td.float16(65520), td.float32(-1e300)) == (65504, td.inf, -td.inf)
    with pytest.raises(TypeError, match="float32 needs a number, got str"):
        td.float32("1")


def test_scalar_arithmetic_is_that_of_kernels():
    seven = td.int32(-7)
    assert (seven / 2, seven % 2, seven // 2, 7 / td.int32(-2)) == (-3, -1, -4, -3)
    assert td.float32(-7.5) % 2.0 == -1.5
    assert td.float32(-1) / 0.0 == -td.inf
    assert td.uint32(0xFFFFFFFF) * 747796405 == 2**32 - 747796405
    assert ~td.uint8(1) << 1 == 252
    for value in (td.float64(1), td.float16(1), td.int64(1), td.uint8(1)):
        results = [value * 2, 2 - value, -value, abs(value), pickle.loads(pickle.dumps(value))]
        assert {type(result) for result in results} == {type(value)}
    with pytest.raises(ZeroDivisionError):
        seven / 0


def test_every_named_type_has_its_shape_and_dtype():
    shapes = {f"vec{n}": (n,) for n in (2, 3, 4)} | {f"mat{n}{n}": (n, n) for n in (2, 3, 4)}
    shapes |= {"quat": (4,), "transform": (7,), "spatial_vector": (6,), "spatial_matrix": (6, 6)}
    for stem, shape in shapes.items():
        assert getattr(td, stem) is getattr(td, stem + "f")
        for suffix in SUFFIXES if stem.startswith("vec") else "hfd":
            filled = np.array(getattr(td, stem + suffix)(3))
            np.testing.assert_array_equal(filled, np.full(shape, 3, SUFFIXES[suffix]), strict=True)


def test_constructors():
    v = td.vec3(1, 2, 3)
    assert td.vec3() == (0, 0, 0)
    assert v == td.vec3([1, 2, 3]) == td.vec3(np.arange(1, 4)) == td.vec3(td.vec3i(1, 2, 3))
    assert td.vec4(v, 4) == td.vec4(td.vec2(1, 2), td.vec2(3, 4)) == (1, 2, 3, 4)
    assert td.vec2ub(-1, 2.9) == (255, 2)
    assert td.mat22(1, 2, 3, 4) == td.mat22(td.vec2(1, 2), (3, 4)) == [[1, 2], [3, 4]]
    assert td.quat() == (0, 0, 0, 0)
    assert td.quat(v, 4) == td.quat(x=1, y=2, z=3, w=4) == td.quat(v, w=4) == (1, 2, 3, 4)
    assert td.spatial_vector(v, -v) == (1, 2, 3, -1, -2, -3)


def test_transform_constructors():
    p, q = (1, 2, 3), (4, 5, 6, 7)
    assert td.transform() == (0, 0, 0, 0, 0, 0, 1)
    assert td.transform(p) == td.transform(p=p) == (*p, 0, 0, 0, 1)
    assert td.transform(q=q) == (0, 0, 0, *q)
    for made in (
        td.transform(p, q), td.transform(p, q=q), td.transform(q=q, p=p), td.transform(*p, *q),
        td.transform(np.array(p), td.quat(q)), td.transform(np.array(p + q)),
    ):  # fmt: skip
        assert (made.p, made.q) == (td.vec3(p), td.quat(q))


@pytest.mark.parametrize(
    ("make", "error", "message"),
    [
        (lambda: td.vec3(1, 2), ValueError, "vec3f has 3 components, got 2"),
        (lambda: td.vec3([1]), ValueError, "vec3f has 3 components, got 1"),
        (lambda: td.vec2("a", "b"), TypeError, "must be numbers, got str"),
        (lambda: td.quat(v=1), TypeError, "unexpected keyword v"),
        (lambda: td.transform((1, 2, 3, 4), (5, 6, 7)), ValueError, "4 components cannot replace"),
        (lambda: td.vec2().z, AttributeError, "vec2f has no component z"),
        (lambda: td.vec2()[2], IndexError, "out of bounds"),
        (lambda: td.vec2()[0.0], TypeError, "integer"),
        (lambda: td.vec2() + td.vec3(), TypeError, "vec2f.*vec3f"),
        (lambda: td.vec2() + td.vec2d(), TypeError, "vec2f.*vec2d"),
        (lambda: td.vec2() * td.vec2(), TypeError, "vec2f, vec2f"),
        (lambda: td.vec2i() * 0.5, TypeError, "vec2i cannot be combined with the float"),
        (lambda: td.mat22() * td.vec3(), TypeError, "as many columns"),
        (lambda: td.types.vector(0, float), ValueError, "cannot have the shape"),
        (lambda: td.types.vector(2, complex), TypeError, "complex.*not a scalar type"),
        (lambda: td.types.vector(2, td.Float)(), TypeError, "many types"),
        (lambda: td.types.quaternion(int), TypeError, "holds floats, not int32"),
    ],
)
def test_misuse_is_named(make, error, message):
    with pytest.raises(error, match=message):
        make()


@pytest.mark.parametrize("key", [1, -1, np.s_[1:], np.s_[::-1], (0, 2), (-1, -2), np.s_[:2, 1]])
def test_indexing_is_numpy_s(key):
    expected = np.arange(9, dtype=np.float32).reshape(3, 3)
    m = td.mat33(expected)
    np.testing.assert_array_equal(m[key], expected[key])
    m[key] = expected[key] = expected[key] + 10
    np.testing.assert_array_equal(m, expected)


def test_parts_are_copies_and_can_be_assigned():
    m, v, t = td.mat22(1, 2, 3, 4), td.vec4(1, 2, 3, 4), td.transform()
    m[0], m[1] = m[1], m[0]
    v.x, v.w = v.w, v.x
    t.p, t.q = v[1:], td.quat(v)
    assert (m, v, t) == ([[3, 4], [1, 2]], (4, 2, 3, 1), (2, 3, 1, 4, 2, 3, 1))
    assert [type(x) for x in (v.y, td.vec2i()[0], td.vec2d()[0])] == [float, int, td.float64]
    assert [type(x) for x in (*m, t.p, t.q)] == [td.vec2, td.vec2, td.vec3, td.quat]


def test_operators_match_numpy():
    a, b = np.random.default_rng(0).uniform(1, 2, (2, 3, 3)).astype(np.float32)
    m, n, s = td.mat33(a), td.mat33(b), np.float32(1.5)
    for operation in (operator.add, operator.sub, operator.mul, operator.truediv):
        for got, expected in (operation(m, s), operation(a, s)), (operation(s, m), operation(s, a)):
            assert got == td.mat33(expected)
    assert (m + n, m - n, -m) == (td.mat33(a + b), td.mat33(a - b), td.mat33(-a))
    for got, expected in (m * n, a @ b), (m @ n[0], a @ b[0]), (n[0] * m, b[0] @ a):
        np.testing.assert_allclose(got, expected, rtol=1e-6)
    assert td.vec2i(-7, 7) / 2 == (-3, 3)
    assert td.vec2i(-7, 7) % td.vec2i(2) == (-1, 1)
    assert td.vec4(1) != td.quat(1)
    a += m
    assert a[0, 0] == 2 * m[0, 0]


def test_copies_pickles_and_text():
    for value in (td.vec3(1, 2, 3), td.quath(1), td.transformd(), td.matrix(2, shape=(2, 5))):
        for twin in (copy.copy(value), copy.deepcopy(value), pickle.loads(pickle.dumps(value))):
            assert (type(twin), twin) == (type(value), value)
            twin[0] = 9
            assert twin != value
    assert str(td.vec2(1, 2)) == "[1.0, 2.0]"
    assert repr(td.vec2i(1, 2)) == "vec2i([1, 2])"
    assert (str(td.float32(0.1)), repr(td.uint8(3))) == ("0.1", "uint8(3)")


def test_makers_give_types_or_values():
    make = td.types
    assert make.vector(3, float) is make.vector(3, dtype=np.float32) is td.vec3
    assert td.vec(length=6, dtype=td.float64) is td.spatial_vectord
    assert make.matrix((2, 2), float) is td.mat(shape=(2, 2), dtype=float) is td.mat22
    assert (make.quaternion(td.float16), make.transformation(dtype=float)) == (
        td.quath,
        td.transform,
    )
    for value, expected in (
        (make.vector(1.0, 2, length=2), td.vec2(1, 2)),
        (td.vector(1, 2), td.vec2i(1, 2)),
        (td.vector(0.1, td.float64(2)), td.vec2d(0.1, 2)),
        (td.vector(length=3, dtype=td.uint8), td.vec3ub()),
        (make.matrix(1.0, shape=(2, 2)), td.mat22(1)),
        (make.quaternion(0, 0, 0, 1), td.quat(0, 0, 0, 1)),
        (make.transformation(td.vec3d(1), td.quatd(1)), td.transformd(1)),
    ):
        assert (type(value), value) == (type(expected), expected)


def test_a_subclass_is_the_type_that_it_extends():
    class mat23(td.types.matrix((2, 3), float)):
        pass

    assert td.types.types_equal(mat23, td.types.matrix((2, 3), td.float32))
    assert td.transpose(mat23(range(6)) + mat23(1)) == [[1, 4], [2, 5], [3, 6]]
    assert (td.types.type_size(mat23), td.types.type_size_in_bytes(mat23)) == (6, 24)


def test_questions_about_types():
    examples = {
        "int": td.uint8, "float": float, "vector": td.spatial_vector, "matrix": td.mat22h,
        "quaternion": td.quatd, "transformation": td.transform,
    }  # fmt: skip
    for kind, example in examples.items():
        test = getattr(td.types, f"type_is_{kind}")
        assert [each for each in (*examples.values(), bool, str) if test(each)] == [example]
    assert td.types.is_array(td.zeros(1, device="cpu"))
    assert not td.types.is_array(np.zeros(1))


def test_literals_and_typed_values():
    literals = [True, 1, 1.0, np.int64(1), np.float64(1), enum.IntEnum("Kind", "A").A]
    typed = [td.int64(1), td.float64(1), np.float32(1), np.uint8(1), td.vec2()]
    assert [is_literal(x) for x in literals + typed] == [True] * 6 + [False] * 5
    assert [type_of(x) for x in literals + typed] == [
        td.bool, td.int32, td.float32, td.int32, td.float32, td.int32,
        td.int64, td.float64, td.float32, td.uint8, td.vec2,
    ]  # fmt: skip


def test_patterns():
    types = [td.bool, td.int8, td.float16, td.vec3, td.vec3i, td.vec4, td.quat]
    for pattern, accepted in (
        (Any, types),
        (td.Scalar, [td.int8, td.float16]),
        (Annotated[Any, td.Int], [td.int8]),
        (td.types.vector(3, Any), [td.vec3, td.vec3i]),
        (td.types.vector(Any, td.Float), [td.vec3, td.vec4]),
        (td.types.quaternion(Any), [td.quat]),
    ):
        assert is_generic(as_type(pattern))
        assert [each for each in types if matches(as_type(pattern), each)] == accepted
    assert not any(map(is_generic, types))
    assert matches(ArrayType(td.Float, 2), ArrayType(td.float64, 2))
    assert not matches(ArrayType(td.Float, 2), ArrayType(td.float64, 1))


def test_constants_have_their_defining_properties():
    products = [td.ln2 * td.log2e, td.LN10 * td.LOG10E, td.phi * (td.PHI - 1)]
    assert products == pytest.approx([1, 1, 1], rel=1e-15)
    assert np.exp([td.LN2, td.ln10]) == pytest.approx([2, 10], rel=1e-15)
