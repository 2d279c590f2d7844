"""Why a candidate or a whole selection came to nothing, and what a future run would need."""

import math
from collections.abc import Sequence

import numpy as np
import pandas as pd

from divsel.conformal.certificate import Certificate
from divsel.conformal.plain import plain_selection
from divsel.conformal.screened import Screened
from divsel.data.options import Options
from divsel.data.rows import Data
from divsel.data.terms import traits
from divsel.model.problem import Problem
from divsel.optimise.solve import Solution, why_infeasible
from divsel.support.wording import OPTION, Text, joined

FIX_BEFOREHAND = (
    "Options must be fixed beforehand: changing them now and running again on the same data voids "
    "the guarantee."
)
WALKED_TOO_FAR = (
    "The walk passed the last step that had a valid set, expecting a better one further on. It may "
    "not look ahead or turn back, so this risk is the price of diversity. More calibration rows "
    "make it rarer."
)
SIZE_INSTEAD = (
    t"Giving {OPTION.size} with no {OPTION.fdr} always fills a plate, and says how many of its "
    t"picks are certified."
)
LOWERS_SIZE = t"More calibration rows, fewer candidates or a larger {OPTION.fdr} would lower it."
OUT_OF_TIME = (
    t"Time ran out before any set was found, so infeasibility is not proven. The same call with a "
    t"larger {OPTION.time_limit} keeps the guarantee."
)
REMEDIES = (
    t"If the candidates are only a part of a library, pass the whole library. Otherwise measure a "
    t"random pilot of them (divsel sample), with the other rows as {OPTION.history}; or, if you "
    t"know how the measured rows were sampled, give their weights ({OPTION.weight}). If you are "
    t"sure that they are a random sample, {OPTION.assume_random} goes on at your word."
)
NO_CANDIDATES = "There are no candidates."


def why_not_eligible(screened: Screened | None, n_candidates: int) -> pd.Categorical:
    """For each candidate, why it left the pool, if it did."""
    is_alike = np.zeros(n_candidates, np.int8)
    if screened is None:
        return pd.Categorical.from_codes(is_alike, ["not among those looked at"])
    order, behind = screened.options.order, "not eligible: ranked behind the cut-off"
    if not screened.step:
        behind = "no one is eligible" if screened.rule else "not among those looked at"
    elif order == "balanced":
        behind = "not eligible: ranked behind its group's cut-off"
    elif screened.refits:
        behind = "not eligible: ranked low by the model when it left the pool"
    if screened.step and order == "diverse":
        positions = screened.data.positions
        is_alike[positions] = ~screened.left_by_rank[screened.candidates.place[positions]]
    alike = "not eligible: too like other rows, for its prediction"
    return pd.Categorical.from_codes(is_alike, [behind, alike])


def tables_differ(differences: Sequence[str]) -> Text:
    """Why no error rate can be promised."""
    return (
        t"The measured rows are plainly no random sample of the same pool as the candidates, so no "
        t"error rate can be promised. {first_differences(differences)} {REMEDIES}"
    )


def first_differences(differences: Sequence[str]) -> str:
    """Many columns may differ at once, and a few say enough."""
    more = len(differences) - 3
    return " ".join(differences[:3]) + (f" So do {more:,} more." if more > 0 else "")


def no_plate(data: Data, problem: Problem, solution: Solution) -> Text:
    """Why a plate could not be filled."""
    if not data.m:
        return NO_CANDIDATES
    if solution.status == "unknown":
        return OUT_OF_TIME
    return f"No plate can be filled: {why_infeasible(problem, what='candidates to pick from')}."


def no_step(screened: Screened) -> Text:
    """Why the walk never stopped."""
    if not screened.data.m:
        return NO_CANDIDATES
    return joined([*_obstacles(screened), _size_instead(screened), FIX_BEFOREHAND])


def no_set(screened: Screened, problem: Problem, solution: Solution) -> Text:
    """Why the step where the walk stopped has no set worth taking."""
    if solution.status == "unknown":
        return OUT_OF_TIME
    if solution.status == "infeasible":
        cause = why_infeasible(problem, screened.options.solver, "eligible candidates")
        said = (
            f"Where the sweep stopped, {cause}. The guarantee allows no set smaller than "
            f"{screened.sweep.required_size(screened.step)} there. A future run needs "
            "looser constraints or more calibration rows."
        )
        return joined([said, _size_instead(screened), FIX_BEFOREHAND])
    found = "best valid set" if solution.status == "optimal" else "best set found in time"
    cause = (
        f"The {found} has a {problem.measure.name} of {solution.value:.4g}, below the empty set's"
    )
    remark = traits(screened.options.objective).why_negative(problem.min_size)
    return f"{cause}{f': {remark}' if remark else ''}. {FIX_BEFOREHAND}"


