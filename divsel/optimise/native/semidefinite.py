"""The semidefinite relaxation of the sum over pairs, in low rank. Its dual is the best shift.

Each count y_i becomes a short vector w_i, whose first entry is the count, and each product y_i y_j
becomes w_i · w_j. A 0/1 count has y² = y, so its vector lies on a sphere with 0 and 1 at its poles.
With the others held, the best point on that sphere has a closed form, and its multiplier is the
row's shift. Sweeping over the rows is the mixing method of Wang, Chang and Kolter (2017). Here it
also has an augmented Lagrangian for the size, and takes counts above 1.

With the others held, what vector i costs is own_i |w_i|² + 2 pull · w_i. The pull is the sum of
between_ij w_j over the others, plus the size's multiplier and penalty, plus outside_i along the
first axis. `between` and `own` are the centred similarities, and `outside` half the linear term.
"""

import numpy as np

from divsel.support.jit import kernel, vectorised

MOST_SWEEPS = 60
OVERSHOOT = 0.5  # each vector goes past its best point by this share, which saves sweeps
SETTLED = 0.003  # the relative change of the shift in one sweep, at which to stop
SIZE_PENALTY = 0.5  # on a wrong size, as a share of the similarities' spread


def estimate_shift(
    matrix: np.ndarray, linear: np.ndarray, room: np.ndarray, total: float, start: np.ndarray
) -> np.ndarray:
    """The dual of the relaxation, roughly. It may be a little too large to be valid."""
    n = len(matrix)
    # At a fixed size, the rows' means act as a linear term. Sweeps converge faster without them.
    means = (matrix.sum(axis=0) - 1) / (n - 1)
    mean = means.sum() / n
    between = np.subtract(matrix, means, out=np.empty((n, n), np.float32), casting="same_kind")
    between -= (means - mean).astype(np.float32)[:, None]
    between.flat[:: n + 1] = 0
    penalty = SIZE_PENALTY * float(np.sqrt(np.vdot(between, between))) / n + 1e-9
    own, outside = 1 - 2 * means + mean + penalty, linear / 2 + total * means

    rank = 3 + int(0.3 * n**0.5)  # in trials, a higher rank gave no better bound
    # Any start will do whose other entries are small and scattered.
    vectors = 0.15 * np.sin(np.arange(rank * n, dtype=np.float32) ** 2).reshape(rank, n)
    vectors[0] = start
    # The size's multiplier starts between the slopes of the members and those of the others.
    slopes = between @ vectors[0] + outside + own / 2
    place = min(max(int(total), 0), n - 1)
    outside -= np.partition(slopes, place)[place]
    excess, shift = vectors.sum(axis=1, dtype=float), np.zeros(n)
    excess[0] -= total
    _sweep(between, own, outside, room, penalty, vectors, excess, np.zeros((3, rank)), shift)
    return shift


@vectorised
def _dot(between: np.ndarray, i: int, vectors: np.ndarray, axis: int) -> float:
    product = np.float32(0)
    for j in range(len(between)):
        product += between[i, j] * vectors[axis, j]
    return float(product)


@vectorised
def _sphere(along: float, across: float, own: float, room: int) -> tuple[float, float]:
    """The centre of the sphere on which own·|w|² + 2 pull·w is least, and the curvature there.

    `along` is the pull's first entry, and `across` the sum of its other squares. A count above 1
    lies outside the sphere between any two neighbouring whole numbers, and inside the one between
    0 and `room`. Where neither binds, the curvature is its own, and the shift is 0.
    """
    centre = min(max(np.floor(-along / own), 0), room - 1) + 0.5
    curvature = 2 * np.sqrt((along + own * centre) ** 2 + across)
    if curvature > own and room > 1:
        centre = room / 2
        curvature = max(np.sqrt((along + own * centre) ** 2 + across) / centre, own)
    return centre, curvature + 1e-30


@kernel
def _sweep(
    between: np.ndarray,
    own: np.ndarray,
    outside: np.ndarray,
    room: np.ndarray,
    penalty: float,
    vectors: np.ndarray,
    excess: np.ndarray,
    scratch: np.ndarray,
    shift: np.ndarray,
) -> None:
    """Move each vector in turn, until `shift` has settled. `excess` is their sum, less the size."""
    rank, pull, price, aim = len(vectors), scratch[0], scratch[1], scratch[2]
    for _ in range(MOST_SWEEPS):
        change, scale = 0.0, 0.0
        for i in range(len(between)):
            across = 0.0
            for axis in range(rank):
                others = penalty * (excess[axis] - vectors[axis, i])
                pull[axis] = _dot(between, i, vectors, axis) + price[axis] + others
                across += pull[axis] * pull[axis] if axis else 0.0
            centre, curvature = _sphere(pull[0] + outside[i], across, own[i], room[i])
            pull[0] += outside[i] + own[i] * centre
            # From here on, points are measured from the centre. The best is −pull / curvature.
            radius_squared, length_squared = 0.0, 1e-60
            for axis in range(rank):
                best = -pull[axis] / curvature
                now = vectors[axis, i] - (0.0 if axis else centre)
                aim[axis] = best + OVERSHOOT * (best - now)
                radius_squared += best * best
                length_squared += aim[axis] * aim[axis]
            stretch = np.sqrt(radius_squared / length_squared)
            for axis in range(rank):
                moved = aim[axis] * stretch + (0.0 if axis else centre)
                excess[axis] += moved - vectors[axis, i]
                vectors[axis, i] = moved
            # A row's shift matters to the bound as far as its count is from a whole number.
            fractional = across / (curvature * curvature)
            change += fractional * abs(own[i] - curvature - shift[i])
            scale += fractional * curvature
            shift[i] = own[i] - curvature
        for axis in range(rank):
            price[axis] += penalty * excess[axis]
        if change <= SETTLED * scale:
            return
