"""GPUArray's operators and element-wise functions, against NumPy."""

import operator

import numpy as np
import pytest
from gpuarray_checks import DTYPES, all_pairs, assert_same, check, edges, noise, numpy_2

from treadle.cuda import _templates, gpuarray
from treadle.cuda.gpuarray import to_gpu

pytestmark = pytest.mark.usefixtures("on_device")

COMPARISONS = [operator.lt, operator.le, operator.gt, operator.ge, operator.eq, operator.ne]
ARITHMETIC = [operator.sub, operator.mul, operator.truediv, operator.floordiv, operator.mod]
BITWISE = [operator.and_, operator.or_, operator.xor, operator.lshift, operator.rshift]


@pytest.mark.parametrize("dtype", DTYPES)
def test_every_dtype_adds(dtype):
    check(operator.add, noise(70_001, dtype, 1), noise(70_001, dtype, 2))


@pytest.mark.parametrize(
    ("function", "dtype"),
    [
        *((f, t) for f in ARITHMETIC for t in ("int32", "float32")),
        *((f, "uint16") for f in (operator.mul, operator.floordiv, operator.pow, operator.rshift)),
        *((f, "int8") for f in BITWISE),
        *((f, "float32") for f in COMPARISONS),
        (operator.mul, "bool"),
        (operator.truediv, "float16"),
        (operator.mod, "int64"),
    ],
)
def test_operators_on_edge_values(function, dtype):
    check(function, *all_pairs(edges(dtype), edges(dtype)))


@pytest.mark.parametrize(
    ("function", "dtype"),
    [
        *((f, t) for f in (operator.neg, abs) for t in ("int32", "float32")),
        *((operator.invert, t) for t in ("bool", "uint8")),
    ],
)
def test_unary_operators(function, dtype):
    signs = np.signbit(check(function, edges(dtype)).get())
    np.testing.assert_array_equal(signs[:-1], np.signbit(function(edges(dtype)))[:-1])


def test_powers():
    check(operator.pow, *all_pairs(edges("float32"), edges("float32")), ulps=4)
    check(operator.pow, noise(99), 2)
    check(operator.pow, 2.0, noise(99, "float64"), ulps=4)
    check(operator.pow, *all_pairs(edges("int32"), np.arange(40, dtype=np.int32)))
    bases = to_gpu(np.array([-2, -1, 1, 2], np.int32))
    assert (bases ** to_gpu(np.full(4, -3, np.int32))).get().tolist() == [0, -1, 1, 0]
    with pytest.raises(ValueError, match="negative"):
        bases**-1


def test_complex_numbers():
    a, b = noise(999, "complex64", 1), noise(999, "complex64", 2)
    check(operator.mul, a, 2 - 1j, ulps=4)
    check(operator.truediv, a * 1e30, b * 1e30, ulps=4)
    check(abs, a * 1e30, ulps=4)
    check(lambda z: -z.conj(), a)
    check(operator.pow, a.astype("D"), b.astype("D"), ulps=64)
    check(operator.pow, *all_pairs(np.array([1j, 2, 1 + 1j]), np.array([0j, 3, -2])), ulps=4)
    check(operator.le, a.round(), b.round())


def test_integers_divide_truly():
    ones, twos = (to_gpu(np.array([n, n], np.int32)) for n in (1, 2))
    assert_same(ones / twos, [0.5, 0.5])


@pytest.mark.parametrize("shape", [(), (0,), (4, 0, 2)])
def test_empty_arrays_and_those_with_no_axes(shape):
    check(lambda a: a + a, noise(shape))


@numpy_2
@pytest.mark.parametrize(
    ("a", "b"),
    [
        (noise(9, "int8"), noise(9, "uint8")),
        (noise(9, "int64"), noise(9, "uint64")),
        (noise(9, "float64"), noise(9, "complex64")),
        (noise(9, "uint8"), 3),
        (noise(9, "uint8"), 0.1),
        (noise(9, "float16"), 0.1),
        (noise(9), 0.1),
        (noise(9), True),
        (noise(9), 1j),
        (noise(9), np.float64(0.1)),
        (np.float32(0.1), noise(9)),
        (2**64 - 1, noise(9, "uint64")),
    ],
)
def test_promotion(a, b):
    check(operator.sub, a, b)


@numpy_2
def test_integers_compare_exactly():
    signed, unsigned = all_pairs(edges("int64"), np.array([0, 2**63 - 1, 2**63, 2**64 - 1], "u8"))
    check(operator.le, signed, unsigned)
    check(operator.le, unsigned, signed)
    for number in (300, -1, 10**400):
        check(operator.lt, edges("uint8"), number)
    with pytest.raises(OverflowError):
        to_gpu(edges("uint8")) - 300


@pytest.mark.parametrize(
    ("source", "target"),
    [("float32", "int16"), ("int64", "float32"), ("complex64", "bool"), ("float16", "complex128")],
)
def test_astype(source, target):
    check(lambda a: a.astype(target), np.array([0, 1, -1, 2.75, -300.5]).astype(source))


