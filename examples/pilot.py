"""From a library to a pilot to a plate, with the command.

A few measured compounds cannot certify a plate from a much larger library. The same number of
measurements can, if they are a random pilot from the library's best predicted part.
"""

import json
import os
import tempfile
from pathlib import Path

import pandas as pd
from chembl import compounds

from divsel.cli import main

MEASUREMENTS, TOP, WELLS, POTENT = 60, 120, 12, 7.0


def divsel(line: str) -> None:
    """Run a command, as a shell would."""
    print(f"$ divsel {line}", flush=True)
    if status := main(line.split()):
        raise SystemExit(status)


def measure(name: str, activity: pd.Series) -> None:
    """Stands in for the laboratory: add each compound's activity to a file."""
    pd.read_csv(name, index_col="id").assign(activity=activity).to_csv(name)


def fill_plate(measured: str, candidates: str, activity: pd.Series) -> str:
    """Select a plate, and set what is certified beside what it really holds."""
    divsel(
        f"select {measured} {candidates} --id id --prediction predicted --outcome activity "
        f"--good-above {POTENT} --smiles smiles --size {WELLS} --min-yield 0.8 "
        "--out plate.csv --record run.json"
    )
    certified = json.loads(Path("run.json").read_text(encoding="utf-8"))["at_least"]
    good = (activity[pd.read_csv("plate.csv").id] > POTENT).sum()
    return f"{certified} of the {WELLS} picks are certified, and {good} are really good"


def compare(table: pd.DataFrame) -> None:
    """Spend the same measurements in two ways."""
    table[["smiles", "predicted"]].to_csv("library.csv")

    divsel(f"sample library.csv --size {MEASUREMENTS} --out measured.csv --rest others.csv")
    measure("measured.csv", table.activity)
    without = fill_plate("measured.csv", "others.csv", table.activity)

    divsel(
        f"sample library.csv --prediction predicted --top {TOP} --size {MEASUREMENTS} "
        "--out pilot.csv --rest rest.csv"
    )
    measure("pilot.csv", table.activity)
    with_pilot = fill_plate("pilot.csv", "rest.csv", table.activity)

    print(f"\n{MEASUREMENTS} measured from all {len(table)} compounds: {without}.")
    print(f"A pilot of {MEASUREMENTS} from the best predicted {TOP}: {with_pilot}.")


if __name__ == "__main__":
    start = Path.cwd()
    with tempfile.TemporaryDirectory() as folder:
        try:
            os.chdir(folder)
            compare(compounds())
        finally:
            os.chdir(start)
