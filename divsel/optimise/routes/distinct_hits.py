"""DistinctHits: a MILP with a variable for each close pair that may matter.

Call the side that has fewer rows, the members or those left out, the *few*. Either way, φ is linear
in x, less w for each close pair among the few. Leaving pairs out can only raise it, so the solver's
bound holds. The model has the pairs of the rows that are likeliest to be among the few, and gains
more whenever an answer makes use of a pair that it lacks.
"""

from typing import Any, cast

import numpy as np
from scipy import sparse

from divsel.model.check import relative_gap
from divsel.model.linear import dot, pyomo
from divsel.model.milp import add_rows
from divsel.model.objectives.hits import ExpectedDistinctHits
from divsel.optimise.cliques import clique_cuts
from divsel.optimise.job import Job
from divsel.optimise.kinds import Kinds
from divsel.optimise.milp import base_model, lower_the_bound, typical_gain
from divsel.optimise.pair_bounds import SHIFT_KINDS, SMALL_KINDS
from divsel.optimise.routes import pair_sum
from divsel.optimise.tabu import search_tabu

MATRIX_ROWS, DENSE = 2_000, 6
"""Up to `MATRIX_ROWS` rows, with over `DENSE` close pairs each, the convex bound does better."""
SMALL_ROWS = 150
"""Up to this many rows at one size, half as many pairs are enough for that."""
FEW_PAIRS, ROOM = 3_000, 3.0
"""With more than `FEW_PAIRS` pairs, the first model has `ROOM` rows for each of the few."""
MOST_PAIRS = 50_000
"""With more in a model, HiGHS would run out the usual time limit, so "auto" stops before it."""
GAP, TABU_WORK = 5e-7, 0.1


def prove(job: Job) -> None:
    """Choose between this model and the route of any sum over pairs."""
    problem, measure = job.problem, cast(ExpectedDistinctHits, job.problem.measure)
    policy, n_rows = job.policy, problem.n_rows
    is_small = n_rows <= SMALL_ROWS and problem.min_size == problem.max_size
    many_pairs = DENSE * n_rows / (2 if is_small else 1)
    takes_most = 2 * problem.min_size > n_rows and policy.closed_forms  # the MILP is weak there
    is_dense = (
        n_rows <= (SHIFT_KINDS if takes_most else MATRIX_ROWS) and measure.pairs.nnz > many_pairs
    )
    is_one_of_many = policy.branching and n_rows <= SMALL_KINDS
    if job.solver is None or is_one_of_many or (is_dense and policy.presolve):
        job.policy = policy._replace(branching=policy.closed_forms)  # never for a named solver
        pair_sum.prove(job)
        return
    job.kinds = Kinds(problem, measure.pairs)
    best_first = np.cumsum(np.sort(measure.gains)[::-1])
    job.fallback_bound = float(best_first[problem.min_size - 1 : problem.max_size].max())
    try:
        job.search(0)
        job.search_lagrangian()
        job.search(perturbations=8)
        if measure.pairs.nnz > FEW_PAIRS:
            search_tabu(job, TABU_WORK)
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
    # A row whose pairs the model lacks seems to gain this much, so the solver favours it.
    apparent_gain = overlap.sum(axis=1) - measure.gains if most_are_in else measure.gains
    likeliest = np.argsort(-apparent_gain, kind="stable")
    while True:
        modelled[likeliest[: int(room * few.sum())]] = True
        modelled |= few
        is_huge = overlap[modelled][:, modelled].nnz > 2 * MOST_PAIRS
        if is_huge and job.policy.closed_forms and job.patience.is_usual:
            search_tabu(job, 10 * TABU_WORK)
            return
        model = base_model(job)
        goal = _formulate(job, model, modelled, most_are_in)
        point, _, finished, _ = lower_the_bound(job, model, goal, typical_gain(measure.chances))
        if point is None or not finished or relative_gap(job.value, job.bound) <= GAP:
            return
        few = (point == 1) != most_are_in
        lacking = few & ~modelled
        if not (overlap @ few)[lacking].any():
            return  # the model was exact there, so it is the solver that left a gap
        room *= 2
        search_tabu(job, TABU_WORK)


def _formulate(job: Job, model: Any, modelled: np.ndarray, most_are_in: bool) -> Any:
    """An expression that is at least φ, and is φ if only modelled rows are among the few."""
    problem, measure = job.problem, cast(ExpectedDistinctHits, job.problem.measure)
    n_rows, every, gains, constant = problem.n_rows, measure.pairs.tocoo(), measure.gains, 0.0
    # z = base + sign · x is 1 for the few.
    base, sign = (1, -1) if most_are_in else (0, 1)
    if most_are_in:  # x_i x_j = x_i + x_j − 1 + z_i z_j
        gains, constant = gains - every.sum(axis=0) - every.sum(axis=1), float(every.sum())
    kept = modelled[every.row] & modelled[every.col]
    pairs = sparse.coo_array((every.data[kept], (every.row[kept], every.col[kept])), every.shape)

    # Rows over z and y: first y ≥ z_i + z_j − 1, and then the cliques.
    ends = np.column_stack([*pairs.coords, n_rows + np.arange(pairs.nnz)]).ravel()
    matrix = sparse.csr_array(
        (np.tile([1.0, 1.0, -1.0], pairs.nnz), ends, 3 * np.arange(pairs.nnz + 1)),
        (pairs.nnz, n_rows + pairs.nnz),
    )
    limits = np.ones(pairs.nnz)
    if pairs.nnz:
        on_x = sparse.csr_array(
            sparse.vstack([job.kinds.rows[0], np.outer([1, -1], np.ones(n_rows))])
        )
        room = np.append(job.kinds.rows[1], [problem.max_size, -problem.min_size])
        room -= base * on_x.sum(axis=1)
        on_x.resize((len(room), matrix.shape[1]))
        relaxed = sparse.csr_array(sparse.vstack([sign * on_x, matrix])), np.append(room, limits)
        cost = np.append(-sign * gains, pairs.data)
        cuts, most = job.run(lambda: clique_cuts(cost, relaxed, pairs, job.seconds_left))
        matrix, limits = sparse.csr_array(sparse.vstack([matrix, cuts])), np.append(limits, most)

    model.both = pyomo().Var(range(pairs.nnz), bounds=(0, 1))
    variables, is_z = [*model.x.values(), *model.both.values()], matrix.indices < n_rows
    limits -= base * matrix[:, :n_rows].sum(axis=1)
    matrix.data = np.where(is_z, sign, 1) * matrix.data
    add_rows(model, variables, matrix, limits, job.build_timer())
    return dot(np.append(gains, -pairs.data), variables) + constant
