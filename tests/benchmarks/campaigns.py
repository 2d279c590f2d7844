"""Campaigns of five plates on real libraries, beside a script that refits a forest for each."""

import tempfile
import time
from functools import cache
from pathlib import Path

import joblib
import numpy as np
import pandas as pd
from matplotlib.figure import Figure
from sklearn.ensemble import RandomForestRegressor

import divsel
from divsel.data.molecules import Molecules
from divsel.report.plots import OURS, PLAIN, finish
from tests.benchmarks import screens
from tests.benchmarks.plates import scored
from tests.benchmarks.timing import show

GOOD_ABOVE = {"hERG": 6.5, "docking": 9.25, "TYK2": 8.15, "ALDH1": 0.5}
WELLS, PLATES = 96, 5
LARGE = {"good_above": 9.55, "wells": 500, "plates": 6}  # of Graff, Shakhnovich and Coley


@cache
def bits(name):
    return Molecules.of(screens.compounds(name).smiles, n_jobs=1).bits()


def started(name, good_above, folder):
    library = screens.compounds(name).reset_index()[["id", "smiles"]]
    asked = {"id": "id", "smiles": "smiles", "outcome": "outcome", "good_above": good_above}
    return divsel.Campaign.start(
        Path(folder, f"{name} {good_above}"), library, tell=bool, **asked
    ).path


def by_divsel(name, start, seed, wells, plates, **asked):
    """Each plate's positions, and a row of facts for each."""
    table, found, facts = screens.compounds(name).reset_index(), [], []
    with tempfile.TemporaryDirectory() as folder:
        start.with_name(f"{start.name}.cache").copy(Path(folder, "c.cache"))
        campaign = divsel.Campaign.open(start.copy(Path(folder, "c")), tell=bool)
        for _ in range(plates):
            began, plate = time.perf_counter(), campaign.next(wells, seed=seed, n_jobs=1, **asked)
            facts.append({"seconds": time.perf_counter() - began, "gap": plate.gap})
            campaign.add(table.iloc[plate.indices][["id", "outcome"]])
            found.append(plate.indices)
        return found, pd.concat([pd.DataFrame(facts), campaign.status()], axis=1)


def by_the_script(name, first, seed, plates):
    outcomes, found = screens.compounds(name).outcome.to_numpy(), [first]
    x = bits(name).toarray().astype(np.float32)
    for _ in range(plates - 1):
        known = np.concatenate(found)
        forest = RandomForestRegressor(
            100, max_features="sqrt", min_samples_leaf=2, random_state=seed
        )
        predicted = forest.fit(x[known], outcomes[known]).predict(x)
        predicted[known] = -np.inf
        found.append(np.argsort(-predicted)[: len(first)])
    return found


def compared(name, start, seed, good_above, wells, plates):
    ours, facts = by_divsel(name, start, seed, wells, plates)
    table, rows = screens.compounds(name), []
    for way, found in (("divsel", ours), ("script", by_the_script(name, ours[0], seed, plates))):
        for plate in range(1, plates + 1):
            so_far = table.iloc[np.concatenate(found[:plate])]
            rows.append({"way": way, "plate": plate, **scored(so_far, good_above)})
    return pd.DataFrame(rows).assign(library=name), facts[1:].assign(library=name)


def share_of_the_best(start, seed):
    """Of the 500 best docking scores. Equal scores count alike."""
    ours, _ = by_divsel("docking", start, seed, LARGE["wells"], LARGE["plates"], min_yield=1)
    outcomes, shares = screens.compounds("docking").outcome, {}
    for way, found in (
        ("divsel", ours),
        ("script", by_the_script("docking", ours[0], seed, len(ours))),
    ):
        best, seen = (
            o.nlargest(500).value_counts() for o in (outcomes, outcomes.iloc[np.concatenate(found)])
        )
        shares[way] = np.minimum(best, seen.reindex(best.index, fill_value=0)).sum() / 500
    return shares


def plot(totals, path):
    figure = Figure(figsize=(12, 3.2), dpi=100, layout="constrained")
    for ax, (name, rows) in zip(figure.subplots(1, 4), totals.groupby("library", sort=False)):
        for way, colour in (("divsel", OURS), ("script", PLAIN)):
            ax.plot(
                rows[rows.way == way].groupby("plate").distinct.mean(),
                "o-",
                color=colour,
                label=way,
            )
        finish(ax, title=name, xlabel="plate", ylabel="distinct hits so far", ylim=(0, None))
    figure.savefig(path)


def run(args):
    names = (
        {"series": 7.0}
        if args.quick
        else {n: g for n, g in GOOD_ABOVE.items() if screens.is_here(n)}
    )
    sizes, seeds = (
        ((12, 2), [args.seed])
        if args.quick
        else ((WELLS, PLATES), range(args.seed, args.seed + 10))
    )
    with (
        tempfile.TemporaryDirectory() as folder,
        joblib.Parallel(1 if args.quick else -1) as spread,
    ):
        starts = {name: started(name, good, folder) for name, good in names.items()}
        runs = spread(
            joblib.delayed(compared)(n, starts[n], s, names[n], *sizes)
            for n in names
            for s in seeds
        )
        if not runs:
            return
        totals, facts = (pd.concat(each) for each in zip(*runs))
        last = (
            totals[totals.plate == sizes[1]]
            .groupby(["library", "way"])[["hits", "distinct"]]
            .mean()
        )
        show(f"Campaigns, as means of {len(seeds)} seeds", last.reset_index().to_dict("records"))
        ratios = np.exp(np.log(last.xs("divsel", level=1) / last.xs("script", level=1)).mean())
        show("Times the script's, in the geometric mean", [ratios.to_dict()])
        facts = facts.assign(
            covered=facts.hits.between(facts.low, facts.high), proven=facts.gap <= 1e-6
        )
        means = facts.groupby("library")[
            ["expected", "hits", "covered", "proven", "gap", "seconds"]
        ].mean()
        show("The later plates", means.reset_index().to_dict("records"))
        if len(names) == len(GOOD_ABOVE):
            plot(totals, Path(__file__).parents[2] / "docs/images/campaigns.png")
        if "docking" in names:
            start = started("docking", LARGE["good_above"], folder)
            shares = spread(joblib.delayed(share_of_the_best)(start, s) for s in seeds[:2])
            show("The share of the 500 best docking scores, in six plates of 500", shares)
