"""Can it select diverse, informative prediction intervals, and control how often they miss?"""

import sys

import numpy as np
import pandas as pd
from chembl import POTENT, compounds

import divsel

table = compounds()
# The rule is fixed beforehand. An interval is informative if it is on one side of POTENT.
table["low"], table["high"] = (table.predicted + side * table.spread for side in (-1, 1))
table["missed"] = ~table.activity.between(table.low, table.high)
table["ring"] = divsel.scaffolds(table.smiles)
informative = table[(table.low > POTENT) | (table.high < POTENT)]
print(f"{informative.missed.mean():.1%} of the {len(informative)} informative intervals miss.")

runs = []
for seed in range(3 if "--small" in sys.argv else 1000):
    shuffled = table.sample(frac=1, random_state=seed)
    known, new = shuffled[:550], shuffled[550:]
    for fcr in (0.1, 0.2, 0.3):
        result = divsel.select_regions(
            known[["low", "high"]],
            known.activity,
            new[["low", "high"]],
            confidence_cal=known.spread,
            confidence_new=new.spread,
            fcr=fcr,
            exclude=POTENT,
            objective=divsel.Coverage("ring"),
            order="prediction",
            max_size=20,
            z_cal=known,
            z_new=new,
        )
        missed = new.missed[result.ids].sum() / max(len(result), 1)
        runs.append({"alpha": fcr, "FCR": missed, "size": len(result), "scaffolds": result.value})
by_level = pd.DataFrame(runs).groupby("alpha")
print(by_level.mean().assign(se=by_level.FCR.std() / np.sqrt(by_level.size())).round(3))
