"""The examples' compounds: 1,017 from ChEMBL (assay CHEMBL2321810), which ship with RDKit.

Run it to save them as measured.csv, library.csv and earlier.csv, for trying the command.
"""

from pathlib import Path

import numpy as np
import pandas as pd
from rdkit import Chem, RDConfig
from rdkit.Chem.rdFingerprintGenerator import GetMorganGenerator
from sklearn.ensemble import RandomForestRegressor

POTENT = 6.5  # about the median activity
MORGAN = GetMorganGenerator(radius=2, fpSize=2048)


def measurements() -> pd.DataFrame:
    """All the compounds' SMILES and activities, in random order."""
    folder = Path(RDConfig.RDContribDir, "FreeWilson", "data")
    table = pd.read_csv(
        folder / "CHEMBL2321810.smi", sep=" ", names=["smiles", "id"], index_col="id"
    )
    table["activity"] = pd.read_csv(folder / "CHEMBL2321810_act.csv", index_col="Name").Act
    return table.sample(frac=1, random_state=0)


def bits(smiles: pd.Series) -> np.ndarray:
    """Morgan fingerprints, a row each."""
    return np.array([MORGAN.GetFingerprintAsNumPy(Chem.MolFromSmiles(text)) for text in smiles])


def compounds() -> pd.DataFrame:
    """717 compounds in random order, predicted by a forest that was trained on the other 300."""
    table = measurements()
    table["atoms"] = [Chem.MolFromSmiles(text).GetNumHeavyAtoms() for text in table.smiles]
    table["size"] = pd.qcut(table.atoms, 3, labels=["small", "medium", "large"]).astype(str)

    prints = bits(table.smiles)
    forest = RandomForestRegressor(200, max_features="sqrt", random_state=0)
    forest.fit(prints[:300], table.activity[:300])
    votes = np.array([tree.predict(prints[300:]) for tree in forest.estimators_])
    return table[300:].assign(predicted=votes.mean(axis=0), spread=votes.std(axis=0)).round(4)


if __name__ == "__main__":
    table = compounds()
    table[:450].to_csv("measured.csv")
    table[450:].drop(columns="activity").to_csv("library.csv")
    measurements()[:300].to_csv("earlier.csv")
    print("Wrote measured.csv, library.csv and earlier.csv.")
