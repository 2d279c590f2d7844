"""Made-up tables for the check of the tables, for "at least" and for the estimate."""

import numpy as np
import pandas as pd

import divsel
from divsel.cleaning.steps import clean
from divsel.conformal.differences import differences
from divsel.data.options import Options
from divsel.data.rows import Data
from divsel.learn.features import stack, to_learn_from
from divsel.learn.kernel_ridge import learner_for
from tests.cases import draw_predictions

SPLITS = ["plain", "tiny", "tied", "groups", "replicates", "learned", "few values", "uneven"]
# measured rows, candidates, wells; and how the predictions are drawn
PLATES = {
    "useful": (150, 120, 12, {"base": -0.5}),
    "useless": (150, 120, 12, {"skill": 0, "base": 0}),
    "tied": (150, 120, 12, {"levels": 3, "base": -0.5}),
    "tiny": (8, 6, 2, {"base": -0.5}),
    "wild": (300, 2_000, 40, {"base": -0.5}),
    "learned": (150, 120, 24, {"base": -0.5}),
}


def found_to_differ(pred_cal, y, pred_new, z_cal, z_new, objective=None):
    """The check alone. With no predictions, `z` is also what the model learns from."""
    options = Options.of(size=1, objective=objective, good_above=0, n_jobs=1)
    features = None if pred_cal is not None else to_learn_from(stack(z_cal, z_new))
    data = clean(Data.of(pred_cal, y, pred_new, z_cal, z_new, options, features), options)
    return bool(differences(data, learner_for(data, options), 0))


def a_random_split_differs(kind, seed):
    rng = np.random.default_rng([seed, 21])
    n, m = {"tiny": (9, 14), "uneven": (40, 5_000)}.get(kind, (200, 300))
    z = pd.DataFrame(rng.normal(size=(n + m, 4)), columns=list("abcd"))
    z = (z > 0.5) * 1.0 if kind == "few values" else z.round() if kind == "tied" else z
    pred, objective = z.a, divsel.Sharpe(on=list("abcd"))
    y = pd.Series(rng.normal(pred - pred.mean()))
    if kind == "groups":
        z["group"], objective = rng.zipf(1.6, n + m).astype(str), divsel.Coverage("group")
    measured, new = np.arange(n), np.arange(n, n + m)
    if kind == "replicates":  # the good rows were measured again
        measured = np.concatenate([measured, *[np.flatnonzero(y[:n] > 0)] * 2])
    tables = z.iloc[measured], z.iloc[new]
    if kind in ("learned", "few values"):
        return found_to_differ(None, y[measured], None, *tables, objective)
    return found_to_differ(pred[measured], y[measured], pred[new], *tables, objective)


def a_plate(kind, seed, **options):
    """The plate, and which candidates are good. The bad rows are the outliers."""
    (n, m, size, drawn), rng = PLATES[kind], np.random.default_rng([seed, 13])
    pred, good = draw_predictions(rng, n + m, **drawn)
    z = rng.normal(size=(n + m, 2)) * (1 + ~good[:, None])
    if kind == "wild":  # one prediction in 50 is the highest of all, and says nothing
        is_wild = rng.random(n + m) < 0.02
        pred = np.where(is_wild, 10 + rng.exponential(5, n + m), pred)
    options = {"size": size, "solver": "native", "n_jobs": 1, "assume_random": True} | options
    if kind == "learned":
        x = np.column_stack([pred, z])
        plate = divsel.DiverseSelector(**options).screen(x[:n], good[:n], x[n:], z[:n], z[n:])
    else:
        plate = divsel.select(pred[:n], good[:n], pred[n:], z_cal=z[:n], z_new=z[n:], **options)
    return plate, good[n:]


def how_plates_fare(kind, seeds, **options):
    """A row for each run. The worst list has every eligible candidate that is bad."""
    rows = []
    for seed in seeds:
        plate, good = a_plate(kind, seed, **options)
        hits, (low, high) = good[plate.indices].sum(), plate.expected_good_interval
        worst = np.flatnonzero(plate.eligible & ~good)
        rows.append(
            {
                "size": len(plate),
                "at least": plate.at_least,
                "wrong": hits < plate.at_least,
                "wrong for the worst list": plate.check(worst).at_least > 0,
                "covered": low <= hits <= high,
                "width": (high - low) / len(plate),
                "has a level": plate.level is not None,
                "FDP / level": (1 - hits / len(plate)) / (plate.level or np.inf),
            }
        )
    return pd.DataFrame(rows)


def enriched(seed):
    """A tenth of the pool is good. All its good rows were measured, and one bad row in eight."""
    rng = np.random.default_rng([seed, 22])
    good = rng.random(2_400) < 0.1
    table = pd.DataFrame({"good": good, "pred": rng.normal(1.8 * good), "weight": 8 - 7 * good})
    measured = table[:2_000][rng.random(2_000) < 1 / table.weight[:2_000]]
    return measured, table[2_000:]


def share_of_bad_picks_when_enriched(seed, **options):
    measured, new = enriched(seed)
    weights = None if options.get("assume_random") else measured.weight
    picks = divsel.select(measured.pred, measured.good, new.pred, weight_cal=weights, **options)
    return (~new.good.iloc[picks.indices]).sum() / max(len(picks), 1)
