"""Learning during the screen against a fixed split."""

import io
import tempfile
from contextlib import redirect_stderr
from functools import partial
from pathlib import Path

import joblib
import pandas as pd
from sklearn.ensemble import RandomForestRegressor

import divsel
from divsel.cli import main
from divsel.data.molecules import Molecules
from tests.benchmarks import screens
from tests.benchmarks.timing import geometric_mean, show, timed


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


def run(args):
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
