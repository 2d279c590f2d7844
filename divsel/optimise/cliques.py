"""Rows that tighten a model with a variable y for each close pair of 0/1 variables z.

Among rows that are all close, Σy ≥ t Σz − t (t + 1) / 2 for each whole t. There are far too many of
these to list, so the linear relaxation is solved again and again, and gains those that it breaks.
They hold for every set, so no proof rests on that relaxation.
"""

from collections.abc import Callable

import numpy as np
from scipy import sparse

ROUNDS, LEAST_BREACH, LEAST_GAIN = 25, 0.02, 0.01
MOST_ROWS, MOST_STARTS, LARGEST_T = 3_000, 400, 6

Inequalities = tuple[sparse.csr_array, np.ndarray]


def clique_cuts(
    cost: np.ndarray,
    rows: Inequalities,
    pairs: sparse.coo_array,
    seconds_left: Callable[[], float],
) -> Inequalities:
    """The clique rows that bind where `cost` is least. The columns are z, then the pairs' y."""
    import highspy

    n_columns, cuts, limits = len(cost), [sparse.csr_array((0, len(cost)))], [np.empty(0)]
    highs = highspy.Highs()
    highs.silent()
    highs.addVars(n_columns, np.zeros(n_columns), np.ones(n_columns))
    highs.changeColsCost(n_columns, np.arange(n_columns, dtype=np.int32), cost)
    (matrix, upper), bounds, binding = rows, [], np.empty(0, np.int64)
    for _ in range(ROUNDS):
        lower = np.full(len(upper), -np.inf)
        highs.addRows(
            len(upper), lower, upper, matrix.nnz, matrix.indptr, matrix.indices, matrix.data
        )
        # Its clock runs on from round to round. Most of the time is kept for the MILP.
        highs.setOptionValue("time_limit", seconds_left() / 2)
        highs.run()
        if highs.getModelStatus() != highspy.HighsModelStatus.kOptimal:
            break
        solution = highs.getSolution()
        binding = np.flatnonzero(np.abs(solution.row_dual[len(rows[1]) :]) > 1e-9)
        bounds.append(highs.getObjectiveValue())
        if len(bounds) > 2 and bounds[-1] - bounds[-2] <= LEAST_GAIN * (bounds[-1] - bounds[0]):
            break
        matrix, upper = _broken(np.array(solution.col_value), pairs)
        if not len(upper):
            break
        cuts.append(matrix)
        limits.append(upper)
    return sparse.csr_array(sparse.vstack(cuts))[binding], np.concatenate(limits)[binding]


def _broken(point: np.ndarray, pairs: sparse.coo_array) -> Inequalities:
    """Grow a clique from each row that is partly in, by whichever row adds most to the breach."""
    n_rows = pairs.shape[0]
    z, y = point[:n_rows], point[n_rows:]
    partly = np.flatnonzero((z > 1e-6) & (z < 1 - 1e-6))[:MOST_ROWS]
    numbers = sparse.csr_array((np.arange(1, pairs.nnz + 1), pairs.coords), pairs.shape)
    number = (numbers + numbers.T)[partly][:, partly].toarray() - 1
    both, found = np.where(number >= 0, y[number], np.inf), {}
    starts = np.arange(len(partly))[:: 1 + len(partly) // MOST_STARTS]
    each = np.arange(len(starts))
    for t in range(1, LARGEST_T + 1) if len(starts) else ():
        breach, adds = t * z[partly[starts]] - t * (t + 1) / 2, t * z[partly] - both[starts]
        member = starts[:, None] == np.arange(len(partly))
        while (growing := adds.max(axis=1) > 1e-6).any():
            at, joining = each[growing], adds.argmax(axis=1)[growing]
            breach[at] += adds[at, joining]
            member[at, joining] = True
            adds[at] -= both[joining]
        for clique in map(np.flatnonzero, member[breach > LEAST_BREACH]):
            products = number[np.ix_(clique, clique)][np.triu_indices(len(clique), 1)]
            found[t, clique.tobytes()] = t, partly[clique], n_rows + products
    columns, weights, ends = list[int](), list[float](), [0]
    for t, members, products in found.values():
        columns += [*members, *products]
        weights += [t] * len(members) + [-1] * len(products)
        ends.append(len(columns))
    matrix = sparse.csr_array((weights, columns, ends), (len(found), len(point)), dtype=float)
    return matrix, np.array([t * (t + 1) / 2 for t, _ in found], float)
