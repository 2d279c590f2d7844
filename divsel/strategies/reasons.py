"""Why a selection is empty, in the user's terms, and what a future run would need."""

import math

import numpy as np

from divsel.conformal.screened import Screened
from divsel.conformal.sweep import required_size
from divsel.data.options import Options
from divsel.model.objectives.pairs import Markowitz
from divsel.model.problem import Problem
from divsel.optimise.solve import Solution, why_infeasible

FIX_BEFOREHAND = (
    "Options must be fixed beforehand: changing them now and running again on the same data voids "
    "the guarantee."
)
WALKED_TOO_FAR = (
    "The walk passed the last step that had a valid set, expecting a better one further on. It may "
    "not look ahead or turn back, so this risk is the price of diversity. More calibration rows "
    "make it rarer."
)
SIZE_INSTEAD = "Giving size with no fdr always fills a plate, and reports the level that it has."
LOWERS_SIZE = "More calibration rows, fewer candidates or a larger fdr would lower it."


def why_not_eligible(screened: Screened) -> np.ndarray | str:
    """For each candidate, why it left the pool, if it did."""
    if not screened.step:
        return "not among those looked at" if screened.options.is_plate else "no one is eligible"
    behind, order = "not eligible: ranked behind the cut-off", screened.options.order
    if screened.lessons:
        behind = "not eligible: ranked low by the model when it left the pool"
    if order == "balanced":
        return "not eligible: ranked behind its group's cut-off"
    if order == "prediction":
        return behind
    alike = "not eligible: too like other rows, for its prediction"
    return np.where(screened.left_by_rank[screened.place], behind, alike)


def why_empty(
    screened: Screened, p_values: np.ndarray, problem: Problem | None, solution: Solution | None
) -> str:
    """The reason. `problem` and `solution` are None if the walk never stopped."""
    if screened.data.m == 0:
        return "There are no candidates."
    if problem is None or solution is None:
        return " ".join([*_obstacles(screened, p_values), SIZE_INSTEAD, FIX_BEFOREHAND])
    if solution.status == "unknown":
        return (
            "Time ran out before any set was found, so infeasibility is not proven. "
            "The same call with a larger time_limit keeps the guarantee."
        )
    if solution.status == "infeasible" and screened.options.is_plate:
        return f"No plate can be filled: {why_infeasible(problem, what='candidates to pick from')}."
    if solution.status == "infeasible":
        cause = why_infeasible(problem, screened.options.solver, "eligible candidates")
        return (
            f"Where the sweep stopped, {cause}. The guarantee allows no set smaller than "
            f"{screened.sweep.required_size(screened.step)} there. A future run needs "
            f"looser constraints or more calibration rows. {SIZE_INSTEAD} {FIX_BEFOREHAND}"
        )
    found = "best valid set" if solution.status == "optimal" else "best set found in time"
    cause = (
        f"The {found} has a {problem.measure.name} of {solution.value:.4g}, below the empty set's"
    )
    if isinstance(screened.options.objective, Markowitz):
        cause += (
            f": gamma = {screened.options.objective.gamma:g} is too large for sets of size "
            f"{problem.min_size}, the smallest allowed"
        )
    return f"{cause}. {FIX_BEFOREHAND}"


def foreseen_obstacles(n: int, m: int, options: Options) -> list[str]:
    """What rules out any pick under `fdr`, whatever the model. It is known before any training."""
    if options.is_plate or not m:
        return []
    found, smallest = [], required_size(0, n, m, options.alpha)
    if options.alpha * (n + 1) < 1:
        found.append(
            f"With {n} calibration rows the smallest p-value is 1/{n + 1}, which is above fdr = "
            f"{options.fdr}: that needs at least {math.ceil(1 / options.alpha) - 1} "
            "calibration rows."
        )
    if (most := options.sizes[1]) is not None and most < smallest:
        found.append(
            f"{_size_limit(options)}, and the smallest size that the guarantee allows is "
            f"{smallest}: {most} of {m:,} candidates need at least "
            f"{math.ceil(m / (options.alpha * most)) - 1:,} calibration rows. {LOWERS_SIZE}"
        )
    return found


def _size_limit(options: Options) -> str:
    return f"The size is {options.size}" if options.size else f"max_size is {options.max_size}"


def _obstacles(screened: Screened, p_values: np.ndarray) -> list[str]:
    data, options = screened.data, screened.options
    if screened.view.items.size_limits[1] == 0:
        return ["Those that you included take every place, so there is nothing to pick."]
    found = foreseen_obstacles(data.n, data.m_counted, options)
    has_other = (
        not screened.most_passing and not screened.lessons and options.alpha * (data.n + 1) >= 1
    )
    return [*found, _never_stopped(screened, p_values)] if has_other or not found else found


def _never_stopped(screened: Screened, p_values: np.ndarray) -> str:
    options, sweep = screened.options, screened.sweep
    if sweep.last == 0 and screened.most_passing:
        return _passed_earlier(screened)
    if sweep.last == 0:
        return f"No candidate passes at fdr = {options.fdr}. {_what_would_pass(screened, p_values)}"
    counts, most = sweep.calibration[sweep.steps], screened.most_passing
    low, high = screened.view.size_limits(sweep.steps, counts)
    if (low <= high).any():
        return WALKED_TOO_FAR
    enough = low <= sweep.steps - counts
    if not enough.any():
        limit = "min_size" if options.min_size == screened.view.problem.min_size else "the set"
        return (
            f"At most {most} candidates pass at fdr = {options.fdr}, and {limit} needs "
            f"{screened.view.problem.min_size}."
        )
    return (
        f"{_size_limit(options)}, and the smallest size that the guarantee allows on this "
        f"data is {low[enough].min() + len(screened.included)}. {LOWERS_SIZE}"
    )


def _passed_earlier(screened: Screened) -> str:
    """Some candidates passed in an earlier stage, which the walk left behind."""
    options, fewest = screened.options, screened.view.items.size_limits[0]
    if screened.most_passing < fewest:
        return (
            f"At most {screened.most_passing} candidates pass at fdr = {options.fdr}, and a set "
            f"needs {fewest}."
        )
    if options.size or options.max_size or options.planned:
        return (
            f"Up to {screened.most_passing} candidates passed at fdr = {options.fdr}. The walk "
            "went on, to where a set within its size and constraints would be allowed or more "
            "diverse, and no later step passed. More calibration rows or a larger fdr would help."
        )
    return WALKED_TOO_FAR


def _what_would_pass(screened: Screened, p_values: np.ndarray) -> str:
    if screened.lessons:
        return "A future run needs more measurements, features that say more, or a larger fdr."
    pickable = np.sort(p_values[screened.data.positions[screened.pickable]])
    if not len(pickable):
        return "Every candidate is included or excluded."
    needed = (pickable * screened.data.m_counted / np.arange(1, len(pickable) + 1)).min()
    if needed <= screened.options.fdr:
        order = screened.options.order
        return f"Some would in the prediction order, but none does in the {order} order."
    scale = 10 ** (2 - math.floor(math.log10(needed)))
    needed = math.ceil(needed * scale - 1e-9) / scale
    if needed >= 1:
        return "None would at any fdr: a future run needs a better model."
    return f"The smallest fdr at which any would have is {needed:g}."
