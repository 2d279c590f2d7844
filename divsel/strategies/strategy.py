"""The screen: look at what is known, order the pool, let its worst part leave, and look again."""

import logging

from divsel.conformal.screened import Screened
from divsel.conformal.stages import Stages
from divsel.conformal.stopping.rule import StoppingRule
from divsel.conformal.walk import Walk
from divsel.data.options import Options
from divsel.data.rows import Data
from divsel.learn.kernel_ridge import KernelRidge
from divsel.learn.learner import Learner, start_learning
from divsel.strategies.error_rate_stages import in_a_ranked_order, in_the_diverse_order
from divsel.strategies.plate_stages import towards_a_plate
from divsel.support.parallel import progress_bar

log = logging.getLogger(__name__)


def screen(data: Data, options: Options, learner: Learner | None = None) -> Screened:
    """Walk until the rule stops. With no predictions, learn them on the way."""
    course = None
    if data.predictions is None:
        data, course = start_learning(data, learner or KernelRidge(options.n_jobs), options.seed)
    walk = Walk(data, options, course)
    bar = progress_bar(options.progress, "screening", total=walk.view.step, unit="row")
    with data.naming(walk.rows), bar:
        stages = Stages(walk, options, None if course is None else course.learner, bar)
        if options.is_plate:
            towards_a_plate(stages)
        elif options.order == "diverse":
            in_the_diverse_order(stages)
        else:
            in_a_ranked_order(stages)
        sweep, rule = walk.advance_to_last_stage(), None
        if not options.is_plate:
            stages.give_chances()
            log.debug("the last stage plans for %r", walk.view.problem)  # checks the constraints
            rule = StoppingRule(walk.view)
    step = sweep.last if rule is None else sweep.walk(rule.stops)
    log.info("the walk from step %d stopped at step %d", sweep.last, step)
    return Screened(
        data=data,
        rows=walk.rows,
        view=walk.view,
        sweep=sweep,
        rule=rule,
        step=step,
        lessons=stages.lessons,
        left_by_rank=stages.left_by_rank,
        most_passing=max(walk.most_passing, walk.view.eligible),
        revealed=walk.end(),
        objective=walk.final,
        learner=stages.learner,
    )
