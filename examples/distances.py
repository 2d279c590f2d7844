"""From a matrix of distances to a proven optimum, and three heuristics ranked by their gaps."""

import sys

import numpy as np
from scipy.spatial.distance import pdist, squareform

import divsel

POINTS, SIZE = 40 if "--small" in sys.argv else 150, 8
distances = squareform(pdist(np.random.default_rng(0).random((POINTS, 4)), "cityblock"))
problem = divsel.Problem(distances, divsel.MaxMin(metric="precomputed"), SIZE, SIZE)

# HiGHS comes with divsel. The second proof is another solver's if you have one, or else our own.
second = next((name for name in divsel.available_solvers() if name != "highs"), "native")
for solver in ("highs", second):
    solution = divsel.solve(problem, solver)
    print(f"{solution.value:.6f} is {solution.status}, by {solution.proved_by}: {solution.indices}")


def farthest_first(problem):
    """Begin with the farthest pair, and add the row that is farthest from its nearest member."""
    members = list(np.unravel_index(problem.distances.argmax(), problem.distances.shape))
    while len(members) < problem.min_size:
        members.append(problem.distances[members].min(axis=0).argmax())
    return members


def best_of_1000_random(problem):
    rng = np.random.default_rng(0)
    sets = [rng.permutation(problem.n_rows)[: problem.min_size] for _ in range(1000)]
    return max(sets, key=problem.value)


heuristics = {
    "farthest first": farthest_first,
    "best of 1,000 random sets": best_of_1000_random,
    "local search": divsel.heuristics.local_search,
}
ranking = divsel.compare(problem, heuristics).sort_values("gap")
print(ranking[["method", "value", "optimum", "proven", "gap"]].round(4).to_string(index=False))