def _size_instead(screened: Screened) -> Text:
    """Prediction regions have no criteria of the user's, and cannot fill a plate."""
    return SIZE_INSTEAD if screened.data.outcomes.criteria else ""


def foreseen_obstacles(certificate: Certificate, options: Options) -> list[Text]:
    """What rules out any pick under `fdr`, whatever the model. It is known before any training."""
    n, m, found = certificate.n, certificate.m, list[Text]()
    if not m:
        return found
    smallest = certificate.on_average.required_size(0)
    most = options.sizes[1]
    if certificate.confidence and smallest <= min(most or m, m) < certificate.required_size(0):
        found.append(
            t"With {n:,} calibration rows and {m:,} candidates, no set of an allowed size can keep "
            t"fdr = {options.fdr} with {OPTION.confidence} {certificate.confidence}. That needs "
            t"more calibration rows, a larger set or a lower confidence."
        )
    if smallest > m:
        found.append(
            f"With {n} calibration rows the smallest p-value is 1/{n + 1}, which is above fdr = "
            f"{options.fdr}: that needs at least {certificate.rows_needed_for(m)} calibration rows."
        )
    if most is not None and most < smallest:
        found.append(
            t"{_size_limit(options)}, and the smallest size that the guarantee allows is "
            t"{smallest}: {most} of {m:,} candidates need at least "
            t"{certificate.rows_needed_for(most):,} calibration rows. {LOWERS_SIZE}"
        )
    return found


def _size_limit(options: Options) -> Text:
    if options.size:
        return f"The size is {options.size}"
    return t"{OPTION.max_size} is {options.max_size}"


def _obstacles(screened: Screened) -> list[Text]:
    if screened.view.items.size_limits[1] == 0:
        return ["Those that you included take every place, so there is nothing to pick."]
    certificate = screened.certificate
    found = foreseen_obstacles(certificate, screened.options)
    any_could_pass = certificate.required_size(0) <= certificate.m
    has_other = any_could_pass and not screened.most_passing and not screened.refits
    return [*found, _never_stopped(screened)] if has_other or not found else found


def _never_stopped(screened: Screened) -> Text:
    options, sweep, view = screened.options, screened.sweep, screened.view
    if sweep.last == 0 and screened.most_passing:
        return _passed_earlier(screened)
    if sweep.last == 0:
        return t"No candidate passes at fdr = {options.fdr}. {_what_would_pass(screened)}"
    counts = sweep.calibration[sweep.steps]
    low, high = view.size_limits(sweep.steps, counts)
    if (low <= high).any():
        return WALKED_TOO_FAR
    enough = low <= sweep.steps - counts
    if not enough.any():
        limit = OPTION.min_size if options.min_size == view.problem.min_size else "the set"
        return (
            t"At most {screened.most_passing} candidates pass at fdr = {options.fdr}, and {limit} "
            t"needs {view.problem.min_size}."
        )
    return (
        t"{_size_limit(options)}, and the smallest size that the guarantee allows on this "
        t"data is {low[enough].min() + view.items.n_included}. {LOWERS_SIZE}"
    )


def _passed_earlier(screened: Screened) -> Text:
    """Some candidates passed in an earlier stage, which the walk left behind."""
    options, fewest = screened.options, screened.view.items.size_limits[0]
    if screened.most_passing < fewest:
        return (
            f"At most {screened.most_passing} candidates pass at fdr = {options.fdr}, and a set "
            f"needs {fewest}."
        )
    if options.size or options.max_size or options.planned:
        return (
            t"Up to {screened.most_passing} candidates passed at fdr = {options.fdr}. The walk "
            t"went on, to where a set within its size and constraints would be allowed or more "
            t"diverse, and no later step passed. More calibration rows or a larger {OPTION.fdr} "
            t"would help."
        )
    return WALKED_TOO_FAR


def _what_would_pass(screened: Screened) -> Text:
    if screened.certificate.confidence is not None:
        return t"A future run needs more calibration rows, or a lower {OPTION.confidence}."
    if screened.refits:
        return (
            t"A future run needs more measurements, features that say more, or a larger "
            t"{OPTION.fdr}."
        )
    p_values = np.sort(plain_selection(screened)[0][screened.candidates.pickable])
    if not len(p_values):
        return "Every candidate is included or excluded."
    needed = (p_values * screened.certificate.m / np.arange(1, len(p_values) + 1)).min()
    if needed <= screened.options.fdr:
        order = screened.options.order
        return f"Some would in the prediction order, but none does in the {order} order."
    scale = 10 ** (2 - math.floor(math.log10(needed)))
    needed = math.ceil(needed * scale - 1e-9) / scale
    if needed >= 1:
        return "None would at any fdr: a future run needs a better model."
    return f"The smallest fdr at which any would have is {needed:g}."
