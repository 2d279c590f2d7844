"""How do I maximise something of my own: here, the substructures that the picks cover?"""

import numpy as np
import pyomo.environ as pyo
from chembl import POTENT, compounds
from rdkit import Chem
from rdkit.Chem import MACCSkeys

import divsel


class KeysCovered:
    on = "smiles"

    def bind(self, z):  # z holds the columns named in `on`, for all rows
        bound = KeysCovered()
        bound.has = np.array([MACCSkeys.GenMACCSKeys(Chem.MolFromSmiles(s)) for s in z.smiles])
        return bound

    def value(self, indices):
        return self.has[indices].any(axis=0).sum()

    def formulate(self, block, x, size):  # x[i] is 1 if row i is picked
        keys = range(self.has.shape[1])
        block.covered = pyo.Var(keys, bounds=(0, 1))
        holders = [sum(x[i] for i in np.flatnonzero(self.has[:, key])) for key in keys]
        block.needs = pyo.Constraint(keys, rule=lambda b, key: b.covered[key] <= holders[key])
        return sum(block.covered.values())


table = compounds()
known, new = table[:150], table[150:200]
asked = {"fdr": 0.3, "good_above": POTENT, "objective": KeysCovered(), "max_size": 8}
print(
    divsel.select(known.predicted, known.activity, new.predicted, z_cal=known, z_new=new, **asked)
)
