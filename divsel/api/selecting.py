"""`select`: the method, from the predictions to the shortlist."""

from typing import Any

from divsel.cleaning.steps import clean
from divsel.data import inputs
from divsel.data.options import Options, takes_options
from divsel.data.rows import Data
from divsel.learn.learner import Learner
from divsel.results.selection import Selection
from divsel.strategies import strategy_for


@takes_options(Options)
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
    strategy = strategy_for(options)
    if data.predictions is None:
        strategy.warn_before_training(data.n, data.m)
    screened = strategy.screen(data, learner)
    return Selection.of(screened, strategy.choose(screened))
