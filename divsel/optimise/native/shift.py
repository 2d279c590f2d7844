"""Diagonal shifts d that leave Σ − D convex along the size constraint.

On 0/1 vectors xᵀΣx = xᵀ(Σ − D)x + dᵀx, so each such d gives a convex relaxation. A shift holds
for every size, and for every subset of the rows.
"""

from collections.abc import Callable

import numpy as np
from scipy.linalg import blas, lapack

NEWTON_STEPS, HALVINGS = 40, 30
FALL = 0.4  # of the barrier, each time that Newton's method is near the central path
CLOSE = 0.1  # the share of the way to the cutoff that may be left unclaimed


def centred(matrix: np.ndarray, shift: np.ndarray | float = 0.0) -> np.ndarray:
    """J(Σ − D)J + 11ᵀ/n with J = I − 11ᵀ/n: positive definite just when the shift is valid."""
    n = len(matrix)
    means = matrix.mean(axis=0) - shift / n
    means -= (means.mean() + 1 / n) / 2
    result = matrix - means
    result -= means[:, None]
    result.flat[:: n + 1] -= shift
    return result


def uniform_shift(matrix: np.ndarray) -> np.ndarray:
    """The largest shift that is the same for all rows, up to 1."""
    n = len(matrix)
    smallest = lapack.dsyevr(centred(matrix).T, compute_v=0, range="I", il=1, iu=1, overwrite_a=1)
    return np.full(n, smallest[0][0] - 1e-14 * n)  # less the eigenvalue's rounding error


def best_shift(
    matrix: np.ndarray,
    linear: np.ndarray,
    total: float,
    start: np.ndarray,
    cutoff: float,
    tick: Callable[[], object],
) -> np.ndarray:
    """The shift with nearly the best bound on min xᵀΣx + cᵀx over 0/1 vectors with Σx = total.

    This is the dual of the semidefinite relaxation. With x(d) the relaxed minimiser and H the
    inverse of Σ − D along the constraint, Newton's method maximises bound(d) + μ log det(Σ − D),
    whose gradient is x − x² − μ diag H and whose Hessian is −(½ s sᵀ + μ H) ∘ H, s = 1 − 2x.
    The barrier μ falls until the bound passes `cutoff`, or can gain little more. `tick` is called
    at each step, and raises to stop the work.
    """
    n, sums = len(matrix), matrix.sum(axis=0)
    shift, step, barrier = start.copy(), np.full(n, -0.1), 0.0
    for _ in range(NEWTON_STEPS):
        tick()
        for _ in range(HALVINGS):  # until the shift is valid
            factor, failed = lapack.dpotrf(centred(matrix, shift + step).T, overwrite_a=1)
            if not failed:
                break
            step /= 2
        else:
            break
        shift += step
        inverse = lapack.dpotri(factor, overwrite_c=1)[0]  # only its upper triangle is ever read
        even = total / n
        slope = 2 * even * (sums - shift) + linear + shift
        slope -= slope.mean()
        x = even - blas.dsymv(0.5, inverse, slope)
        bound = even**2 * (sums.sum() - shift.sum()) + even * (linear + shift).sum()
        bound += slope @ (x - even) / 2
        inverse -= 1 / n
        spread = x - x * x
        barrier = barrier or np.abs(spread).mean() / inverse.diagonal().mean()
        if bound >= cutoff:
            break
        gradient = spread - barrier * inverse.diagonal()
        signs = 1 - 2 * x
        hessian = blas.dsyr(0.5, signs, a=barrier * inverse, overwrite_a=1)
        hessian *= inverse
        factor, failed = lapack.dpotrf(hessian, overwrite_a=1, clean=0)
        if failed:
            break
        step = lapack.dpotrs(factor, gradient)[0]
        if gradient @ step < n * barrier:
            if n * barrier < CLOSE * (cutoff - bound):
                break
            step = lapack.dpotrs(factor, spread - FALL * barrier * inverse.diagonal())[0]
            barrier *= FALL
    return shift - 1e-14 * n
