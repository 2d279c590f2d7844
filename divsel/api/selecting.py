"""`select`: the method, from the predictions to the shortlist."""

from typing import Any

from divsel.cleaning.history import thinned_by_weight
from divsel.cleaning.steps import clean
from divsel.conformal.differences import differences
from divsel.data import inputs
from divsel.data.options import Options, takes_options
from divsel.data.rows import Data
from divsel.learn.kernel_ridge import learner_for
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
    weight_cal: Any = None,
    **options: Any,
) -> Selection:
    """Select diverse candidates: a plate of `size`, or a set whose error rate is at most `fdr`.

    If the calibration rows are a random sample of the same pool as the candidates, the model was
    not trained on them, and the options were fixed before any result was seen, then `fdr` is kept,
    and a plate's `at_least` holds with its confidence. Tables that plainly differ get neither.

    Parameters
    ----------
    pred_cal, y_cal : vectors of length n
        The model's predictions for the calibration rows, and their outcomes.
    pred_new : vector of length m
        Its predictions for the candidates. The index of a Series gives their IDs.
    z_cal, z_new : vectors, matrices or data frames, optional
        What the objective and the constraints read.
    weight_cal : vector of length n, optional
        If the measured rows were sampled unevenly, how many candidates each stands for.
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
    if weight_cal is not None:
        inputs.row_labels(pred_cal=pred_cal, y_cal=y_cal, z_cal=z_cal, weight_cal=weight_cal)
        data = data.weighted(weight_cal, "weight_cal")
    return run(clean(data, checked), checked)


def run(data: Data, options: Options, learner: Learner | None = None) -> Selection:
    """The one pipeline, from clean rows on: check the tables, screen them blind, and solve."""
    data, learner = thinned_by_weight(data, options.seed), learner_for(data, options, learner)
    found = differences(data, learner, options.seed)
    return Selection.of(strategy_for(options, found).answer(data, learner), found)
