"""Full plates on real screens, beside what chemists do by hand."""

import io
import json
import tempfile
from contextlib import redirect_stderr
from functools import partial
from pathlib import Path

import joblib
import numpy as np
import pandas as pd
from rdkit import Chem, DataStructs, SimDivFilters
from rdkit.Chem.rdFingerprintGenerator import GetMorganGenerator
from sklearn.ensemble import RandomForestRegressor

from divsel.cli import main
from tests.benchmarks import screens
from tests.benchmarks.timing import geometric_mean, show, timed

# Good above, measured rows, wells.
PLATES = {
    "series": (7.0, 300, 48),
    "docking": (8.95, 2000, 96),
    "hERG": (6.0, 1000, 96),
    "clearance": (-1.0, 1000, 96),
}
RADII, YIELDS = (0.4, 0.5, 0.6, 0.7), (0.7, 0.8, 0.9, 0.97)


def fingerprints(smiles, as_arrays=False):
    morgan = GetMorganGenerator(radius=2, fpSize=2048)
    describe = morgan.GetFingerprintAsNumPy if as_arrays else morgan.GetFingerprint
    return [describe(Chem.MolFromSmiles(text)) for text in smiles]


def scored(plate, threshold):
    """Hits; and distinct hits, which have no pair above Tanimoto 0.4, taken loneliest first."""
    prints = fingerprints(plate.smiles[plate.outcome > threshold])
    near = {
        i: {j for j, s in enumerate(DataStructs.BulkTanimotoSimilarity(one, prints)) if s > 0.4}
        for i, one in enumerate(prints)
    }
    distinct = 0
    while near:
        gone = min(near.values(), key=len)
        near = {i: others - gone for i, others in near.items() if i not in gone}
        distinct += 1
    return {"hits": len(prints), "distinct": distinct}


def by_hand(measured, new, wells, seed):
    """A forest on all measured rows. Then its best predicted, or MaxMin among twice as many."""
    forest = RandomForestRegressor(100, max_features="sqrt", min_samples_leaf=2, random_state=seed)
    forest.fit(np.array(fingerprints(measured.smiles, True)), measured.outcome)
    ranked = new.iloc[np.argsort(-forest.predict(np.array(fingerprints(new.smiles, True))))]
    prints = fingerprints(ranked.smiles[: 2 * wells])
    picks = SimDivFilters.MaxMinPicker().LazyBitVectorPick(prints, len(prints), wells, seed=seed)
    return ranked, {"best predicted": ranked[:wells], "MaxMin": ranked.iloc[list(picks)]}


def sphere_exclusion(ranked, wells, radius):
    """Down the ranking, skipping what is too like an earlier pick; the skipped fill any gap."""
    prints, picks = fingerprints(ranked.smiles[:2000]), []
    for row, one in enumerate(prints):
        if len(picks) < wells and all(
            DataStructs.TanimotoSimilarity(one, prints[i]) <= radius for i in picks
        ):
            picks.append(row)
    return ranked.iloc[(picks + [row for row in range(len(prints)) if row not in picks])[:wells]]


def by_divsel(measured, new, name, *flags):
    threshold, _, wells = PLATES[name]
    with tempfile.TemporaryDirectory() as folder, redirect_stderr(io.StringIO()):
        files = [str(Path(folder, part)) for part in ("m.csv", "new.csv", "picks.csv", "run.json")]
        measured.to_csv(files[0]), new.drop(columns="outcome").to_csv(files[1])
        asked = f"--smiles smiles --outcome outcome --good-above={threshold} --size {wells}".split()
        line = ["select", *files[:2], *asked, "--out", files[2], "--record", files[3], *flags]
        seconds = timed(partial(main, line))[1]
        plate, record = new.loc[pd.read_csv(files[2]).id], json.loads(Path(files[3]).read_text())
    run, (low, high) = scored(plate, threshold), record["expected_good_interval"]
    bad, level = 1 - run["hits"] / wells, record["level"] or np.nan
    return run | {
        **{"full": float(len(plate) == wells), "has a level": float(level > 0), "level": level},
        **{
            "FDP": bad,
            "FDP / level": np.nan_to_num(bad / level),
            "estimate": record["expected_good"],
        },
        **{"covers": float(low <= run["hits"] <= high), "width": high - low},
        **{"proven": float(record["status"] == "optimal"), "seconds": seconds},
    }


def one_screen(name, seed, with_trade_off):
    threshold, n, wells = PLATES[name]
    measured, new = screens.split(name, seed, n)
    (ranked, plates), seconds = timed(partial(by_hand, measured, new, wells, seed))
    plates |= {f"spheres, {r}": sphere_exclusion(ranked, wells, r) for r in RADII}
    runs = {who: scored(plate, threshold) for who, plate in plates.items()}
    runs["MaxMin"]["seconds"] = seconds
    runs["divsel"] = by_divsel(measured, new, name, "--jobs", "1")
    for share in YIELDS * with_trade_off:
        flags = "--jobs", "1", "--min-yield", str(share), "--time-limit", "2"
        runs[f"min_yield {share}"] = (
            by_divsel(measured, new, name, *flags) if share != 0.9 else runs["divsel"]
        )
    return [{"data": name, "plate": who, **run} for who, run in runs.items()]


def plot_trade_off(means, path):
    from matplotlib.figure import Figure

    figure = Figure(figsize=(13, 3.3), dpi=80, layout="constrained")
    for ax, (name, rows) in zip(figure.subplots(1, 4), means.groupby("data", sort=False)):
        for start, label, style in (
            ("min_yield", "divsel, by min_yield", "o-"),
            ("spheres", "sphere exclusion, by radius", "s--"),
            ("MaxMin", "MaxMin", "^"),
            ("best", "best predicted", "x"),
        ):
            own = rows[rows.plate.str.startswith(start)]
            ax.plot(own.hits, own.distinct, style, label=label)
        ax.set(title=name, xlabel="hits", ylabel="distinct hits")
    figure.legend(*figure.axes[0].get_legend_handles_labels(), loc="outside lower center", ncols=4)
    figure.savefig(path)


def run(args):
    found = joblib.Parallel(1 if args.quick else -1)(
        joblib.delayed(one_screen)(
            name,
            args.seed + seed,
            seed < 3 and not args.quick,
        )
        for name in screens.available()[: 1 if args.quick else None]
        for seed in range(1 if args.quick else 10)
    )
    runs = pd.DataFrame([run for screen in found for run in screen])
    means = runs.groupby(["data", "plate"], sort=False).mean().reset_index()
    show("Plates, each on one core", means)
    ours = means[means.plate == "divsel"].set_index("data")
    rows = [
        {"against": who}
        | {
            f"times the {what}": geometric_mean(ours[what] / theirs.set_index("data")[what])
            for what in ("hits", "distinct")
        }
        for who, theirs in means[means.plate.isin(["best predicted", "MaxMin"])].groupby("plate")
    ]
    show("Geometric means over the screens", rows)
    if not args.quick:
        plot_trade_off(means, Path(__file__).parents[2] / "docs/images/trade-off.png")
