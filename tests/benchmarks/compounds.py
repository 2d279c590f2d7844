"""Real requests on Biogen's public ADME set: their time, and how often they come back empty."""

from functools import partial

import joblib
import numpy as np
import pandas as pd
from rdkit import Chem
from rdkit.Chem.rdFingerprintGenerator import GetMorganGenerator
from rdkit.SimDivFilters.rdSimDivPickers import MaxMinPicker

import divsel
from divsel import Apart, Budget, Quota, Sharpe
from divsel.strategies.hindsight import optima
from tests.benchmarks import data
from tests.benchmarks.timing import show, timed

SHARPE = Sharpe("tanimoto", "smiles")
REQUESTS = {
    "Sharpe": {"objective": SHARPE},
    "smallest series": {"objective": divsel.Underrepresentation("series")},
    "Sharpe, at most 48": {"objective": SHARPE, "max_size": 48},
    "scaffolds on 96 wells": {"objective": divsel.Coverage("scaffold"), "max_size": 96},
    "every series at 18%": {"constraints": [Quota(0.18, on="series")]},
    "Sharpe, 1,500 atoms": {"objective": SHARPE, "constraints": [Budget(1500, "heavy_atoms")]},
    "no pair above 0.4": {"constraints": [Apart(0.4, "tanimoto", "smiles")]},
}


def select(table, name, **options):
    cal, new = table[:1000], table[1000:]
    options |= {"fdr": 0.2, "good_below": 1.5, "z_cal": cal, "z_new": new, **REQUESTS[name]}
    return divsel.select(cal.predicted, cal.measured, new.predicted, **options)


def one_split(table, name, seed):
    table = table.sample(frac=1, random_state=seed)
    result, seconds = timed(partial(select, table, name, n_jobs=1))
    pool, bad = result.last_stage, (table.measured[result.ids] >= 1.5).sum()
    possible = len(result) or any(
        value > pool.candidates.measure.empty for value in optima(pool, pool.sweep.steps[::10])
    )
    return {"request": name, "empty": float(not len(result)) if possible else np.nan} | {
        **{"value": result.value, "size": len(result), "fdr": bad / max(len(result), 1)},
        **{"proven": result.status != "feasible", "seconds": seconds},
    }


def against_rdkit(smiles, size):
    morgan = GetMorganGenerator(radius=2, fpSize=2048)
    prints = [morgan.GetFingerprint(Chem.MolFromSmiles(text)) for text in smiles]
    problem = divsel.Problem(smiles, divsel.MaxMin("tanimoto"), size, size)
    picks = (MaxMinPicker().LazyBitVectorPick(prints, len(prints), size, seed=s) for s in range(20))
    theirs, ours = np.array([problem.value(list(p)) for p in picks]), divsel.solve(problem)
    assert ours.value >= theirs.max()
    return {"rows": len(smiles), "size": size, "divsel": ours.value, "status": ours.status} | {
        **{"seconds": ours.seconds, "RDKit, mean": theirs.mean(), "best of 20": theirs.max()},
        "gain, %": 100 * (ours.value / theirs.mean() - 1),
    }


def run(args):
    if (tables := data.adme()) is None:
        return
    table, names = pd.concat(tables), list(REQUESTS)[: 2 if args.quick else None]
    table["scaffold"], rows = divsel.scaffolds(table.smiles), []
    select(table, names[-1])  # compiles
    for name in names:
        result, seconds = timed(partial(select, table, name))
        rows.append(
            {"request": name, "value": result.value, "size": len(result), "status": result.status}
            | {"plain": result.conformal_value, "seconds": seconds}
        )
    show("The given split", rows)

    seeds = range(args.seed, args.seed + (1 if args.quick else 10))
    splits = (joblib.delayed(one_split)(table, name, seed) for name in names for seed in seeds)
    runs = pd.DataFrame(joblib.Parallel(1 if args.quick else -1)(splits)).groupby(
        "request", sort=False
    )
    show(
        f"{len(seeds)} random splits, each on one core (empty: where some step has a valid set)",
        runs.mean().assign(slowest=runs.seconds.max()).reset_index(),
    )

    smiles = tables[1].sort_values("predicted", kind="stable").smiles
    cases = [(50, 10), (100, 10), (100, 30), (200, 20), (341, 20), (341, 96), (500, 48)]
    rows = [against_rdkit(smiles[:a], k) for a, k in cases[: 1 if args.quick else None]]
    show("MaxMin against RDKit's MaxMinPicker", rows)