def test_float16_converts_exactly():
    halves = np.arange(2**16, dtype=np.uint16).view(np.float16)
    check(lambda a: a.astype(np.float32), halves)
    finite = np.sort(halves[np.isfinite(halves)]).astype(np.float64)
    ties = np.append((finite[1:] + finite[:-1]) / 2, [65520, 1e30, np.inf, np.nan, 1e-30])
    for near in (ties, ties.astype(np.float32)):
        around = np.concatenate([near, np.nextafter(near, np.inf), np.nextafter(near, -np.inf)])
        check(lambda a: a.astype(np.float16), around)


LAYOUTS = [
    lambda a, b: a + b,
    lambda a, b: a.ravel()[1:] + b.ravel()[:-1],
    lambda a, b: a + b[0],
    lambda a, b: a + b[:, :, :1],
    lambda a, b: a[:, :1] + b[0, :, None, 0],
    lambda a, b: a + b[1, 2, 3],
    lambda a, b: a[::-1, 1:, ::2] + b[:, :-1, ::-2],
    lambda a, b: a.T + b.T,
    lambda a, b: a.transpose(1, 0, 2) + b.reshape(50, 12, 70),
    lambda a, b: a.reshape(2, 2, 3, 5, 10, 7, 2, 5).T + b.reshape(5, 2, 7, 10, 5, 3, 2, 2),
]


@pytest.mark.parametrize("function", LAYOUTS)
def test_broadcasting_and_strides(function):
    check(function, noise((12, 50, 70), seed=1), noise((12, 50, 70), seed=2))


@pytest.mark.parametrize(
    ("target", "source"),
    [
        (lambda a: a, lambda a: a),
        (lambda a: a, lambda a: a.T),
        (lambda a: a, lambda a: a[0]),
        (lambda a: a, lambda a: a[0, 0]),
        (lambda a: a.ravel()[1:], lambda a: a.ravel()[:-1]),
        (lambda a: a[::-1], lambda a: a),
        (lambda a: a[:, ::2], lambda a: a[:, 1::2]),
    ],
)
def test_in_place_operands_may_overlap(target, source):
    def update(a):
        view = target(a)
        assert operator.iadd(view, source(a)) is view
        return a

    check(update, noise((300, 300)))


def test_in_place_keeps_the_type():
    check(operator.imul, noise(9), noise(9, "float64"))
    integers = to_gpu(noise(9, "int32"))
    with pytest.raises(TypeError, match="float64"):
        integers /= 2
    with pytest.raises(ValueError, match="broadcast"):
        integers += integers[None]
    assert_same(integers, noise(9, "int32"))


def test_wrong_operands():
    a = to_gpu(noise(4))
    with pytest.raises(ValueError, match="broadcast"):
        a + a[:3]
    for pair in [(a, noise(4)), (noise(4), a)]:
        with pytest.raises(TypeError, match="to_gpu"):
            operator.add(*pair)
    with pytest.raises(TypeError, match="unsupported operand"):
        a + "1"
    with pytest.raises(TypeError, match="bitwise_and"):
        a & a
    assert operator.eq(a, None) is False


def test_choices_and_logic():
    a, b = all_pairs(edges("float32"), edges("float32"))
    for name in ("maximum", "minimum", "logical_and", "logical_or"):
        check(getattr(gpuarray, name), a, b, reference=getattr(np, name))
    check(gpuarray.logical_not, a, reference=np.logical_not)
    check(gpuarray.where, a[:, None], b, np.float32(2), reference=np.where)
    check(gpuarray.if_positive, a, b, -b, reference=lambda c, x, y: np.where(c > 0, x, y))


def test_take():
    values, indices = noise((5, 8)), np.array([[0, 39], [-40, 7]], np.int32)
    check(lambda a, i: gpuarray.take(a.T, i), values, indices, reference=lambda a, i: a.T.take(i))
    for index in (40, -41):
        with pytest.raises(IndexError, match=str(index)):
            gpuarray.take(to_gpu(values), to_gpu(np.array([0, index], np.int32)))


def test_a_new_shape_compiles_nothing(monkeypatch):
    def work(rows, columns):
        check(lambda a: (a + a) + a[0], noise((rows, columns)))
        assert gpuarray.sum(gpuarray.ones((rows, columns), np.float32)).get() == rows * columns

    work(2, 3)
    monkeypatch.delattr(_templates, "build")
    work(517, 301)


@pytest.mark.large
def test_more_elements_than_an_int_counts():
    count = 2**31 + 5
    a = gpuarray.zeros(count, np.uint8)
    a[-1] = 2
    a += 1
    a[::-1] += 1
    assert a[-2:].get().tolist() == [2, 4]
    assert gpuarray.sum(a).get() == 2 * count + 2
