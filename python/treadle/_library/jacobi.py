"""Factorisations by plane rotations. These are values only: factorise.py adds the gradients."""

from typing import Any

from treadle._lang.function import builtin
from treadle._library.annotations import Float, FloatMatrix
from treadle._library.matrices import get_diag, identity, transpose
from treadle._library.precision import epsilon
from treadle._library.scalar import abs, copysign, max, sqrt
from treadle._library.vectors import dot
from treadle._values import vector

# Most matrices need three or four. The limit ends a cycle in the last bit.
_MAX_SWEEPS = 12


@builtin
def _direction(x: Float, y: Float) -> Any:
    """The cosine and sine of the angle of (x, y), even where their squares are out of range."""
    scale = max(abs(x), abs(y))
    if x == 0.0 and y == 0.0:
        return vector(scale + 1.0, scale)
    scaled = vector(x, y) / scale
    return scaled / sqrt(dot(scaled, scaled))


@builtin
def _jacobi_tangent(first: Float, second: Float, between: Float) -> Any:
    """Of the least turn that makes [[first, between], [between, second]] diagonal."""
    double = _direction(first * 0.5 - second * 0.5, between)
    return double[1] / (double[0] + copysign(1.0, double[0]))


@builtin
def _turn_rows(m: FloatMatrix, p: Any, q: Any, cosine: Float, sine: Float) -> Any:
    result = type(m)(m)
    result[p] = m[p] * cosine + m[q] * sine
    result[q] = m[q] * cosine - m[p] * sine
    return result


@builtin
def givens_qr(a: FloatMatrix) -> Any:
    """A rotation Q and an upper triangle R, in which only the last pivot may be negative."""
    rows, r = identity(len(a), a.dtype), type(a)(a)
    for p in range(len(a) - 1):
        for q in range(p + 1, len(a)):
            turn = _direction(r[p, p], r[q, p])
            rows = _turn_rows(rows, p, q, turn[0], turn[1])
            r = _turn_rows(r, p, q, turn[0], turn[1])
            r[q, p] = 0.0
    return transpose(rows), r


@builtin
def _orthogonalise(rows: FloatMatrix) -> Any:
    """Turns pairs of rows until all are at right angles. It also gives the whole rotation."""
    turned = identity(len(rows), rows.dtype)
    for _sweep in range(_MAX_SWEEPS):
        is_settled = True
        for p in range(len(rows) - 1):
            for q in range(p + 1, len(rows)):
                first, second = dot(rows[p], rows[p]), dot(rows[q], rows[q])
                between = dot(rows[p], rows[q])
                # Rows whose squares underflow are left as they are.
                if abs(between) > sqrt(first) * sqrt(second) * epsilon(rows.dtype) > 0.0:
                    tangent = _jacobi_tangent(first, second, between)
                    cosine = 1.0 / sqrt(1.0 + tangent * tangent)
                    rows = _turn_rows(rows, p, q, cosine, cosine * tangent)
                    turned = _turn_rows(turned, p, q, cosine, cosine * tangent)
                    is_settled = False
        if is_settled:
            break
    return rows, turned


@builtin
def jacobi_svd(a: FloatMatrix) -> Any:
    """Rotations U and V, and falling singular values, of which the last has the determinant's sign.

    It turns the columns of `a` itself, as forming their products first would lose the small values.
    """
    scale = a.dtype(0.0)
    for i in range(len(a)):
        scale = max(scale, max(abs(a[i])))
    if scale == 0.0:
        scale = a.dtype(1.0)
    columns, turned = _orthogonalise(transpose(a) / scale)
    for p in range(len(a) - 1):
        for q in range(p + 1, len(a)):
            if dot(columns[p], columns[p]) < dot(columns[q], columns[q]):
                columns[p], columns[q] = columns[q], -columns[p]
                turned[p], turned[q] = turned[q], -turned[p]
    # Unlike scaling each column to length 1, this gives a rotation at any rank.
    u, r = givens_qr(transpose(columns))
    sigma = get_diag(r) * scale
    for i in range(1, len(a)):
        if abs(sigma[i]) > sigma[i - 1]:  # rounding can reorder equal values
            sigma[i] = copysign(sigma[i - 1], sigma[i])
    return u, sigma, transpose(turned)


@builtin
def jacobi_eig(a: FloatMatrix) -> Any:
    """A rotation whose columns are eigenvectors of the symmetric part of `a`, and their values."""
    m = a * 0.5 + transpose(a) * 0.5
    turned = identity(3, a.dtype)
    for _sweep in range(_MAX_SWEEPS):
        is_settled = True
        for p in range(2):
            for q in range(p + 1, 3):
                between = m[p, q]
                negligible = sqrt(abs(m[p, p])) * epsilon(a.dtype) * sqrt(abs(m[q, q]))
                if not abs(between) <= negligible:  # so a NaN spreads to the results
                    tangent = _jacobi_tangent(m[p, p], m[q, q], between)
                    cosine = 1.0 / sqrt(1.0 + tangent * tangent)
                    rest = _turn_rows(m, p, q, cosine, cosine * tangent)
                    for k in range(3):
                        if k != p and k != q:
                            m[p, k], m[k, p] = rest[p, k], rest[p, k]
                            m[q, k], m[k, q] = rest[q, k], rest[q, k]
                    m[p, p] += tangent * between
                    m[q, q] -= tangent * between
                    m[p, q], m[q, p] = 0.0, 0.0
                    turned = _turn_rows(turned, p, q, cosine, cosine * tangent)
                    is_settled = False
        if is_settled:
            break
    return transpose(turned), get_diag(m)
