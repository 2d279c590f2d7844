"""Why does the relaxed method need 1.3α, what does it lose, and does a repair help?"""

import sys

import pandas as pd
from chembl import POTENT, compounds

import divsel
from divsel.heuristics import relax_and_repair, relax_and_round

table, rows = compounds(), {}
objectives = divsel.Sharpe("tanimoto"), divsel.Markowitz("tanimoto", gamma=0.15)
pickers = {"integer optimum": None, "relaxed": relax_and_round, "repaired": relax_and_repair}
for objective in objectives:
    for name, picker in pickers.items():
        runs = divsel.simulate(
            *(table.predicted, table.activity, table.smiles, 300, 60),
            repeats=3 if "--small" in sys.argv else 500,
            fdr=0.2,
            good_above=POTENT,
            objective=objective,
            order="prediction",
            solver="native",
            picker=picker,
        ).runs
        if picker is None:
            optimum = runs.value.mean()
        rows[type(objective).__name__, name] = {
            "not self-consistent": 1 - runs.valid.mean() if picker else 0,
            "value": runs.value.mean(),
            "loss, %": 100 * (1 - runs.value.mean() / optimum),
            "size": runs["size"].mean(),
            "FDR": runs.fdp.mean(),
            "its se": runs.fdp.sem(),
        }
print(pd.DataFrame(rows).T.round(3).to_string())
