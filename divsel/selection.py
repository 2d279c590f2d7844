"""`select`: the method, from the predictions to the shortlist."""

import logging
from collections.abc import Sequence
from dataclasses import fields
from inspect import signature
from typing import Any

from divsel.data import inputs
from divsel.data.cleaning import clean
from divsel.data.options import Options
from divsel.data.tables import Data
from divsel.optimise.solve import solve
from divsel.results.selection import Selection
from divsel.screen.pool import Pool
from divsel.stopping.rule import StoppingRule
from divsel_solvers import Solver

log = logging.getLogger(__name__)


def select(
    pred_cal: Any,
    y_cal: Any,
    pred_new: Any,
    *,
    fdr: float,
    good_above: float | None = None,
    good_below: float | None = None,
    best: str | None = None,
    objective: Any = None,
    z_cal: Any = None,
    z_new: Any = None,
    min_size: int | None = None,
    max_size: int | None = None,
    constraints: Sequence[Any] = (),
    order: str = "prediction",
    forecast: str = "informed",
    rewards: str = "fast",
    draws: int | None = None,
    size_bonus: float = 0.01,
    solver: str | Solver = "highs",
    presolve: bool = True,
    time_limit: float | None = 30.0,
    seed: int = 0,
    n_jobs: int | None = None,
    progress: bool | None = None,
) -> Selection:
    """Select a diverse set of candidates whose false discovery rate is at most `fdr`.

    The guarantee needs calibration rows and candidates that are exchangeable, a model that was not
    trained on the calibration rows, and options that were fixed before any result was seen.

    Parameters
    ----------
    pred_cal, y_cal : vectors of length n
        The model's predictions for the calibration rows, and their outcomes.
    pred_new : vector of length m
        Its predictions for the candidates. The index of a Series gives their IDs.
    fdr : float
        The largest expected share of bad candidates in the set, strictly between 0 and 1.
    good_above, good_below : float, optional
        An outcome is good strictly above, or strictly below, this. Boolean outcomes need neither.
    best : {"high", "low"}, optional
        Which predictions rank first. By default "low" with `good_below`, otherwise "high".
    objective : objective, optional
        Such as `Sharpe` or `Underrepresentation`. None gives the largest set.
    z_cal, z_new : vectors, matrices or data frames, optional
        What the objective and the constraints read.
    min_size, max_size : int, optional
        Limits on a set that is not empty.
    constraints : sequence
        Such as `Quota`, `Budget` and `Apart`.
    order : {"prediction", "balanced"}
        "balanced" sweeps each group at its own pace, so each gets its own cut-off.
    forecast : {"informed", "exchangeable"}
        How the stopping rule guesses where the bad calibration rows are. The paper's rule is
        "exchangeable".
    rewards : {"fast", "exact"}
        "exact" proves the optimum of every step in every draw. It is for small inputs.
    draws : int, optional
        Labellings drawn for each reward.
    size_bonus : float
        How much diversity, relatively, the stopping rule gives up to keep every candidate.
    solver : str or Solver
    presolve : bool
        False leaves every row for the solver to decide.
    time_limit : float or None
        Seconds for the final solve. Past it, the best set found keeps the same guarantee.
    seed : int
    n_jobs : int, optional
        By default all cores. It never changes the result.
    progress : bool, optional
        Show a bar on long runs. By default, in a terminal or a notebook.

    Returns
    -------
    Selection

    Examples
    --------
    >>> select([0, 1, 2], [False, False, False], [10, 11, 12, 13, 14, -1], fdr=0.3).indices
    array([4, 3, 2, 1, 0])
    """
    options = Options.of(locals())
    inputs.length(pred_new, "pred_new")
    return run(clean(Data.of(pred_cal, y_cal, pred_new, z_cal, z_new, options), seed), options)


def run(data: Data, options: Options) -> Selection:
    """Select among rows that are clean."""
    pool = Pool(data, options)  # sort, and sweep the e-values
    rule = StoppingRule(pool.visible, options)  # blind to which swept rows are candidates
    return finish(pool, rule)


def finish(pool: Pool, rule: StoppingRule) -> Selection:
    """Walk down the sweep until the rule stops, and find the best set there."""
    step, options = pool.sweep.walk(rule.stops), pool.options
    log.info("the walk from step %d stopped at step %d", pool.sweep.last, step)
    if not step:
        return Selection.of(pool, rule, step, None, None)
    problem = pool.problem_at(step)
    solution = solve(problem, options.solver, options.presolve, options.time_limit)
    return Selection.of(pool, rule, step, problem, solution)


def with_defaults(**given: Any) -> Options:
    """The options of `select`, for the functions that pass theirs on."""
    defaults = {name: p.default for name, p in signature(select).parameters.items()}
    if unknown := given.keys() - {field.name for field in fields(Options)}:
        raise TypeError(f"select has no option {min(unknown)!r}")
    return Options.of(defaults | given)
