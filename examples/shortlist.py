"""Which compounds should I buy, if at most a fifth may be weak and I want them all different?"""

import sys

from chembl import POTENT, compounds

import divsel

table = compounds()
measured, library = table[:450], table[450:]

result = divsel.select(
    measured.predicted,
    measured.activity,
    library.predicted,
    fdr=0.2,
    good_above=POTENT,
    objective=divsel.Sharpe("tanimoto", on="smiles"),
    z_cal=measured,
    z_new=library,
)
picks = library.loc[result.ids]
print(result, picks[["smiles", "predicted"]].head(), sep="\n\n")
print(f"\nIn truth, {(picks.activity <= POTENT).sum()} of these {len(picks)} picks are weak.")

if "--plot" in sys.argv:
    divsel.plots.overview(result).savefig("shortlist.png")
