"""How far to trust a selection: what is guaranteed, and what is only estimated."""

from divsel.results.result import Result

ONE_RUN = "It covers one run with options fixed beforehand, and a list edited only through check."
PILOT = (
    "To certify a large library, measure a random pilot from its best predicted part, and select "
    "among the rest of that part: see divsel sample."
)


def trust(selection: Result) -> list[str]:
    """The guarantee, and then the estimate, of a selection that is not empty."""
    low, high = selection.expected_good_interval
    estimate = (
        f"Estimate, not guaranteed: about {selection.expected_good:,.0f} of the {len(selection):,} "
        f"picks are good (90% interval: {low:,} to {high:,}). That rests on chances fitted to the "
        "measured rows, and can be far off for candidates that are unlike them."
    )
    promise = _level(selection) if selection.screened.options.is_plate else _fdr(selection)
    if (count := len(selection.screened.included)) and selection.step:
        promise += f" It does not cover the {count:,} that you included."
    return [promise, estimate]


def _fdr(selection: Result) -> str:
    return (
        f"Guarantee: the expected share of bad candidates is at most "
        f"{selection.screened.options.fdr}. That is an average over runs, not a promise about this "
        f"set. {ONE_RUN}"
    )


def _level(selection: Result) -> str:
    data, level = selection.screened.data, selection.level
    if level is None and len(selection) == len(data.included):
        return "No guarantee: you included every pick, so there is no level."
    if level is None:
        return (
            "No guarantee: the candidates that the screen kept could not meet the constraints or "
            "min_yield, so the plate was filled from outside them, and has no level. Running again "
            "until it has one would void that level."
        )
    lowest = data.m_counted / ((data.n + 1) * selection.required_size)
    limit = (
        f" With {data.n:,} calibration rows and {data.m_counted:,} candidates, no plate of this "
        f"size can have a level below {lowest:.2g}. {PILOT}"
    ) * (lowest > 0.2 and level > 0.5)
    if level >= 1:
        return (
            f"No guarantee: the level is {level:,.2f}, and a level of 1 or more certifies nothing."
            f"{limit if limit and 2 * lowest > level else _lowers_it(selection) + limit}"
        )
    return (
        f"Guarantee: the certified level is {level:.2g}. A level is a share of bad picks, so lower "
        "is better. Over many runs, the real share divided by the level averages at most 1. That "
        "is not a promise about this plate: in trials, up to one plate in three had a larger share "
        f"than its level, most often when the level was low by luck. {ONE_RUN}{limit}"
    )


def _lowers_it(selection: Result) -> str:
    spare = selection.eligible.sum() / selection.required_size
    return " More measured rows or a better model would lower it." + (
        " So would fewer spare candidates: the screen keeps twice the wells if it cannot plan for "
        "the objective, for a constraint, or for what you own."
    ) * bool(spare >= 2)
