"""The diverse order against the prediction order; and learning against a fixed split."""

import io
import tempfile
from contextlib import redirect_stderr
from functools import partial
from pathlib import Path

import joblib
import numpy as np
import pandas as pd
from sklearn.ensemble import RandomForestRegressor

import divsel
from divsel.cli import main
from divsel.data.molecules import Molecules
from tests.benchmarks import data, screens
from tests.benchmarks.timing import geometric_mean, show, timed
from tests.screen import hard_cases

SETTINGS = [("ADME", 0.1), ("ADME", 0.2), ("k1", 0.05), ("k1", 0.2), ("k1", 0.35), ("k2", 0.2)]
REQUESTS = {
    "Sharpe": {"objective": divsel.Sharpe("precomputed")},
    "Markowitz": {"objective": divsel.Markowitz("precomputed", gamma=0.1)},
    "MaxMin": {"objective": divsel.MaxMin("precomputed"), "min_size": 10},
    "Coverage": {"objective": divsel.Coverage()},
}


def both_orders(compounds, name, setting, fdr, seed):
    if setting == "ADME":
        table, matrix = compounds
        rows, n = np.random.default_rng(seed).permutation(len(table)), 1000
        table, matrix = table.iloc[rows], matrix[np.ix_(rows, rows)]
        pred, good, groups = -table.predicted, table.measured < 1.5, table.scaffold
    else:
        table, n = data.draw(setting, seed, 600), 500
        pred, good, matrix = table.pred, table.y > 0, data.kernel(table)
        groups = table[["x0", "x1", "x2"]].round().astype(int).astype(str).agg(" ".join, axis=1)
    pred, good, z = map(np.asarray, (pred, good, groups if name == "Coverage" else matrix))
    run = {"objective": name, "setting": setting, "fdr": fdr}
    for order in ("prediction", "diverse"):
        asked = {"fdr": fdr, "z_cal": z[:n], "z_new": z[n:], "order": order, **REQUESTS[name]}
        result = divsel.select(pred[:n], good[:n], pred[n:], time_limit=1, n_jobs=1, **asked)
        run |= {"plain": result.conformal_value, order: result.value}
        run[f"{order}: empty"] = float(not len(result))
    return run | {"its FDR": (~good[n:][result.indices]).sum() / max(len(result), 1)}


def orders(args):
    compounds, settings = None, [s for s in SETTINGS if s[0] != "ADME"]
    if (tables := data.adme()) is not None and not args.quick:
        table, settings = pd.concat(tables), SETTINGS
        matrix = divsel.Problem(table.smiles, divsel.Sharpe("tanimoto")).similarity
        compounds = table.assign(scaffold=divsel.scaffolds(table.smiles)), matrix
    runs = joblib.Parallel(1 if args.quick else -1)(
        joblib.delayed(both_orders)(compounds, name, *setting, args.seed + seed)
        for name in REQUESTS
        for setting in settings[: 1 if args.quick else None]
        for seed in range(
            1
            if args.quick
            else (60 if name == "Sharpe" else 15) // (1 + 2 * (setting[0] == "ADME"))
        )
    )
    means = pd.DataFrame(runs).groupby(["objective", "setting", "fdr"], sort=False).mean()
    show("Mean φ in each order", means.reset_index())
    five = means.query("setting != 'k2'").groupby("objective", sort=False).sum()
    gain = (five.diverse - five.plain) / (five.prediction - five.plain)
    show("Gain over plain selection, in multiples of the prediction order's", gain.reset_index())


def both_learners(name, n, seed):
    measured, new = screens.split(name, seed, n, 500)
    threshold = screens.LEARNING[name]
    with tempfile.TemporaryDirectory() as folder, redirect_stderr(io.StringIO()):
        files = [str(Path(folder, f"{part}.csv")) for part in ("measured", "new", "picks")]
        measured.to_csv(files[0]), new.drop(columns="outcome").to_csv(files[1])
        flags = f"--smiles smiles --outcome outcome --good-above={threshold} --fdr 0.2"
        line = ["select", *files[:2], *flags.split(), "--objective", "none", "--out", files[2]]
        seconds = timed(partial(main, [*line, "--jobs", "1"]))[1]
        learned = new.outcome[pd.read_csv(files[2]).id] > threshold
    # As divsel 0.1.0 did: a forest learns the ranks of one half, and the other half calibrates it.
    bits, y = Molecules.of(pd.concat([measured, new]).smiles).bits(), measured.outcome
    forest = RandomForestRegressor(300, max_features="sqrt", random_state=0)
    pred = forest.fit(bits[: n // 2], y[: n // 2].rank()).predict(bits[n // 2 :])
    split = divsel.select(
        pred[: n // 2], (y[n // 2 :] > threshold).to_numpy(), pred[n // 2 :], fdr=0.2
    )
    fixed = new.outcome.iloc[split.indices] > threshold
    return {"data": name, "measured": n, "fixed split": fixed.sum(), "learning": learned.sum()} | {
        **{"fixed: empty": float(fixed.empty), "learning: empty": float(learned.empty)},
        **{"its FDR": (~learned).sum() / max(len(learned), 1), "its seconds": seconds},
    }


def learning(args):
    runs = joblib.Parallel(1 if args.quick else -1)(
        joblib.delayed(both_learners)(name, n, args.seed + seed)
        for name in screens.available()[: 1 if args.quick else None]
        for n in (150, 400)[: 1 if args.quick else None]
        for seed in range(1 if args.quick else 20)
    )
    means = pd.DataFrame(runs).groupby(["data", "measured"], sort=False).mean()
    show("Good picks among 500 candidates at α = 0.2", means.reset_index())
    sums = means.groupby("data").sum()
    ratio = geometric_mean(sums.learning / sums["fixed split"].clip(lower=1))
    show("Over all", [{"times the good picks": ratio, **means.filter(like="empty").mean()}])


def error_rates(args):
    cases = [
        (case, learner, objective)
        for case in hard_cases.CASES[: 1 if args.quick else None]
        for learner, objective in (
            ("default", None),
            ("memorising", None),
            ("default", divsel.Sharpe()),
        )
    ]
    shares = joblib.Parallel(1 if args.quick else -1)(
        joblib.delayed(hard_cases.shares_of_bad_picks)(
            case,
            learner,
            args.seed + np.arange(2 if args.quick else 300 if objective else 1000),
            objective=objective,
        )
        for case, learner, objective in cases
    )
    rows = [
        {
            "case": case.__name__,
            "learner": learner,
            "order": "diverse" if objective else "prediction",
        }
        | {"runs": len(found), "with picks": np.isfinite(found).mean()}
        | {"FDR": np.nan_to_num(found).mean(), "se": pd.Series(found).fillna(0).sem()}
        for (case, learner, objective), found in zip(cases, shares)
    ]
    show(f"The FDR at α = {hard_cases.FDR}, where a leak would pay most", rows)


def run(args):
    orders(args)
    learning(args)
    error_rates(args)
