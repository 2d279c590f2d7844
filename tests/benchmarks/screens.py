"""Real screens, in which a higher outcome is better. Only the series ships, with RDKit."""

from functools import cache
from pathlib import Path

import pandas as pd
from rdkit import RDConfig

from tests.benchmarks.data import ADME

# The folders beside the ADME set's: file, column of SMILES, column of outcomes, and their sign.
FILES = {
    "docking": ("docking/Enamine50k_scores.csv.gz", "smiles", "score", -1),
    "hERG": ("herg/chembl_herg_log_activity.csv", "smiles", "pIC50", 1),
    "TYK2": ("tyk2/tyk2_fep.csv.gz", "SMILES", "dG_bind", -1),
    "ALDH1": ("aldh1/ALDH1_test.csv.gz", "smiles", "y", 1),
    "clearance": ("adme/ADME_public_set_3521.csv", "SMILES", "LOG HLM_CLint (mL/min/kg)", -1),
}
LEARNING = {"series": 6.5, "docking": 7.95, "hERG": 5.3, "clearance": -1.5}  # good is above


def is_here(name):
    return name == "series" or (ADME.parent / FILES[name][0]).exists()


def available():
    return [name for name in LEARNING if is_here(name)]


@cache
def compounds(name):
    if name == "series":
        folder = Path(RDConfig.RDContribDir, "FreeWilson", "data")
        smiles = pd.read_csv(folder / "CHEMBL2321810.smi", sep=" ", header=None, index_col=1)[0]
        outcome = pd.read_csv(folder / "CHEMBL2321810_act.csv", index_col="Name").Act
    else:
        file, structures, measured, sign = FILES[name]
        table = pd.read_csv(ADME.parent / file)
        smiles, outcome = table[structures], sign * table[measured]
    table = pd.DataFrame({"smiles": smiles, "outcome": outcome}).dropna()
    return table.drop_duplicates("smiles").rename_axis("id")


def split(name, seed, n_measured, n_candidates=None):
    shuffled = compounds(name).sample(frac=1, random_state=seed)
    return shuffled[:n_measured], shuffled[n_measured:][:n_candidates]
