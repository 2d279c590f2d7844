"""Rewards: the forecast mean of each cell's optimal φ."""

from typing import cast

from divsel.conformal.stopping.rewards.cells import Cells, Rewards
from divsel.conformal.stopping.rewards.sampled import Sampled
from divsel.conformal.stopping.rewards.scarcest import Scarcest
from divsel.conformal.stopping.rewards.solved import Solved
from divsel.conformal.view import View
from divsel.data.options import Options
from divsel.model.objectives.counts import SmallestShare

__all__ = ["Cells", "Rewards", "Sampled", "choose_rewards"]


def choose_rewards(view: View, options: Options) -> Rewards:
    """The fastest way that the options and the objective allow."""
    problem = view.problem
    if options.rewards == "exact" or problem.measure.fast_rewards == "solved":
        return Solved(view, options)
    if problem.measure.fast_rewards == "scarcest" and not len(problem.rows):
        return Scarcest(cast(SmallestShare, problem.measure), view.calibration)
    return Sampled(problem, options)
