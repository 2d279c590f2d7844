"""The check of the tables, "at least", the estimate, and weights."""

import time
from functools import cache

import joblib
import numpy as np
import pandas as pd
from sklearn.ensemble import RandomForestRegressor

import divsel
from divsel.api import selecting
from divsel.data.molecules import Molecules
from tests.benchmarks import screens
from tests.benchmarks.data import ADME
from tests.benchmarks.timing import show
from tests.conformal import trust_cases

TIME_SPLITS = ADME.parent / "time_splits/chemblKi_SIMPD.csv.gz"
REAL_PLATES = {
    "docking": (8.95, 2_000, 96),
    "hERG": (6.0, 1_000, 96),
    "series": (7.0, 300, 48),
    "clearance": (-1.0, 1_000, 96),
}


def spread(args, work, cases):
    return joblib.Parallel(1 if args.quick else -1)(joblib.delayed(work)(*case) for case in cases)


def differ(measured, candidates, good_above):
    """As the command runs: with the column of predictions, or else learning from the structures."""
    outcomes, objective = measured.outcome - good_above, divsel.DistinctHits("tanimoto")
    tables = measured[["smiles"]], candidates[["smiles"]]
    given = measured.get("predicted"), candidates.get("predicted")
    return trust_cases.found_to_differ(given[0], outcomes, given[1], *tables, objective)


@cache
def herg_bits():
    table = screens.compounds("hERG")
    return pd.DataFrame(Molecules.of(table.smiles, n_jobs=1).bits().toarray(), table.index)


def ranked_by_a_forest(measured, rest, seed):
    forest = RandomForestRegressor(40, max_features="sqrt", min_samples_leaf=2, random_state=seed)
    forest.fit(herg_bits().loc[measured.index], measured.outcome)
    predicted = rest.assign(predicted=forest.predict(herg_bits().loc[rest.index]))
    return predicted.sort_values("predicted", ascending=False)


def by_class(name, seed, good_above, good, bad):
    candidates, rest = screens.split(name, seed, 1_000)
    is_good = rest.outcome > good_above
    return pd.concat([rest[is_good][:good], rest[~is_good][:bad]]), candidates, good_above


def a_second_plate(seed):
    measured, rest = screens.split("hERG", seed, 96)
    rest = ranked_by_a_forest(measured, rest, seed).drop(columns="predicted")
    return pd.concat([measured, rest[:96]]), rest[96:], 6.5


def best_predicted(seed, best, is_given):
    """By a forest that saw 1,000 other rows and whose column is given, or that saw the measured."""
    training, rest = screens.split("hERG", seed, 1_000 if is_given else 300)
    ranked = ranked_by_a_forest(training, rest, seed)
    measured = ranked.loc[rest.index[:300]] if is_given else training
    ranked = ranked.drop(measured.index) if is_given else ranked.drop(columns="predicted")
    others = ranked[best:].sample(1_000 - best, random_state=seed)
    return measured, pd.concat([ranked[:best], others]), 6.5


# Each has its data set, its target, and its tables by seed.
REAL_TABLES = {
    "ALDH1: 300 actives, 150 inactives": (
        "ALDH1",
        0.95,
        lambda s: by_class("ALDH1", s, 0.5, 300, 150),
    ),
    "ALDH1: 300 actives, 300 inactives": (
        "ALDH1",
        0.8,
        lambda s: by_class("ALDH1", s, 0.5, 300, 300),
    ),
    "hERG: 150 above 6.5, 150 below": ("hERG", 0.95, lambda s: by_class("hERG", s, 6.5, 150, 150)),
    "hERG: a random plate and the next": ("hERG", 0.95, a_second_plate),
    "hERG: the best 1,000, given": ("hERG", 1.0, lambda s: best_predicted(s, 1_000, True)),
    "hERG: the best 1,000, learned": ("hERG", 1.0, lambda s: best_predicted(s, 1_000, False)),
    "hERG: the best 100 in 1,000, given": ("hERG", 0.7, lambda s: best_predicted(s, 100, True)),
    "hERG: the best 100 in 1,000, learned": ("hERG", 0.7, lambda s: best_predicted(s, 100, False)),
    "hERG: a random split": ("hERG", 0.005, lambda s: (*screens.split("hERG", s, 200, 300), 6.5)),
    "series: a random split": (
        "series",
        0.005,
        lambda s: (*screens.split("series", s, 150, 300), 7),
    ),
}


