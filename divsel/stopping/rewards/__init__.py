"""Rewards: the forecast mean of each cell's optimal φ."""

from ...objectives.counts import SmallestShare
from ...objectives.custom import Custom
from ...options import Options
from ..visible import Visible
from .cells import Cells, Rewards
from .sampled import Sampled
from .scarcest import Scarcest
from .solved import Solved

__all__ = ["Cells", "Rewards", "choose_rewards"]


def choose_rewards(visible: Visible, options: Options) -> Rewards:
    """The fastest way that the options and the objective allow."""
    problem = visible.problem
    if options.rewards == "exact" or isinstance(problem.measure, Custom):
        return Solved(visible, options)
    if isinstance(problem.measure, SmallestShare) and not len(problem.rows):
        return Scarcest(problem.measure, visible.calibration)
    return Sampled(problem, options)
