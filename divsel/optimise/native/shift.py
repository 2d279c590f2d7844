"""Diagonal shifts d that leave Σ − D convex along the size constraint.

On 0/1 vectors xᵀΣx = xᵀ(Σ − D)x + dᵀx, so each such d gives a convex relaxation. A shift holds
for every size, and for every subset of the rows.
"""

from contextlib import suppress

import numpy as np
from scipy.linalg import lapack

from divsel.optimise.native.semidefinite import estimate_shift
from divsel.support.parallel import one_blas_thread

RETREATS = (0.02, 0.05, 0.15, 0.4)
"""How far an estimate is moved towards a safe shift, in turn, until it proves valid."""
QUICK_EIGENVALUE = 500
"""SciPy's LAPACK beats NumPy's here, but holds the GIL, and so holds up a time limit or Ctrl-C."""


def centred(matrix: np.ndarray, shift: np.ndarray | float = 0.0) -> np.ndarray:
    """J(Σ − D)J + 11ᵀ/n with J = I − 11ᵀ/n: positive definite just when the shift is valid."""
    n = len(matrix)
    means = (matrix.sum(axis=0) - shift) / n
    means -= (means.sum() + 1) / (2 * n)
    result = matrix - means
    result -= means[:, None]
    result.flat[:: n + 1] -= shift
    return result


def uniform_shift(matrix: np.ndarray) -> float:
    """The largest shift that is the same for all rows, up to 1."""
    n = len(matrix)
    if n <= QUICK_EIGENVALUE:
        with one_blas_thread:
            found = lapack.dsyevr(centred(matrix).T, compute_v=0, range="I", il=1, iu=1)
        values, *_, failed = found
    else:
        values, failed = np.linalg.eigvalsh(centred(matrix)), False
    if failed or not np.isfinite(values[0]):
        return -float(n)  # no eigenvalue of a matrix of similarities is below that
    return float(values[0]) - 1e-14 * n  # less the eigenvalue's rounding error


@one_blas_thread
def best_shift(
    matrix: np.ndarray,
    linear: np.ndarray,
    room: np.ndarray,
    total: float,
    start: np.ndarray,
    safe: float,
) -> np.ndarray:
    """The shift with nearly the best bound on min yᵀΣy + cᵀy, with 0 ≤ y ≤ room and Σy = total.

    `start` is a point near the minimiser, and `safe` a uniform shift that is known to be valid. The
    shift is estimated, and then proved valid by a Cholesky factor, so no bound rests on the
    estimate's accuracy. Even a valid estimate retreats a little: the very best shift leaves no row
    a reduced cost, and probing is then several times slower.
    """
    estimate = estimate_shift(matrix, linear, room, total, start)
    to_safety = safe - estimate
    to_safety -= 0.1 * np.abs(to_safety).sum() / len(matrix)  # past the edge of what is valid
    for retreat in RETREATS:
        shift = estimate + retreat * to_safety
        with suppress(np.linalg.LinAlgError):
            factor = np.linalg.cholesky(centred(matrix, shift).T)
            if np.isfinite(factor[-1, -1]):  # LAPACK may let a NaN pass
                return shift - 1e-14 * len(shift) * max(1, -shift.min())
    return np.full(len(matrix), safe)
