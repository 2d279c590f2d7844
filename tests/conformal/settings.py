"""Requests and data that would reward any leak of the hidden labels."""

import numpy as np
import pandas as pd

import divsel
from tests import naive
from tests.cases import draw_predictions
from tests.custom import CheapAndMany, PairsOnly

N, M = 70, 30
QUOTA = divsel.Quota(min_share=0.2, on="group")
BUDGET = divsel.Budget(70, on="cost")
APART = divsel.Apart(0.97, on=["x", "y"])
UNDER = divsel.Underrepresentation("group")
SHARPE = divsel.Sharpe(on=["x", "y", "group"])
HITS, PLATE = divsel.DistinctHits(on=["x", "y"]), {"fdr": None, "size": 6}
REQUESTS = {
    "underrepresentation": {"objective": UNDER},
    "coverage": {"objective": divsel.Coverage("cost"), "max_size": 6},
    "sharpe": {"objective": SHARPE},
    "markowitz": {"objective": divsel.Markowitz("cosine", gamma=0.1, on=["x", "y"])},
    "maxmin": {"objective": divsel.MaxMin(on=["x", "y"]), "min_size": 4},
    "maxsum": {"objective": divsel.MaxSum(on=["x", "y"], metric="seuclidean"), "max_size": 8},
    "dispersion": {"objective": divsel.MaxMin(on=["x", "y"], metric="cityblock"), "min_size": 4},
    "representative": {
        "objective": divsel.Representative(on=["x", "y"], metric="euclidean"),
        "max_size": 8,
    },
    "representative plate": {"objective": divsel.Representative(on=["x", "y"]), **PLATE},
    # This one reads its rows' places, so it shows any order that the tables leave behind.
    "function": {"objective": divsel.Sharpe(lambda a, b: naive.rbf(np.cumsum(a, 0)), ["x", "y"])},
    "precomputed": {"objective": divsel.Sharpe("precomputed")},
    "sparse": {"objective": divsel.Sharpe("tanimoto")},
    "prediction order": {"objective": SHARPE, "order": "prediction"},
    "quota": {"constraints": [QUOTA]},
    "budget": {"constraints": [BUDGET]},
    "apart": {"constraints": [APART]},
    "all": {"objective": SHARPE, "constraints": [QUOTA, BUDGET, APART]},
    "balanced": {"objective": UNDER, "order": "balanced"},
    "balanced quota": {"constraints": [QUOTA], "order": "balanced"},
    "exchangeable": {"objective": SHARPE, "forecast": "exchangeable"},
    "exact": {"objective": SHARPE, "rewards": "exact", "draws": 2},
    "distinct hits": {"objective": HITS},
    "plate": {"objective": HITS, **PLATE},
    "plain plate": PLATE,
    "plate of groups": {"objective": UNDER, "constraints": [BUDGET], **PLATE},
    "plate with lists": {"objective": SHARPE, "include": [N + 2], "exclude": [N + 3], **PLATE},
    "own": {"objective": CheapAndMany(), "constraints": [PairsOnly()], "draws": 1},
}


def table(rng, size, levels=None, skill=2.0, base=1.0):
    pred, good = draw_predictions(rng, size, levels=levels, skill=skill, base=base)
    z = pd.DataFrame(
        {
            "x": rng.normal(size=size) * (1 + ~good),  # bad rows are the outliers that Sharpe likes
            "y": rng.normal(size=size),
            "group": np.where(
                rng.random(size) < 0.5 * ~good, "c", rng.choice(list("aaabbc"), size)
            ),
            "cost": rng.integers(1, 6, size) + 3 * good,
        }
    )
    return pred, good, z
