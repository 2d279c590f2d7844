"""Single solves on a thousand rows or more: proofs, and how well a short time limit is kept."""

from functools import partial

import numpy as np
import pandas as pd

import divsel
from divsel import Apart, DistinctHits, MaxMin, Problem, Quota, Sharpe
from tests.benchmarks import data, jobs
from tests.benchmarks.timing import show, timed

SHORT_LIMIT = 3.0


def compounds(seed):
    if (tables := data.adme()) is None:
        return
    rows, sharpe = pd.concat(tables), Sharpe("tanimoto", on="smiles")
    best = rows.nsmallest(1000, "predicted")
    yield "Sharpe, the best predicted ADME compounds", Problem(best, sharpe, 96, 96)
    for draw in range(seed, seed + 3):
        yield "random ones", Problem(rows.sample(1000, random_state=draw), sharpe, 96, 96)
    quota = [Quota(0.18, on="series")]
    yield "the best, with every series at 18%", Problem(best, sharpe, 96, 96, quota)
    yield "the best, with a free size", Problem(best, sharpe)


def features(seed, n_rows):
    rows, on = jobs.table(seed, n_rows), jobs.X
    rows["chance"] = np.random.default_rng(seed).uniform(0.2, 0.9, n_rows)
    size = n_rows // 20
    yield "Sharpe", Problem(rows, Sharpe(on=on), size, size)
    yield "Sharpe, with a free size", Problem(rows, Sharpe(on=on))
    yield "MaxMin", Problem(rows, MaxMin(on=on), size, size)
    yield "Apart", Problem(rows, None, constraints=[Apart(0.8, on=on)])
    hits = DistinctHits(on=on, chance="chance")
    yield "DistinctHits", Problem(rows, hits, size, size)
    yield "DistinctHits, most rows", Problem(rows, hits, 17 * size, 17 * size)


def solved(problems, **limit):
    for name, problem in problems:
        solution, seconds = timed(partial(divsel.solve, problem, **limit))
        sizes = {"rows": problem.n_rows, "picks": len(solution.indices), "s": seconds}
        yield {"problem": name, **sizes, "gap": solution.gap, "proved by": solution.proved_by}


def run(args):
    small = list(solved(features(args.seed, 100), time_limit=0.2))  # loads the kernels and Pyomo
    if args.quick:
        show("Small solves", small)
        return
    show("Real compounds", solved(compounds(args.seed)))
    limited = solved(features(args.seed, 4_000), time_limit=SHORT_LIMIT)
    show(f"With time_limit={SHORT_LIMIT:g}", limited)
