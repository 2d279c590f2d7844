"""`select`: the method, from the predictions to the shortlist."""

import logging
from typing import Any

from divsel.cleaning.steps import clean
from divsel.conformal.screened import Screened
from divsel.data import inputs
from divsel.data.options import Options, takes_options
from divsel.data.rows import Data
from divsel.learn.learner import Learner, training_size
from divsel.optimise.solve import solve
from divsel.results.selection import Selection
from divsel.strategies.plate import fill
from divsel.strategies.reasons import foreseen_obstacles
from divsel.strategies.strategy import screen

log = logging.getLogger(__name__)


@takes_options
def select(
    pred_cal: Any,
    y_cal: Any,
    pred_new: Any,
    *,
    z_cal: Any = None,
    z_new: Any = None,
    **options: Any,
) -> Selection:
    """Select diverse candidates: a plate of `size`, or a set whose error rate is at most `fdr`.

    With `fdr`, the size follows. With `size` alone, the plate is filled and a certified `level`
    follows.

    The guarantee needs calibration rows and candidates that are exchangeable, a model that was not
    trained on the calibration rows, and options that were fixed before any result was seen.

    Parameters
    ----------
    pred_cal, y_cal : vectors of length n
        The model's predictions for the calibration rows, and their outcomes.
    pred_new : vector of length m
        Its predictions for the candidates. The index of a Series gives their IDs.
    z_cal, z_new : vectors, matrices or data frames, optional
        What the objective and the constraints read.
    **options

    Returns
    -------
    Selection

    Examples
    --------
    >>> select([0, 1, 2], [False, False, False], [10, 11, 12, 13, 14, -1], fdr=0.3).indices
    array([4, 3, 2, 1, 0])
    """
    checked = Options.of(**options)
    inputs.length(pred_new, "pred_new")
    data = Data.of(pred_cal, y_cal, pred_new, z_cal, z_new, checked)
    return run(clean(data, checked), checked)


def run(data: Data, options: Options, learner: Learner | None = None) -> Selection:
    """The one pipeline, from clean rows on: screen them blind, then take the best set."""
    if data.predictions is None:
        warn_before_training(data.n, data.m, options)
    return best_set(screen(data, options, learner))


def warn_before_training(n_measured: int, m: int, options: Options) -> None:
    """Say at once if the tables' sizes alone rule out a result."""
    if obstacles := foreseen_obstacles(n_measured - training_size(n_measured), m, options):
        log.warning("No training can help: %s", " ".join(obstacles))


def best_set(screened: Screened) -> Selection:
    """Solve the problem of the step where the walk stopped."""
    if screened.options.is_plate:
        return Selection.of(screened, *fill(screened))
    if not screened.step:
        return Selection.of(screened, None, None)
    problem, options = screened.problem_at(screened.step), screened.options
    solution = solve(problem, options.solver, options.presolve, options.time_limit)
    return Selection.of(screened, problem, solution)
