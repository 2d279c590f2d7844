"""Each observed step's optimum. No stopping rule can beat the best of them."""

import math
from functools import partial

import numpy as np
import pandas as pd

from divsel.conformal.screened import Screened
from divsel.optimise.solve import solve_one_of_many
from divsel.support.parallel import in_workers, progress_bar


def optima(screened: Screened, steps: np.ndarray) -> list[float]:
    """The proven optimum at each rising step, the empty set included; NaN if time ran out."""
    options, empty, found = screened.options, screened.candidates.measure.empty, list[float]()
    picks, proven_for = None, 0  # the last proven set, and the smallest size allowed then
    for step in steps[::-1].tolist():
        eligible, required = screened.eligible_at(step), screened.sweep.required_size(step)
        if len(eligible) < required:
            found.append(empty)
            picks = None
        elif picks is not None and required == proven_for and np.isin(picks, eligible).all():
            found.append(found[-1])  # only candidates that it did without have left
        else:
            problem = screened.problem_at(step)
            best = solve_one_of_many(problem, options.solver, options.presolve, options.time_limit)
            proven = max(best.value, empty) if best.status == "optimal" else math.nan
            found.append(empty if best.bound <= empty else proven)
            members = np.setdiff1d(problem.positions[best.indices], screened.candidates.included)
            picks = members if best.status == "optimal" else None
            proven_for = required
    return found[::-1]


def limit(screened: Screened) -> float:
    """The best optimum of any step. While K stays the same, a later step is never worse."""
    sweep, steps = screened.sweep, screened.sweep.steps
    last_of_its_size = np.diff(sweep.required[sweep.calibration[steps]], append=-1) != 0
    return float(
        np.max([screened.candidates.measure.empty, *optima(screened, steps[last_of_its_size])])
    )


def path(screened: Screened, max_steps: int) -> pd.DataFrame:
    """See `Selection.path`."""
    sweep = screened.sweep
    steps, tables = sweep.steps, {}
    assert screened.rule is not None
    for step in steps[::-1].tolist():
        if found := screened.rule.look_up(step, int(sweep.calibration[step])):
            tables[step] = (found[0].reward[found[1]], found[0].envelope[found[1]])
    if len(steps) > max_steps:
        on_grid = np.array(sorted(tables))
        kept = on_grid[np.linspace(0, len(on_grid) - 1, max_steps).astype(int)]
        steps = np.union1d(kept, [screened.step or sweep.last])
    counts = sweep.calibration[steps]
    known = np.array([tables.get(step, (math.nan, math.nan)) for step in steps]).reshape(-1, 2)
    known = np.maximum(
        known, screened.candidates.measure.empty
    )  # the penalty for ending empty is no φ
    runs = np.array_split(steps, max(min(len(steps) // 4, 40), 1))
    proofs = in_workers(partial(optima, screened), runs, screened.options.n_jobs)
    bar = progress_bar(screened.options.progress, "optima", proofs, total=len(runs))
    return pd.DataFrame(
        {
            "step": steps,
            "calibration": counts,
            "eligible": steps - counts,
            "required_size": sweep.required[counts],
            "reward": known[:, 0],
            "envelope": known[:, 1],
            "optimum": np.concatenate(list(bar)),
        }
    )
