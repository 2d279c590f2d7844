"""Tiny runs that reach every kernel. As a script, it prints their results and what they missed."""

import inspect
import json
import sys
import threading
from importlib import import_module
from pathlib import Path
from unittest.mock import patch

import numpy as np

import divsel
from divsel.optimise import packing
from divsel.optimise.job import Job, Policy
from divsel.optimise.routes import counts
from divsel.optimise.tabu import search_tabu


def results():
    """The picks and the value of each run."""
    rng = np.random.default_rng(0)
    pred, z, group = rng.normal(size=44), rng.normal(size=(44, 2)), rng.integers(0, 3, 44)
    good = pred + rng.normal(size=44) > 0

    def select(objective, z, rows=44, **options):
        n = rows - rows // 3
        return divsel.select(
            *(pred[:n], good[:n], pred[n:rows]),
            **{"z_cal": z[:n], "z_new": z[n:rows], "objective": objective},
            **{"fdr": 0.5, "n_jobs": 1, "draws": 2, **options},
        )

    def solve(objective, rows, size, *constraints):
        table = {"x": z[:rows, 0], "y": z[:rows, 1], "cost": 1 + np.abs(pred[:rows])}
        return divsel.solve(divsel.Problem(table, objective, size, size, constraints), "native")

    runs = [
        select(divsel.Underrepresentation(), group),
        select(divsel.Coverage(), group, constraints=[divsel.Quota(max_count=3)]),
        select(divsel.Sharpe(), z),
        select(divsel.MaxMin("tanimoto"), np.abs(2 * z).round(), solver="native"),
        select(divsel.Coverage(), group, rows=24, rewards="exact", fdr=0.4),
        solve(divsel.Sharpe(on=["x", "y"]), 16, 5, divsel.Budget(7.0, "cost")),
        solve(divsel.MaxMin(on=["x", "y"]), 10, 4),
        solve(divsel.Representative(on=["x", "y"], metric="euclidean"), 14, 3),
    ]
    with patch.object(counts, "LARGE", 5), patch.object(packing, "STAGES", 5):  # for annealing
        runs.append(select(None, z, constraints=[divsel.Apart(0.8)]))
    runs.append(solve(divsel.Sharpe(on=["x", "y"]), 44, 8))  # too many rows to branch on at once
    # Each row is close to its first and fifth neighbours. No presolve shrinks that ring.
    gaps = (np.arange(13)[:, None] - np.arange(13)) % 13
    ring = np.where(np.isin(gaps, [1, 5, 8, 12]), 1, 2 * (gaps > 0))
    runs.append(
        divsel.solve(divsel.Problem(ring, divsel.MaxMin(metric="precomputed"), 5), "native")
    )
    job = Job(divsel.Problem(z[:12], divsel.MaxSum(metric="euclidean"), 4, 4), Policy(), np.inf)
    search_tabu(job, 1e-5)
    return [[job.members.tolist(), job.value], *([r.indices.tolist(), r.value] for r in runs)]


def kernels():
    """Each kernel's name by its code, which is plain Python while the JIT is off."""
    root, found = Path(divsel.__file__).parent, {}
    for path in root.rglob("*.py"):
        if "@kernel" in path.read_text(encoding="utf-8"):
            module = import_module(".".join(path.relative_to(root.parent).with_suffix("").parts))
            for name, function in inspect.getmembers(module, inspect.isfunction):
                is_its_own = function.__module__ == module.__name__
                if is_its_own and inspect.getsource(function).startswith("@kernel"):
                    found[function.__code__] = f"{module.__name__}.{name}"
    return found


if __name__ == "__main__":
    missed = kernels()
    n_kernels = len(missed)

    def note_call(frame, event, argument):
        missed.pop(frame.f_code, None)

    threading.settrace(note_call)
    sys.settrace(note_call)
    found = results()
    print(json.dumps({"results": found, "kernels": n_kernels, "missed": list(missed.values())}))
