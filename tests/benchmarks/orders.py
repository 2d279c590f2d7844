"""The diverse order against the prediction order."""

import joblib
import numpy as np
import pandas as pd

import divsel
from tests.benchmarks import data
from tests.benchmarks.timing import show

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


def run(args):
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
    show("Sharpe's gain over plain selection", [{"times the prediction order's": gain["Sharpe"]}])
