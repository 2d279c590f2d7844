"""One timed job, through Python or the command. Each runs in its own process, for its memory."""

import sys
import tempfile
from functools import partial
from pathlib import Path

import numpy as np

import divsel
from divsel import Apart, Budget, Quota, Sharpe, Underrepresentation, heuristics
from tests.benchmarks import data
from tests.benchmarks.timing import in_a_process, timed

X = ["x0", "x1", "x2", "x3", "x4"]
ON_X, BY_GROUP = f"--features {','.join(X)}", "--group group"
SHARPE, UNDER = Sharpe(on=X), Underrepresentation("group")


def table(seed, n_rows):
    rows, rng = data.draw("k2", seed, n_rows), np.random.default_rng(seed)
    extra = {"group": np.digitize(rows.x0, [-1, 0, 0.7]), "cost": rng.integers(10, 40, n_rows)}
    extra |= {"price": rng.uniform(5, 50, n_rows).round(2), "shop": rng.integers(3000, size=n_rows)}
    return rows.assign(family=rng.zipf(1.3, n_rows) % n_rows, **extra)


def requests(m):
    """Options of `select` for m candidates, and the same as flags."""
    quarter = max(m // 4, 5)
    return {
        "no objective": ({}, ""),
        "Underrepresentation": ({"objective": UNDER}, BY_GROUP),
        "balanced order": (
            {"objective": UNDER, "order": "balanced"},
            f"{BY_GROUP} --order balanced",
        ),
        "Coverage": (
            {"objective": divsel.Coverage("family"), "max_size": quarter},
            f"--group family --objective coverage --max-size {quarter}",
        ),
        "Sharpe": ({"objective": SHARPE}, ON_X),
        "exchangeable": (
            {"objective": SHARPE, "forecast": "exchangeable"},
            f"{ON_X} --forecast exchangeable",
        ),
        "Markowitz": (
            {"objective": divsel.Markowitz(gamma=20 / m, on=X)},
            f"{ON_X} --objective markowitz --gamma {20 / m}",
        ),
        "MaxMin": (
            {"objective": divsel.MaxMin(on=X), "min_size": 10},
            f"{ON_X} --objective maxmin --min-size 10",
        ),
        "Quota": (
            {"constraints": [Quota(0.18, on="group")]},
            f"{BY_GROUP} --objective none --min-share 0.18",
        ),
        "Budget": (
            {"objective": SHARPE, "constraints": [Budget(20 * quarter, "cost")]},
            f"{ON_X} --budget cost={20 * quarter}",
        ),
        "Apart": ({"constraints": [Apart(0.8, on=X)]}, f"{ON_X} --objective none --apart 0.8"),
        "prediction order": (
            {"objective": SHARPE, "order": "prediction"},
            f"{ON_X} --order prediction",
        ),
        "Budget alone": ({"constraints": [Budget(2 * m, "price")]}, f"--budget price={2 * m}"),
        "Quota on 3,000 groups": (
            {"constraints": [Quota(max_count=2, on="shop")]},
            "--group shop --objective none --max-count 2",
        ),
        "plate": (
            {"objective": divsel.DistinctHits(on=X), "fdr": None, "size": m // 10},
            f"{ON_X} --size {m // 10}",
        ),
        "learning": ({"objective": None}, f"{ON_X} --objective none"),
        "learning, Sharpe": ({"objective": SHARPE}, ON_X),
        "exact rewards": (
            {"objective": SHARPE, "rewards": "exact", "draws": 50},
            f"{ON_X} --rewards exact --draws 50",
        ),
    }


def selecting(rows, n, name):
    cal, new, options = rows[:n], rows[n:], requests(len(rows) - n)[name][0]
    tables = {"z_cal": cal, "z_new": new, "good_above": 0, "fdr": 0.2}
    if name.startswith("learning"):
        selector = divsel.DiverseSelector(good_above=0, fdr=0.2, **options)
        return partial(selector.screen, cal[X], cal.y, new[X])
    return partial(divsel.select, cal.pred, cal.y, new.pred, **tables | options)


def work(name, n, m, seed):
    """The job as a function, with its data ready."""
    rows = table(seed, n + m)
    if name == "simulate":
        rows = data.draw("g1", seed, 4 * 800)
        options = {"good_above": 0, "objective": Underrepresentation(), "repeats": m}
        return partial(divsel.simulate, rows.pred, rows.y, rows.group, 500, 300, **options)
    if name == "path":
        return selecting(rows, n, "Sharpe")().path
    if name in ("solve", "compare"):
        problem = partial(divsel.Problem, rows[n:], SHARPE, m // 5, m // 5)
        pickers = {
            n: getattr(heuristics, n) for n in ("greedy", "local_search", "relax_and_repair")
        }
        finish = divsel.solve if name == "solve" else partial(divsel.compare, methods=pickers)
        return lambda: finish(problem())
    return selecting(rows, n, name)


def through_python(name, n, m, seed):
    """Seconds once compiled, peak MiB, and the gap."""
    printed, _, memory = in_a_process("-m", "tests.benchmarks.jobs", name, n, m, seed)
    seconds, gap = map(float, printed.split()[-2:])
    return seconds, memory, gap


def through_command(name, n, m, seed):
    """Seconds and peak MiB of the whole process; NaN where there is no such command."""
    if name in ("path", "compare"):
        return np.nan, np.nan
    with tempfile.TemporaryDirectory() as folder:
        cal, new, rows = Path(folder, "cal.csv"), Path(folder, "new.csv"), table(seed, n + m)
        (data.draw("g1", seed, 4 * 800) if name == "simulate" else rows[:n]).to_csv(cal)
        rows[n:].to_csv(new)
        good = "--outcome y --good-above 0" + " --fdr 0.2" * (name != "plate")
        good += " --prediction pred" * (not name.startswith("learning"))
        if name == "simulate":
            line = ["simulate", cal, f"{good} {BY_GROUP} --n-cal 500 --n-new 300 --repeats {m}"]
        elif name == "solve":
            line = ["solve", new, f"{ON_X} --size {m // 5}"]
        else:
            line = ["select", cal, new, f"{good} {requests(m)[name][1]}"]
        return in_a_process("-m", "divsel", *line[:-1], *line[-1].split())[1:]


if __name__ == "__main__":
    job, *numbers = sys.argv[1:]
    work(job, 60, 10 if job in ("simulate", "exact rewards") else 40, 0)()  # loads the kernels
    result, took = timed(work(job, *map(int, numbers)))
    print(took, result.gap if isinstance(result, divsel.Selection | divsel.Solution) else np.nan)
