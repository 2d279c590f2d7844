"""How do I run the paper's method to the letter, with a MILP at every step?"""

import sys

from chembl import POTENT, compounds

import divsel

table = compounds()
measured, library = table[:30], table[30 : 38 if "--small" in sys.argv else 50]

result = divsel.select(
    measured.predicted,
    measured.activity,
    library.predicted,
    fdr=0.3,
    good_above=POTENT,
    objective=divsel.Sharpe("tanimoto", on="smiles"),
    z_cal=measured,
    z_new=library,
    rewards="exact",
    forecast="exchangeable",
    size_bonus=0,
    solver="highs",  # a named solver is called on every distinct drawn problem
)
print(result, result.path().to_string(index=False), sep="\n\n")
