"""Size and start-up, in yardsticks."""

import math
import tempfile

from tests.benchmarks import data, jobs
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
    add("divsel --help", 2, in_a_process("-m", "divsel", "--help")[1], 0)
    show("Size and start-up", rows)
