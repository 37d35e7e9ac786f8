"""treadle.utils, against NumPy."""

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import treadle as td

pytestmark = pytest.mark.usefixtures("on_device")


@pytest.fixture(params=["own runs", "short runs"])
def runs(request, monkeypatch):
    """The CPU also takes the GPU's way: short runs in several levels, and sorting by merging."""
    if request.param == "short runs":
        monkeypatch.setattr(td.utils._sums, "_CPU_RUN", 4)
        monkeypatch.setattr(td.utils._sort, "_FEW_KEYS", 1 << 30)


def whole_numbers(*shape):
    """Their sums are exact in any order."""
    return np.random.default_rng(sum(shape)).integers(-9, 10, shape).astype(np.float32)


@pytest.mark.parametrize("count", [0, 1, 33, 512, 513, 40_001])
def test_sums_and_scans(runs, count):
    x, y = whole_numbers(2, count)
    a, b = td.array(x), td.array(y)
    assert_array_equal(td.utils.array_sum(a), x.sum(), strict=True)
    assert td.utils.array_sum(a[::-2], value_count=count // 3) == x[::-2][: count // 3].sum()
    assert td.utils.array_inner(a, b) == x @ y
    td.utils.array_scan(a, b[::-1])
    assert_array_equal(b.numpy()[::-1], x.cumsum())
    td.utils.array_scan(a, a, inclusive=False)
    assert_array_equal(a.numpy(), x.cumsum() - x)


@pytest.mark.parametrize("count", [1, 33, 1000])
def test_interleaved_runs_cover_each_element_once(count):
    x = whole_numbers(2, count)
    sums = td.utils._sums._fold([td.array(x)], interleave=True).numpy()
    parts = sums.shape[1]
    assert_array_equal(sums.T, [x[:, part::parts].sum(1) for part in range(parts)])


def test_vectors_and_axes():
    x, y = whole_numbers(2, 5, 700, 3)
    a, b = td.array(x, td.vec3), td.array(y, td.vec3)
    assert_array_equal(td.utils.array_sum(a), x.sum((0, 1)))
    assert td.utils.array_inner(a, b, count=900) == (x * y).reshape(-1, 3)[:900].sum()
    for axis in (0, 1):
        assert_array_equal(td.utils.array_sum(a, axis=axis).numpy(), x.sum(axis, keepdims=True))
        inner = td.utils.array_inner(a, b, axis=axis - 2)
        assert_array_equal(inner.numpy(), (x * y).sum(2).sum(axis, keepdims=True))


def test_cast():
    x = whole_numbers(4, 3) * 0.75
    out = td.zeros((3, 4), int).transpose()
    td.utils.array_cast(td.array(x, td.vec3), out, count=3)
    assert_array_equal(out.numpy(), np.trunc(x) * [[1], [1], [1], [0]])


@pytest.mark.parametrize("dtype", ["i4", "i8", "f4"])
@pytest.mark.parametrize(("count", "room"), [(0, 0), (1, 2), (2, 2), (37, 74), (40_001, 40_001)])
def test_sort_is_stable(runs, dtype, count, room):
    rng = np.random.default_rng(count)
    x = rng.choice(np.frombuffer(rng.bytes(800), dtype), room)  # any bits, with many ties
    if dtype == "f4":
        x[3::7], x[4::13], x[5::11], x[6::17] = 0.0, -np.nan, -np.inf, -0.0
        x[8::19] = np.nan
    keys, values = td.array(x), td.array(np.arange(room), int)
    td.utils.radix_sort_pairs(keys, values, count)
    order = [*np.argsort(x[:count], kind="stable"), *range(count, room)]
    assert values.list() == order
    assert_array_equal(keys.numpy(), x[order])


def test_a_graph_reads_the_contents_at_each_launch():
    a, scanned, total = td.zeros(1000), td.zeros(1000), td.zeros(1)
    order = td.zeros(1000, int)
    with td.ScopedCapture() as capture:
        td.utils.array_cast(a, order)
        td.utils.radix_sort_pairs(a, order, 1000)
        td.utils.array_scan(a, scanned)
        td.utils.array_inner(a, scanned, out=total)
    for x in whole_numbers(2, 1000):
        a.assign(x)
        td.capture_launch(capture.graph)
        x.sort()
        assert_array_equal(order.numpy(), x)
        assert total.list() == [x @ x.cumsum()]


def test_gradients(runs):
    x, weights = whole_numbers(2, 600)
    a, loss = td.array(x, requires_grad=True), td.zeros(1, requires_grad=True)
    with td.Tape() as tape:
        ranked = td.clone(a)
        td.utils.radix_sort_pairs(ranked, td.zeros(600, int), 600)
        td.utils.array_scan(ranked, ranked)
        td.utils.array_inner(ranked, td.array(weights), out=loss)
        with pytest.raises(RuntimeError, match="pass out="):
            td.utils.array_sum(a)
    tape.backward(loss)
    expected = np.empty_like(x)
    expected[np.argsort(x, kind="stable")] = weights[::-1].cumsum()[::-1]
    assert_allclose(a.grad.numpy(), expected)


@pytest.mark.parametrize(
    ("call", "error", "text"),
    [
        (lambda u, a: u.array_sum(td.zeros(2, bool)), TypeError, "bool cannot be added"),
        (
            lambda u, a: u.array_sum(a, td.zeros(2)),
            ValueError,
            r"out must be float32 of shape \(1,\)",
        ),
        (lambda u, a: u.array_sum(a, axis=1), ValueError, "no axis 1"),
        (lambda u, a: u.array_sum(a, value_count=5), ValueError, "0 to 4"),
        (lambda u, a: u.array_inner(a, a[1:]), ValueError, "must match"),
        (lambda u, a: u.array_scan(a, a.view(int)), ValueError, "must match"),
        (lambda u, a: u.array_cast(a, td.zeros(5)), ValueError, "4 scalars"),
        (lambda u, a: u.radix_sort_pairs(a, a[1:], 4), ValueError, "0 to 3"),
        (lambda u, a: u.radix_sort_pairs(a.view(td.vec4), a, 1), TypeError, "real numbers"),
    ],
)
def test_mistakes_are_named(call, error, text):
    with pytest.raises(error, match=text):
        call(td.utils, td.zeros(4))
