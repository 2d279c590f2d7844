"""Size and start-up, in yardsticks."""

import math
import sys
import tempfile
from pathlib import Path

import numpy as np
import pandas as pd

from tests.benchmarks import data, jobs, screens
from tests.benchmarks.timing import in_a_process, show

JOBS = [  # name, calibration rows, candidates or splits, target
    ("Underrepresentation", 10_000, 100_000, 25),
    *[(name, 10_000, 5_000, 60) for name in ("Sharpe", "Budget", "Apart")],
    *[(name, 4_000, 20_000, 60) for name in ("Budget alone", "Quota on 3,000 groups")],
    ("exact rewards", 100, 30, 300),
    ("simulate", 0, 1_000, 100),
]
FLAGS = (
    "--id id --prediction predicted --outcome measured --good-below 1.5 --fdr 0.2 --smiles smiles"
)


def libraries(folder, seed):
    """Whole processes on the docking screen, and on a million analogues of its compounds."""
    files = [folder / name for name in ("measured.csv", "library.csv", "plate.csv")]
    plate = ["-m", "divsel", "select", *files[:2], "--out", files[2], "--smiles", "smiles"]
    plate += ["--outcome", "outcome", "--good-above", 8.95, "--size"]
    for table, file in zip(screens.split("docking", seed, 2000), files):
        table.to_csv(file)
    script = "import sys, pandas; from tests.benchmarks.plates import by_hand; "
    script += "by_hand(*map(pandas.read_csv, sys.argv[1:]), 96, 0)"
    yield "the docking plate by hand", math.nan, ["-c", script, *files[:2]]
    yield "the docking plate", math.nan, [*plate, 96]
    yield "the same, with its report", math.nan, [*plate, 96, "--report", folder / "report.html"]
    in_a_process(
        "-m", "tests.benchmarks.scale", seed, *files[:2]
    )  # so that this process stays small
    yield "384 from 1,000,000 predicted SMILES", 150, [*plate, 384, "--prediction", "predicted"]
    yield "the same, with learning", math.nan, [*plate, 384]
    pd.read_csv(files[1], nrows=100_000).to_csv(files[1], index=False)
    yield "the same from 100,000", math.nan, [*plate, 384]


def write_a_million(seed, measured, library):
    rng, table = np.random.default_rng(seed), screens.compounds("docking")
    table = table[table.smiles.str.match("C[^l]")]  # these can take a substituent in front
    heads = ["", "F", "Cl", "O", "N", "CO", "CN", "CS", "N#C", "C1CC1", "FC(F)", "CC(C)"]
    analogues = [
        table.assign(smiles=head + "C" * n + table.smiles) for head in heads for n in range(4)
    ]
    rows = pd.concat(analogues, ignore_index=True).sample(1_002_000, random_state=seed)
    rows["outcome"] += rng.normal(0, 0.2, len(rows))
    rows["predicted"] = (rows.outcome + rng.normal(0, 0.4, len(rows))).round(4)
    rows[:2000].to_csv(measured)
    rows[2000:].drop(columns="outcome").to_csv(library)


def run(args):
    rows = []

    def add(job, target, seconds, memory, gap=math.nan):
        measured = {"yardsticks": seconds / args.yardstick, "s": seconds, "MiB": round(memory)}
        rows.append({"job": job, "target": target, **measured, "gap": round(gap, 5)})

    for name, n, m, target in JOBS[: 1 if args.quick else None]:
        add(f"{name}, {n:,} and {m:,}", target, *jobs.through_python(name, n, m, args.seed))
    if not args.quick and data.adme() is not None:
        files = [data.ADME / "calibration.csv", data.ADME / "candidates.csv"]
        line = ["-m", "divsel", "select", *files, *FLAGS.split()]
        with tempfile.TemporaryDirectory() as empty:
            printed, *first = in_a_process(*line, NUMBA_CACHE_DIR=empty)
            assert "Compiling" in printed
            add("the ADME command, first run", 60, *first)
            add("the ADME command", 25, *in_a_process(*line, NUMBA_CACHE_DIR=empty)[1:])
    if not args.quick and "docking" in screens.available():
        with tempfile.TemporaryDirectory() as folder:
            for job, target, line in libraries(Path(folder), args.seed):
                add(job, target, *in_a_process(*line)[1:])
    add("divsel --help", 2, in_a_process("-m", "divsel", "--help")[1], 0)
    show("Size and start-up", rows)


if __name__ == "__main__":
    write_a_million(int(sys.argv[1]), *sys.argv[2:])
