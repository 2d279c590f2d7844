"""The diverse order: rows that resemble many others leave the pool first.

Bad calibration rows that lie among them leave too, which lowers the required size. The *caution* of
an order is how much a row's chance of being bad counts beside its redundancy.
"""

import math
from collections.abc import Iterable
from typing import NamedTuple

import numpy as np

from divsel.conformal.stopping.counting import inclusion_probabilities
from divsel.conformal.stopping.forecast import informed
from divsel.conformal.stopping.rule import StoppingRule
from divsel.conformal.view import View

CAUTIONS = (30.0, 10.0, 3.6, 1.4)
"""How many standard deviations of redundancy weigh as much as being surely bad."""
NEARBY = 1.45
"""The factor by which the best caution so far is varied."""
WORTH_THE_RISK = 0.001
"""A bolder order must promise this much more, relatively, since the forecast may be wrong."""
COSTLY_POOL = 4_000
"""With more rows, only two cautions are tried."""
UNLIKELY_STOP = 0.03


class Choice(NamedTuple):
    """An order for the pool, and what the stopping rule would make of it."""

    caution: float
    keys: np.ndarray
    expected: float
    first_wanted: int  # the rule is unlikely to stop before this step


def choose_order(view: View, earlier: Choice | None) -> Choice:
    """The order, of a few that are tried, under which the stopping rule expects the best set.

    Orders are compared by the forecast alone, so no row leaves the pool and no label is revealed.
    """
    log_odds, measure = informed(view), view.problem.measure
    bad, is_candidate = np.exp(log_odds), 1 - inclusion_probabilities(log_odds, view.calibration)
    odds_of_row = np.zeros(len(view.scores))
    odds_of_row[view.pool] = log_odds

    def appraise(caution: float) -> Choice:
        keys = view.scores[view.pool]
        if caution < math.inf:
            keys = measure.leaving_keys(bad, is_candidate, caution)
        ordered = view.ordered_by(keys)
        rule = StoppingRule(ordered, odds_of_row[ordered.pool])
        return Choice(
            caution, keys, rule.expected_value(), rule.plans[0].first_wanted(UNLIKELY_STOP)
        )

    if measure.similarity is not None:
        _ = measure.similarity.matrix  # computed here, so that all the orders share it
    best = appraise(math.inf)  # the prediction order
    if view.step > COSTLY_POOL:
        return _best_of(best, map(appraise, CAUTIONS[1:3]))
    if earlier is None or earlier.caution == math.inf:
        best = _best_of(best, map(appraise, CAUTIONS))
        around = [] if best.caution == math.inf else [best.caution * NEARBY, best.caution / NEARBY]
    else:
        around = [earlier.caution * NEARBY, earlier.caution, earlier.caution / NEARBY]
    return _best_of(best, map(appraise, around))


def _best_of(best: Choice, others: Iterable[Choice]) -> Choice:
    for choice in others:
        if choice.expected > best.expected + WORTH_THE_RISK * abs(best.expected):
            best = choice
    return best
