"""Whole selections on the paper's settings: diversity, size and time."""

from functools import partial

import numpy as np
import pandas as pd

import divsel
from divsel.strategies.hindsight import limit
from tests.benchmarks import data
from tests.benchmarks.timing import geometric_mean, show, timed

N = 500
# Recorded runs of the authors' code (diverseSelect at 475ecc6, one thread): the share of the gap
# that it closes, and the geometric mean of its seconds where one yardstick took 0.207 s.
AUTHORS = {"Underrepresentation": (0.56, 0.58), "Sharpe": (0.66, 24), "Markowitz": (0.73, 39)}
AUTHORS_YARDSTICK = 0.207
OBJECTIVES = {
    "Underrepresentation": divsel.Underrepresentation(),
    "Sharpe": divsel.Sharpe("precomputed"),
    "Markowitz": divsel.Markowitz("precomputed", gamma=0.1),
}


def one_run(name, setting, fdr, seed):
    grouped = setting in data.GROUPED
    table = data.draw(setting, seed, N + (300 if grouped else 100))
    pred, good = table.pred.to_numpy(), table.y.to_numpy() > 0
    z = table.group.to_numpy() if grouped else data.kernel(table)
    select = partial(divsel.select, pred[:N], good[:N], pred[N:], fdr=fdr, z_cal=z[:N], z_new=z[N:])
    select, paper = (
        partial(select, objective=OBJECTIVES[name]),
        {"order": "prediction", "solver": "native"},
    )
    result, seconds = timed(partial(select, **paper))
    run = {"objective": name, "setting": setting, "fdr": fdr, "seconds": seconds}
    run |= {"value": result.value, "size": len(result), "proven": result.status != "feasible"}
    run |= {"plain": result.conformal_value, "hindsight": limit(result.last_stage)}
    run |= {"fdp": (~good[N:][result.indices]).sum() / max(len(result), 1)}
    run["defaults"] = timed(select)[1] if seed % 2 == 0 else np.nan
    run["lost"] = float(not len(result)) if len(result.conformal) else np.nan
    if grouped:
        balanced = select(order="balanced")
        return run | {"balanced_value": balanced.value, "balanced_size": len(balanced)}
    return run | {"one_core": timed(partial(select, n_jobs=1, **paper))[1]}


def share(runs):
    return (runs.value - runs.plain).sum() / (runs.hindsight - runs.plain).sum()


def run(args):
    seeds = {"g": 1 if args.quick else 100, "k": 1 if args.quick else 10}
    settings = [("Underrepresentation", s) for s in data.GROUPED]
    settings += [(name, s) for name in ("Sharpe", "Markowitz") for s in ("k1", "k2")]
    for name, setting in settings:
        one_run(name, setting, 0.2, 0)  # compiles
    runs = pd.DataFrame(
        one_run(name, setting, fdr, args.seed + seed)
        for name, setting in settings
        for fdr in data.LEVELS
        for seed in range(seeds[setting[0]])
    )
    means = runs.groupby(["objective", "setting", "fdr"], sort=False).mean().reset_index()
    show("Means by setting (lost: empty where plain selection is not)", means)

    rows = []
    for name, own in runs.groupby("objective", sort=False):
        recorded = own[
            (own.fdr < 0.35) | (name != "Markowitz")
        ]  # the authors' code is too slow there
        seconds = geometric_mean(recorded.seconds)
        theirs = AUTHORS[name][1] * args.yardstick / AUTHORS_YARDSTICK
        rows.append(
            {"objective": name, "share of the gap": share(own), "authors'": AUTHORS[name][0]}
            | {"size": own["size"].mean(), "proven": own.proven.mean(), "ms": 1e3 * seconds}
            | {
                "speed-up": theirs / seconds,
                "with the defaults": theirs / geometric_mean(recorded.defaults),
            }
            | {"on one core": theirs / geometric_mean(recorded.one_core.fillna(recorded.seconds))}
        )
    show(
        "In the prediction order, natively, against the authors' code (scaled from recorded runs)",
        rows,
    )

    grouped = means.dropna(subset="balanced_size")
    growth = geometric_mean(grouped.balanced_size.clip(lower=1) / grouped["size"].clip(lower=1))
    values = {"diversity": grouped.value.mean(), "balanced": grouped.balanced_value.mean()}
    show("The balanced order", [{"times the size": growth, **values}])
