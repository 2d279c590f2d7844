"""A plate from SMILES or from an SDF, with its report, at three sizes."""

import tempfile
from functools import partial
from pathlib import Path

import divsel
from tests.benchmarks import screens
from tests.benchmarks.timing import in_a_process, show, timed

SIZES = [(100, 300, 24), (1_000, 4_000, 96), (3_000, 40_000, 384)]  # measured, candidates, wells


def one_size(folder, screen, seed, n, m, wells):
    measured, library = screens.split(screen, seed, n, m)
    measured, library = measured.reset_index(), library.drop(columns="outcome").reset_index()
    measured.to_csv(folder / "measured.csv", index=False)
    library.to_csv(folder / "library.csv", index=False)
    good, sdf = screens.LEARNING[screen], folder / "library.sdf"
    selector = divsel.DiverseSelector(
        good_above=good, size=wells, objective=divsel.DistinctHits("tanimoto")
    )
    row = {"n": n, "m": m, "wells": wells}
    row["write_molecules"] = timed(partial(divsel.write_molecules, library, sdf))[1]
    row["read_molecules"] = timed(partial(divsel.read_molecules, sdf))[1]
    plate, row["screen"] = timed(
        partial(selector.screen, measured.smiles, measured.outcome, library.smiles)
    )
    row["to_html"] = timed(plate.to_html)[1]
    command = partial(in_a_process, "-m", "divsel", "select", folder / "measured.csv")
    flags = ["--smiles", "smiles", "--outcome", "outcome", "--good-above", good, "--size", wells]
    from_csv = [folder / "library.csv", *flags, "--out", folder / "plate.csv"]
    row["command"] = command(*from_csv)[1]
    row["with --report"] = command(*from_csv, "--report", folder / "report.html")[1]
    row["SDF to SDF"] = command(sdf, *flags, "--out", folder / "plate.sdf")[1]
    return row


def run(args):
    screen = "docking" if "docking" in screens.available() else "series"
    with tempfile.TemporaryDirectory() as folder:
        time = partial(one_size, Path(folder), screen, args.seed)
        rows = [time(40, 30, 6)]  # loads the kernels
        if not args.quick:
            rows = [time(*size) for size in SIZES[: 3 if screen == "docking" else 1]]
    show(f"Seconds for a plate with learning, on the {screen} compounds", rows)
