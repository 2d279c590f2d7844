"""How far from the optimum are RDKit's MaxMinPicker and a greedy picker, on real molecules?"""

import sys

import numpy as np
from chembl import compounds
from rdkit.SimDivFilters.rdSimDivPickers import MaxMinPicker

import divsel


def rdkit_picker(problem):
    distances = 1 - problem.similarity[np.tril_indices(problem.n_rows, -1)]
    return MaxMinPicker().Pick(distances, problem.n_rows, problem.min_size, seed=1)


smiles = compounds().smiles
problems = [
    divsel.Problem(smiles.sample(100, random_state=seed), divsel.MaxMin("tanimoto"), 12, 12)
    for seed in range(3 if "--small" in sys.argv else 50)
]
pickers = {
    "MaxMinPicker": rdkit_picker,
    "greedy": divsel.heuristics.greedy,
    "local search": divsel.heuristics.local_search,
}
table = divsel.compare(problems, pickers).assign(optimal=lambda t: t.gap < 1e-9)
means = table.groupby("method", sort=False)[
    ["value", "optimum", "proven", "valid", "gap", "optimal"]
]
print(means.mean().round(3))
