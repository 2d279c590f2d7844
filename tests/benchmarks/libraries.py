"""Whole processes of the command on large libraries of several shapes, and near the limits.

As a script it writes the tables, so that the process that times the jobs stays small.
"""

import math
import sys
import tempfile
from itertools import product
from pathlib import Path

import numpy as np
import pandas as pd

from tests.benchmarks import screens
from tests.benchmarks.timing import in_a_process, show, yardstick

RINGS = [
    "c1ccc({})cc1",
    "c1cccc({})c1",
    "c1ccc({})nc1",
    "c1cnc({})nc1",
    "c1csc({})c1",
    "c1coc({})n1",
]
RINGS += ["C1CCC({})CC1", "C1CCN({})CC1", "C1CC({})C1", "c1ccc2cc({})ccc2c1"]
ENDS = ["C", "CC", "CCC", "C(C)C", "C(C)(C)C", "CF", "C(F)(F)F", "CCO", "CCOC", "CC#N", "C3CC3"]
ENDS += [
    "C3CCOC3",
    "c3ccccc3",
    "c3ccncc3",
    "c3cccs3",
    "C(C)=O",
    "C(N)=O",
    "S(C)(=O)=O",
    "CCN(C)C",
    "CCCl",
]
LINKS = ["", "C", "CC", "C(C)", "CCO"]
ASKED = "--id id --smiles smiles --outcome outcome --good-above"
MEASURING = """
import sys, pandas
truth, plate = (pandas.read_csv(name, index_col="id") for name in sys.argv[1:3])
truth.outcome[plate.index].to_csv(sys.argv[3])
"""


def amides(rng):
    """Of 1,000 acids and 1,000 amines, whose effects add up."""
    parts = [link + ring.format(end) for link, ring, end in product(LINKS, RINGS, ENDS)]
    sizes = len(LINKS), len(RINGS), len(ENDS)
    acid, amine = (
        sum(np.ix_(*(rng.normal(0, 0.3, size) for size in sizes))).ravel()
        + rng.normal(0, 0.2, 1000)
        for _ in range(2)
    )
    smiles = [f"O=C({one})N{other}" for one, other in product(parts, parts)]
    return pd.DataFrame({"smiles": smiles, "outcome": 7.8 + np.add.outer(acid, amine).ravel()})


def analogues(table, count):
    """Each compound with various groups in front of it."""
    table = table[table.smiles.str.match("C[^l]")]
    heads = ["", "F", "Cl", "O", "N", "CO", "CN", "CS", "N#C", "C1CC1", "FC(F)", "CC(C)"]
    chains = (
        "C" * n + join for n in range(count) for join in ("", "OC")[: 1 + (count > 4 and n > 0)]
    )
    return pd.concat(
        table.assign(smiles=head + chain + table.smiles) for chain, head in product(chains, heads)
    )


def write_tables(folder, seed):
    rng, docking = np.random.default_rng(seed), screens.compounds("docking")
    series = screens.compounds("series")
    shapes = {
        "amides": amides(rng),
        "diverse": analogues(docking, 4),
        "series": analogues(series.assign(outcome=series.outcome + 1.5), 20),
        "docking": docking,
    }
    for shape, rows in shapes.items():
        rows = rows.sample(min(len(rows), 1_002_000), random_state=seed, ignore_index=True)
        rows["outcome"] += rng.normal(0, 0.2 * (shape != "docking"), len(rows))
        rows["predicted"] = rows.outcome + rng.normal(0, 0.4, len(rows))
        rows = rows.round(4).rename_axis("id")
        rows.to_csv(folder / f"{shape}_all.csv")
        rows[:2_000].to_csv(folder / f"{shape}_measured.csv")
        rows[2_000:].drop(columns="outcome").to_csv(folder / f"{shape}.csv")
        if shape == "diverse":
            rare = rows[:50_000]
            rare.assign(outcome=rare.outcome - rare.outcome.quantile(0.995)).to_csv(
                folder / "rare.csv"
            )
            rows[50_000:150_000].drop(columns="outcome").to_csv(folder / "100000.csv")
            rows[150_000:250_000].to_csv(folder / "owned.csv")
            rows[:20_000].to_csv(folder / "20000.csv")
    peptide = {"id": ["peptide"], "smiles": ["N" + "[C@@H](CC(C)C)C(=O)N" * 299 + "CC(=O)O"]}
    pd.DataFrame(peptide).to_csv(folder / "peptide.csv", index=False)


def jobs(folder):
    """Each job's name, its target in yardsticks, and its command."""

    def plate(shape, flags):
        return f"select {shape}_measured.csv {shape}.csv {ASKED} 8.95 --out plate.csv {flags}"

    yield "the docking plate, with learning", math.nan, plate("docking", "--size 96")
    for shape in ("amides", "diverse", "series"):
        yield (
            f"384 with predictions: {shape}",
            60,
            plate(shape, "--size 384 --prediction predicted"),
        )
    yield "384 with learning: amides", 500, plate("amides", "--size 384")
    given = f"{ASKED} 0 --prediction predicted --out plate.csv"
    yield (
        "384 from 100,000, with 50,000 measured and rare hits",
        math.nan,
        f"select rare.csv 100000.csv {given} --size 384",
    )
    yield "5,000 from docking", math.nan, plate("docking", "--size 5000 --prediction predicted")
    yield (
        "96 beside 100,000 owned",
        math.nan,
        plate("docking", "--size 96 --prediction predicted --owned owned.csv"),
    )
    yield (
        "solve: 96 of 20,000",
        math.nan,
        "solve 20000.csv --smiles smiles --size 96 --out plate.csv",
    )
    yield (
        "a peptide of 300 residues, to an SDF",
        math.nan,
        "solve peptide.csv --smiles smiles --size 1 --out one.sdf",
    )
    for shape, wells, target in (("docking", 96, 25), ("amides", 384, 150)):
        yield (
            f"campaign start: {shape}",
            math.nan,
            f"campaign start {shape}.campaign {shape}.csv {ASKED} 8.95",
        )
        for number in (1, 2, 3):
            order = f"campaign next {shape}.campaign --size {wells} --out plate.csv"
            yield f"plate {number}, of {wells}", target if number > 1 else math.nan, order
            in_a_process(
                "-c",
                MEASURING,
                *(folder / n for n in (f"{shape}_all.csv", "plate.csv", "results.csv")),
            )
            yield "add", 15, f"campaign add {shape}.campaign results.csv"
        yield "status", 15, f"campaign status {shape}.campaign"


def timed_in(folder, line):
    words = [folder / word if "." in word and word[-1].isalpha() else word for word in line.split()]
    printed, seconds, memory = in_a_process("-m", "divsel", *words)
    said = " ".join(printed.split())
    proof = (
        "proven"
        if "proven optimal by" in said
        else said.partition("a gap of ")[2].partition("%")[0]
    )
    return {"s": seconds, "MiB": round(memory), "proof, or gap in %": proof}


def run(args):
    if args.quick or not screens.is_here("docking"):
        return
    with tempfile.TemporaryDirectory() as name:
        in_a_process("-m", "tests.benchmarks.libraries", name, args.seed)
        rows = []
        for job, target, line in jobs(folder := Path(name)):
            unit, found = yardstick(), timed_in(folder, line)  # a machine's speed drifts
            rows.append({"job": job, "target": target, "yardsticks": found["s"] / unit, **found})
        show("Large libraries", rows)


if __name__ == "__main__":
    write_tables(Path(sys.argv[1]), int(sys.argv[2]))
