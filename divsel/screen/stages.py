"""The screen: order the pool, let its worst part leave, and decide where to stop."""

import logging

from divsel.data.options import Options
from divsel.data.tables import Data
from divsel.screen.balanced import balanced_keys
from divsel.screen.screened import Screened
from divsel.screen.walk import Walk
from divsel.stopping.rule import StoppingRule

log = logging.getLogger(__name__)


def screen(data: Data, options: Options) -> Screened:
    """Walk until the stopping rule stops."""
    walk = Walk(data, options)
    with data.naming(walk.rows):
        if options.order == "balanced":
            walk.reorder(balanced_keys(walk.view), walk.view.scores[walk.view.pool])
        sweep = walk.advance_to_last_stage()
        log.debug("the last stage plans for %r", walk.view.problem)  # this checks the constraints
    rule = StoppingRule(walk.view)
    step = sweep.walk(rule.stops)
    log.info("the walk from step %d stopped at step %d", sweep.last, step)
    return Screened(data, walk.rows, walk.view, sweep, rule, step)
