"""Proofs of min 1ᵀΣ1 over k of a rows: each route beside Gurobi, SCIP and the textbook MILP.

Everything runs on one thread, to a gap of 1e-6, and the others are cut off.
"""

import math
from functools import partial
from importlib.util import find_spec

import numpy as np
import pandas as pd
from threadpoolctl import threadpool_limits

import divsel
from tests.benchmarks import data
from tests.benchmarks.timing import geometric_mean, show, timed

TANIMOTO = [(79, 45), (100, 10), (130, 90), (134, 48), (150, 20), (170, 47), (200, 93)]
TANIMOTO += [(342, 100), (500, 100), (300, 30), (500, 48)]
RBF = [("k1", 60, 30), ("k1", 100, 40), ("k2", 100, 40), ("k2", 200, 60)]
GUROBI_LICENCE = 200  # variables of a quadratic model


def by_divsel(matrix, low, high, objective=None, solver="native", **options):
    problem = divsel.Problem(matrix, objective or divsel.Sharpe("precomputed"), low, high)
    solution = divsel.solve(problem, solver, **options)
    return solution if solution.status == "optimal" else None


def by_gurobi(matrix, size, cut_off):
    import gurobipy

    settings = {"OutputFlag": 0, "Threads": 1, "MIPGap": 1e-6, "TimeLimit": cut_off}
    model = gurobipy.Model(env=gurobipy.Env(params=settings))
    x = model.addMVar(len(matrix), vtype="B")
    model.addConstr(x.sum() == size)
    model.setObjective(x @ matrix @ x)
    model.optimize()
    return model.ObjVal, model.Runtime


def by_scip(matrix, size, cut_off):
    import pyscipopt

    model = pyscipopt.Model()
    model.hideOutput()
    model.setParams({"limits/gap": 1e-6, "limits/time": cut_off})
    x, top = [model.addVar(vtype="B") for _ in matrix], model.addVar()
    pairs = (2 * matrix[i, j] * x[i] * x[j] for i, j in zip(*np.triu_indices(len(x), 1)))
    model.addCons(pyscipopt.quicksum(x) == size)
    model.addCons(size + pyscipopt.quicksum(pairs) <= top)
    model.setObjective(top)
    model.optimize()
    return model.getPrimalbound(), model.getSolvingTime()


def by_textbook(matrix, size, cut_off):
    model = divsel.Problem(matrix, divsel.Sharpe("precomputed"), size, size).to_pyomo()
    model.objective.set_value(-model.objective.expr)
    model.objective.sense = 1
    highs = divsel.get_solver("highs", mip_rel_gap=1e-6)
    return timed(partial(highs.solve, model, start=None, time_limit=cut_off))[1]


def one_row(name, matrix, size, cut_off):
    solution, seconds = timed(partial(by_divsel, matrix, size, size), 1 + 4 * (len(matrix) <= 200))
    optimum = math.nan if solution is None else (size / solution.value) ** 2
    row = {"matrix": name, "a": len(matrix), "k": size, "optimum": f"{optimum:.4f}"}
    row |= {"native, s": seconds, "Gurobi, s": math.nan, "SCIP, s": math.nan}
    proof, row["auto, s"] = timed(partial(by_divsel, matrix, size, size, solver="auto"), 3)
    row["auto's proof"] = proof and proof.proved_by
    for rival, module, solve in (("Gurobi", "gurobipy", by_gurobi), ("SCIP", "pyscipopt", by_scip)):
        if find_spec(module) and len(matrix) <= GUROBI_LICENCE:
            value, row[f"{rival}, s"] = solve(matrix, size, cut_off)
            assert not value < optimum * (1 - 2e-6), f"{rival} found a better set"
    # A γ for which the best size is about k: the cost of one more member is then about 1.
    markowitz = divsel.Markowitz("precomputed", gamma=size / 1.1 / np.nan_to_num(optimum, nan=size))
    for label, low, objective in (
        ("from k", size, None),
        ("from 1", 1, None),
        ("Markowitz", 1, markowitz),
    ):
        proof, free = timed(
            partial(by_divsel, matrix, low, None, objective), 1 + 2 * (seconds < 0.1)
        )
        row[label] = free / seconds if proof else math.inf
    return row


def on_highs(name, matrix, cut_off):
    """Seconds with solver="highs", with presolve and without."""
    markowitz = divsel.Markowitz("precomputed", gamma=1 / 20 / matrix.mean())
    sizes = {str(k): (k, k) for k in (len(matrix) // 6, len(matrix) // 2)}
    sizes |= {f"from {k}": (k, None) for k in (len(matrix) // 4, 1)}
    for presolve in (True, False):
        row = {"matrix": name, "presolve": presolve}
        for label, case in (sizes | {"Markowitz": (1, None, markowitz)}).items():
            proof, seconds = timed(
                partial(
                    by_divsel, matrix, *case, solver="highs", presolve=presolve, time_limit=cut_off
                )
            )
            row[label] = seconds if proof else math.inf
        yield row


def run(args):
    cut_off, matrices = 0.2 if args.quick else 10.0, []
    if (tables := data.adme()) is not None:
        smiles = tables[1].sort_values("predicted", kind="stable").smiles
        whole = divsel.Problem(smiles, divsel.Sharpe("tanimoto")).similarity
        matrices += [("Tanimoto", whole[:a, :a].copy(), k) for a, k in TANIMOTO]
    matrices += [(name, data.kernel(data.draw(name, args.seed, a)), k) for name, a, k in RBF]
    by_divsel(matrices[0][1], 10, 20)  # compiles
    by_divsel(matrices[0][1], 10, 10, solver="highs")  # loads Pyomo
    with threadpool_limits(1):
        rows = pd.DataFrame(one_row(*case, cut_off) for case in matrices[-2 * args.quick :])
        side = 16 if args.quick else 60
        trio = matrices[0], matrices[-4], matrices[-1]
        highs = [
            row for name, matrix, _ in trio for row in on_highs(name, matrix[:side, :side], cut_off)
        ]
        small = []
        for name, matrix, _ in trio:
            for size in (10,) if args.quick else (5, 10, 15):
                ours = timed(partial(by_divsel, matrix[:30, :30], size, size), 5)[1]
                ratio = by_textbook(matrix[:30, :30], size, cut_off) / ours
                small.append({"matrix": name, "k": size, "native, s": ours, "speed-up": ratio})
    show("Fixed size; then free sizes on the native route, as multiples of its time", rows)
    ratios = {
        f"{route} against {rival}": rows[f"{rival}, s"] / rows[f"{route}, s"]
        for route in ("native", "auto")
        for rival in ("Gurobi", "SCIP")
    }
    show(
        f"Speed-up, with the others cut off at {cut_off:g} s",
        [
            {"route": rival, "geometric mean": geometric_mean(ratio), "least": ratio.min()}
            for rival, ratio in ratios.items()
            if ratio.notna().any()
        ],
    )
    show(f'Seconds for {side} rows with solver="highs": Sharpe by size, and Markowitz', highs)
    show("Native against the textbook MILP on HiGHS, at a = 30", small)
