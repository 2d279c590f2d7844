"""The field's public instances of max-sum, max-min and p-median, against their published values."""

import gzip
from functools import lru_cache

import numpy as np
import pandas as pd
from scipy import sparse
from scipy.optimize import Bounds, LinearConstraint, milp
from scipy.sparse.csgraph import shortest_path
from scipy.spatial.distance import pdist, squareform

import divsel
from tests.benchmarks.data import ADME
from tests.benchmarks.timing import geometric_mean, show, timed

FOLDER = ADME.parent / "instances"
OBJECTIVES = {"sum": divsel.MaxSum, "min": divsel.MaxMin, "median": divsel.Representative}
TIME_LIMIT = 60


@lru_cache(maxsize=1)
def matrix_of(name):
    if (path := FOLDER / f"{name}.tsp.gz").exists():
        lines = map(str.split, gzip.decompress(path.read_bytes()).decode().splitlines())
        points = [line[1:3] for line in lines if line and line[0].isdecimal()]
        return squareform(np.floor(pdist(np.array(points, float)) + 0.5))  # TSPLIB's rounding
    numbers = gzip.decompress((FOLDER / f"{name}.txt.gz").read_bytes()).decode().splitlines()
    head, *lines = [line.split() for line in numbers if line.strip()]
    n, is_graph = int(head[0]), name.startswith("pmed")
    edges = np.array(lines if is_graph else lines[: n * (n - 1) // 2], float)
    ends, matrix = np.sort(edges[:, :2].astype(int) - is_graph, axis=1), np.zeros((n, n))
    matrix[*ends.T] = edges[:, 2]  # of an edge that is given twice, the later counts
    return shortest_path(matrix, directed=False) if is_graph else matrix + matrix.T


def solved(matrix, problem, size, time_limit):
    """With the time to check the matrix."""
    objective = OBJECTIVES[problem](metric="precomputed")
    return timed(
        lambda: divsel.solve(divsel.Problem(matrix, objective, size, size), time_limit=time_limit)
    )


def textbook_median(matrix, size):
    """Seconds for HiGHS on the assignment model, which is cut off at the time limit."""
    n, eye = len(matrix), sparse.eye_array
    ones = np.ones((1, n))
    rows = sparse.block_array(
        [
            [None, sparse.kron(eye(n), ones)],
            [-sparse.kron(ones.T, eye(n)), eye(n * n)],
            [ones, None],
        ]
    )
    limits = [np.concatenate([np.ones(n), np.full(n * n, end), [size]]) for end in (-np.inf, 0)]
    model = {
        "constraints": LinearConstraint(rows, *limits),
        "bounds": Bounds(0, 1),
        "integrality": np.arange(n + n * n) < n,
    }
    options = {"time_limit": TIME_LIMIT, "mip_rel_gap": 1e-6}
    return min(
        timed(lambda: milp(np.append(0 * ones, matrix), options=options, **model))[1], TIME_LIMIT
    )


def one_case(case, with_rivals=True):
    matrix, sign = matrix_of(case.name), -1 if case.problem == "median" else 1
    solution, seconds = solved(matrix, case.problem, case.size, TIME_LIMIT)
    wanted = sign * case.value - 1e-6 * case.value
    row = {
        "case": case.name,
        "problem": case.problem,
        "size": case.size,
        "published": f"{case.value:.10g}",
    }
    row |= {
        "ours": f"{sign * solution.value:.10g}",
        "bound": f"{sign * solution.bound:.10g}",
        "gap": solution.gap,
    }
    row |= {
        "reached": solution.value >= wanted,
        "route": solution.proved_by,
        "seconds": seconds,
        "theirs": case.published_seconds,
    }
    if case.problem == "sum":
        row["reached in 2 s"] = solved(matrix, "sum", case.size, 2)[0].value >= wanted
    if case.problem == "median" and with_rivals:
        row["theirs"] = textbook_median(matrix, case.size)
    return row


def run(args):
    small = squareform(pdist(np.random.default_rng(0).normal(size=(70, 9))))
    for problem in OBJECTIVES:  # so that compiling is not timed
        solved(small, problem, 6, 1)
    if not FOLDER.is_dir():
        return
    cases = pd.read_csv(FOLDER / "values.csv")
    cases = cases[cases.name.isin(["GKD_d_1_n100_coor", "pmed1"])] if args.quick else cases
    table = pd.DataFrame(map(one_case, cases.itertuples()))
    show("The field's instances. For p-median, theirs is HiGHS on the textbook model", table)
    table["speed-up"] = table.theirs / table.seconds.where(table.route.notna(), TIME_LIMIT)
    totals = table.groupby("problem", sort=False).agg(
        cases=("case", "size"),
        reached=("reached", "sum"),
        proven=("route", "count"),
        widest_gap=("gap", "max"),
        speed_up=("speed-up", geometric_mean),
    )
    show("In all", totals.reset_index())
