"""Singular values, QR and eigenvalues of small matrices.

The iterations are not differentiated. Their results pass through a function that only returns
them, and whose `func_grad` is the derivative of the factorisation itself.
"""

from typing import Any

from treadle._lang.function import builtin, func, func_grad
from treadle._lang.intrinsics import adjoint, stop_gradient
from treadle._library.annotations import Float, Matrix22, Matrix33
from treadle._library.jacobi import givens_qr, jacobi_eig, jacobi_svd
from treadle._library.matrices import diag, transpose
from treadle._library.precision import epsilon
from treadle._library.references import (
    Matrix22Out,
    Matrix33Out,
    Vector2Out,
    Vector3Out,
    assign,
    updating,
)
from treadle._library.scalar import abs, max


@builtin
def _over_gap(torque: Float, gap: Float, noise: Float) -> Any:
    """torque / gap, but zero where the torque is only rounding error or the factors are not unique.

    So a result that stays smooth as two values meet, such as U V^T, keeps its gradient there.
    """
    if abs(torque) <= noise or gap == 0.0:
        return type(gap)(0.0)
    return torque / gap


@builtin
def _noise(pulls: Any, i: Any, j: Any) -> Any:
    """A bound on the rounding error in a torque between columns i and j."""
    columns = abs(transpose(pulls))
    return (max(columns[i]) + max(columns[j])) * (epsilon(pulls.dtype) * 16.0)


@func
def _as_svd_of(a: Any, u: Any, sigma: Any, v: Any) -> Any:
    return u, sigma, v


@func_grad(_as_svd_of)
def _(a: Any, u: Any, sigma: Any, v: Any, adj_u: Any, adj_sigma: Any, adj_v: Any) -> None:
    left, right = transpose(u) * adj_u, transpose(v) * adj_v
    inner = diag(adj_sigma)
    for i in range(len(a) - 1):
        for j in range(i + 1, len(a)):
            on_u, on_v = left[i, j] - left[j, i], right[i, j] - right[j, i]
            noise = _noise(left, i, j) + _noise(right, i, j)
            together = _over_gap(on_u + on_v, sigma[j] - sigma[i], noise)
            apart = _over_gap(on_u - on_v, sigma[j] + sigma[i], noise)
            inner[i, j] = (together + apart) * 0.5
            inner[j, i] = (together - apart) * 0.5
    adjoint[a] += u * inner * transpose(v)


@builtin
def _svd(a: Any) -> Any:
    u, sigma, v = jacobi_svd(stop_gradient(a))
    return _as_svd_of(a, u, sigma, v)


@updating
def svd3(A: Matrix33) -> Any:
    """U, sigma and V with A = U diag(sigma) V^T. U and V are rotations; sigma falls in size, and
    its last is negative if det(A) is."""
    return _svd(A)


@svd3.overload
def _(A: Matrix33, U: Matrix33Out, sigma: Vector3Out, V: Matrix33Out) -> None:
    """The same, into the trailing arguments."""
    u, values, v = svd3(A)
    assign(U, u)
    assign(sigma, values)
    assign(V, v)


@updating
def svd2(A: Matrix22) -> Any:
    """As svd3, but sigma is never negative: U is a reflection if det(A) is negative."""
    u, sigma, v = _svd(A)
    if sigma[1] < 0.0:
        sigma[1] = -sigma[1]
        for i in range(2):
            u[i, 1] = -u[i, 1]
    return u, sigma, v


@svd2.overload
def _(A: Matrix22, U: Matrix22Out, sigma: Vector2Out, V: Matrix22Out) -> None:
    """The same, into the trailing arguments."""
    u, values, v = svd2(A)
    assign(U, u)
    assign(sigma, values)
    assign(V, v)


@func
def _as_qr_of(a: Any, q: Any, r: Any) -> Any:
    return q, r


@func_grad(_as_qr_of)
def _(a: Any, q: Any, r: Any, adj_q: Any, adj_r: Any) -> None:
    inner = type(a)(adj_r)
    for i in range(1, 3):
        for j in range(i):
            inner[i, j] = 0.0
    pulls = transpose(q) * adj_q - inner * transpose(r)
    torques = pulls - transpose(pulls)
    inner[2, 1] = _over_gap(torques[2, 1], r[1, 1], 0.0)
    inner[2, 0] = _over_gap(torques[2, 0] - inner[2, 1] * r[0, 1], r[0, 0], 0.0)
    inner[1, 0] = _over_gap(torques[1, 0], r[0, 0], 0.0)
    adjoint[a] += q * inner


@updating
def qr3(A: Matrix33) -> Any:
    """A rotation Q and an upper triangle R with A = Q R. Of R's diagonal, only the last entry may
    be negative."""
    q, r = givens_qr(stop_gradient(A))
    return _as_qr_of(A, q, r)


@qr3.overload
def _(A: Matrix33, Q: Matrix33Out, R: Matrix33Out) -> None:
    """The same, into the trailing arguments."""
    q, r = qr3(A)
    assign(Q, q)
    assign(R, r)


@func
def _as_eig_of(a: Any, q: Any, d: Any) -> Any:
    return q, d


@func_grad(_as_eig_of)
def _(a: Any, q: Any, d: Any, adj_q: Any, adj_d: Any) -> None:
    pulls = transpose(q) * adj_q
    inner = diag(adj_d)
    for i in range(2):
        for j in range(i + 1, 3):
            shear = _over_gap(pulls[i, j] - pulls[j, i], d[j] - d[i], _noise(pulls, i, j))
            inner[i, j] = shear * 0.5
            inner[j, i] = shear * 0.5
    adjoint[a] += q * inner * transpose(q)


@updating
def eig3(A: Matrix33) -> Any:
    """A rotation Q and unsorted eigenvalues d with (A + A^T) / 2 = Q diag(d) Q^T."""
    q, d = jacobi_eig(stop_gradient(A))
    return _as_eig_of(A, q, d)


@eig3.overload
def _(A: Matrix33, Q: Matrix33Out, d: Vector3Out) -> None:
    """The same, into the trailing arguments."""
    q, values = eig3(A)
    assign(Q, q)
    assign(d, values)