def real_tables_differ(name, seed):
    return differ(*REAL_TABLES[name][2](seed))


def the_check(args):
    rows = []
    for kind in trust_cases.SPLITS:
        cases = [(kind, args.seed + i) for i in range(1 if args.quick else 600)]
        found = spread(args, trust_cases.a_random_split_differs, cases)
        rows.append((f"a random split: {kind}", len(found), np.mean(found), 0.005))
    for name, (data, target, _) in REAL_TABLES.items():
        runs = int(data == "series") if args.quick else 200 if "random split" in name else 30
        if screens.is_here(data) and runs:
            found = spread(args, real_tables_differ, [(name, args.seed + i) for i in range(runs)])
            rows.append((name, runs, np.mean(found), target))
    if TIME_SPLITS.exists() and not args.quick:
        names = {"canonical_smiles": "smiles", "pchembl_value": "outcome"}
        assays = pd.read_csv(TIME_SPLITS).rename(columns=names).groupby("assay")
        parts = [
            (t[t.split == "train"], t[t.split == "test"], t.outcome.median()) for _, t in assays
        ]
        rows.append(("ChEMBL's time splits", len(parts), np.mean(spread(args, differ, parts)), 0.2))
    columns = ("tables", "runs", "found to differ", "target")
    show("The check of the tables", [dict(zip(columns, row)) for row in rows])


def made_up_plates(kind, seeds, objective):
    means = trust_cases.how_plates_fare(kind, seeds, objective=objective).mean()
    return {"data": kind, "objective": "DistinctHits" if objective else "none", **means}


def real_plate(name, seed):
    good_above, n, wells = REAL_PLATES[name]
    measured, library = screens.split(name, seed, n)
    check, spent = selecting.differences, []

    def timed_check(*arguments):
        began, found = time.perf_counter(), check(*arguments)
        spent.append(time.perf_counter() - began)
        return found

    selecting.differences, began = timed_check, time.perf_counter()
    asked = {"smiles": "smiles", "outcome": "outcome", "good_above": good_above, "n_jobs": 1}
    try:
        plate = divsel.pick(measured, library[["smiles"]], size=wells, assume_random=True, **asked)
    finally:
        selecting.differences = check
    seconds, (low, high) = time.perf_counter() - began, plate.expected_good_interval
    hits = (library.outcome.iloc[plate.indices] > good_above).sum()
    return {
        **{
            "screen": name,
            "at least": plate.at_least,
            "hits": hits,
            "wrong": hits < plate.at_least,
        },
        **{
            "estimate": plate.expected_good,
            "low": low,
            "high": high,
            "covered": low <= hits <= high,
        },
        **{"seconds": seconds, "the check adds": spent[0] / (seconds - spent[0])},
    }


def run(args):
    the_check(args)
    seeds = args.seed + np.arange(1 if args.quick else 200)
    cases = [(k, seeds, o) for k in trust_cases.PLATES for o in (None, divsel.DistinctHits())]
    show(
        f"Plates, in {len(seeds)} runs each. Bad rows are the outliers",
        spread(args, made_up_plates, cases),
    )

    names = [name for name in REAL_PLATES if name in screens.available()]
    cases = [("series", args.seed)] if args.quick else [(n, s) for n in names for s in seeds[:10]]
    plates = pd.DataFrame(spread(args, real_plate, cases)).groupby("screen", as_index=False).mean()
    show("Real plates, as means over the splits", plates.to_dict("records"))

    rows = []
    for name, told in (("with weights", {}), ("taken for random", {"assume_random": True})):
        shares = [trust_cases.share_of_bad_picks_when_enriched(s, fdr=0.3, **told) for s in seeds]
        rows.append({"table": name, "FDR": np.mean(shares), "se": pd.Series(shares).sem()})
    show("A table rich in actives, at α = 0.3", rows)
