"""I have measured 300 compounds and have 48 wells. Is divsel's plate better than my own script's?

The script takes a forest's best predicted compounds, or RDKit's MaxMin among twice as many.
"""

import numpy as np
from chembl import MORGAN, bits, measurements
from rdkit import Chem, DataStructs
from rdkit.SimDivFilters import MaxMinPicker
from sklearn.ensemble import RandomForestRegressor

import divsel

WELLS, POTENT = 48, 7.0

table = measurements()
measured, library = table[:300], table[300:]  # no one below looks at the library's activities

selector = divsel.DiverseSelector(
    objective=divsel.DistinctHits("tanimoto"), size=WELLS, good_above=POTENT
)
plate = selector.screen(measured.smiles, measured.activity, library.smiles)
print(plate)

forest = RandomForestRegressor(100, max_features="sqrt", min_samples_leaf=2, random_state=0)
forest.fit(bits(measured.smiles), measured.activity)
ranked = library.index[np.argsort(-forest.predict(bits(library.smiles)))]
prints = library.smiles.map(lambda text: MORGAN.GetFingerprint(Chem.MolFromSmiles(text)))
spread = MaxMinPicker().LazyBitVectorPick(
    list(prints[ranked[: 2 * WELLS]]), 2 * WELLS, WELLS, seed=0
)


def distinct(ids: list[str]) -> int:
    """How many can be kept with no pair above Tanimoto 0.4, taking the loneliest first."""
    near = {
        i: {j for j in ids if DataStructs.TanimotoSimilarity(prints[i], prints[j]) > 0.4}
        for i in ids
    }
    count = 0
    while near:
        gone, count = min(near.values(), key=len), count + 1
        near = {i: others - gone for i, others in near.items() if i not in gone}
    return count


print(f"\nWhat the plates really hold:\n{'':26}hits  distinct hits")
for name, ids in (
    ("the best predicted", ranked[:WELLS]),
    ("MaxMin among twice as many", ranked[list(spread)]),
    ("divsel", plate.ids),
):
    hits = [i for i in ids if library.activity[i] > POTENT]
    print(f"{name:26}{len(hits):4}{distinct(hits):15}")
