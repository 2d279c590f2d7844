"""DistinctHits: a MILP with a variable for each close pair that may matter.

Call the side that has fewer rows, the members or those left out, the *few*. Either way, φ is linear
in x, less w for each close pair among the few. Leaving pairs out can only raise it, so the solver's
bound holds. The model has the pairs of the rows that are likeliest to be among the few, and gains
more whenever an answer makes use of a pair that it lacks.
"""

from typing import Any

import numpy as np
from scipy import sparse

from divsel.model.check import relative_gap
from divsel.model.constraints.apart import clique_rows
from divsel.model.linear import dot, pyomo
from divsel.model.objectives.hits import ExpectedDistinctHits
from divsel.optimise.job import Job
from divsel.optimise.kinds import Kinds
from divsel.optimise.milp import base_model, lower_the_bound
from divsel.optimise.routes import pair_sum

MATRIX_ROWS, DENSE = 2_000, 6
"""Up to so many rows, with more close pairs than that for each, the convex bound does better."""
FEW_PAIRS, ROOM = 300, 2.5
"""With more pairs than the first, the model starts with so many rows for each of the few."""
CLIQUE_ROWS, LEVELS, MOST_IN_CLIQUE = 3_000, (0, 0.1, 0.25), 8
"""Cliques are sought among the pairs above each level, as a light pair weakens a clique's rows."""
GAP = 5e-7


def prove(job: Job) -> None:
    """Choose between this model and the route of any sum over pairs."""
    problem, measure = job.problem, job.problem.measure
    assert isinstance(measure, ExpectedDistinctHits)
    route, n_rows = job.route, problem.n_rows
    is_dense = n_rows <= MATRIX_ROWS and measure.pairs.nnz > DENSE * n_rows
    is_one_of_many = route.branching and n_rows <= pair_sum.SMALL_KINDS
    if job.solver is None or is_one_of_many or (is_dense and route.presolve):
        job.route = route._replace(branching=route.closed_forms)  # never for a named solver
        pair_sum.prove(job)
        return
    job.kinds = Kinds(problem, measure.pairs)
    best_first = np.cumsum(np.sort(measure.gains)[::-1])
    job.spare_bound = float(best_first[problem.min_size - 1 : problem.max_size].max())
    try:
        job.search(0)
        job.search(shakes=8)
        _solve(job, measure)
    finally:
        job.prefer_best_ranked()


def _solve(job: Job, measure: ExpectedDistinctHits) -> None:
    n_rows, pairs = job.problem.n_rows, measure.pairs
    overlap = sparse.csr_array(pairs + pairs.T)
    size = job.problem.min_size if job.members is None else len(job.members)
    most_are_in = 2 * size > n_rows
    modelled = np.full(n_rows, pairs.nnz <= FEW_PAIRS)
    few, room = (job.counts == 1) != most_are_in, ROOM
    while True:
        worth = measure.gains - overlap @ job.counts
        likeliest = np.argsort(worth if most_are_in else -worth, kind="stable")
        modelled[likeliest[: int(room * few.sum())]] = True
        modelled |= few
        model = base_model(job)
        goal = _formulate(model, measure, modelled, most_are_in)
        point, _, finished, _ = lower_the_bound(job, model, goal, measure.chances.max())
        if point is None or not finished or relative_gap(job.value, job.bound) <= GAP:
            return
        few = (point == 1) != most_are_in
        lacking = few & ~modelled
        if not (overlap @ few)[lacking].any():
            return  # the model was exact there, so it is the solver that left a gap
        room *= 1.5
        job.search(0)


def _formulate(
    model: Any, measure: ExpectedDistinctHits, modelled: np.ndarray, most_are_in: bool
) -> Any:
    """An expression that is at least φ, and is φ if only modelled rows are among the few."""
    pyo, x, rows = pyomo(), list(model.x.values()), np.flatnonzero(modelled)
    gains, constant = measure.gains, 0.0
    # A row is among the few if `base + sign * x` is 1.
    base, sign = (1, -1) if most_are_in else (0, 1)
    if most_are_in:  # x_i x_j = x_i + x_j − 1 + (1 − x_i)(1 − x_j)
        gains = gains - measure.pairs.sum(axis=0) - measure.pairs.sum(axis=1)
        constant = float(measure.pairs.sum())
    pairs = measure.pairs[rows][:, rows].tocoo()
    model.both = pyo.Var(range(pairs.nnz), bounds=(0, 1))
    both, x_of = list(model.both.values()), [x[row] for row in rows]
    for product, i, j in zip(both, pairs.row.tolist(), pairs.col.tolist()):
        model.rows.add(dot([sign, sign, -1], [x_of[i], x_of[j], product]) <= 1 - 2 * base)
    for members, products in _cliques(pairs):
        variables = [x_of[i] for i in members] + [both[i] for i in products]
        # Any t + 1 or t of a clique's rows make exactly t Σ − t (t + 1) / 2 pairs; others, more.
        for t in range(1, min(len(members) - 1, MOST_IN_CLIQUE)):
            weights = [sign * t] * len(members) + [-1] * len(products)
            model.rows.add(dot(weights, variables) <= t * (t + 1) // 2 - t * base * len(members))
    return dot(np.append(gains, -pairs.data), x + both) + constant


def _cliques(pairs: sparse.coo_array) -> list[tuple[np.ndarray, np.ndarray]]:
    """Sets of three or more rows that are all close, each with the numbers of its pairs."""
    if not pairs.nnz or pairs.shape[0] > CLIQUE_ROWS:
        return []
    number, weight = np.zeros(pairs.shape, np.int32), pairs.toarray()
    number[pairs.row, pairs.col] = np.arange(pairs.nnz)
    found = set[tuple[int, ...]]()
    for level in LEVELS:
        cover = clique_rows(weight + weight.T > level)
        found.update(map(tuple, np.split(cover.indices, cover.indptr[1:-1])))
    cliques = [np.array(members) for members in sorted(found) if len(members) > 2]
    return [(c, number[np.ix_(c, c)][np.triu_indices(len(c), 1)]) for c in cliques]
