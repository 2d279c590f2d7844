"""How far to trust a selection: what is guaranteed, and what is only estimated."""

from typing import TYPE_CHECKING

from divsel.support.notes import Kind, Note
from divsel.support.wording import OPTION, Text

if TYPE_CHECKING:
    from divsel.results.selection import Selection

ONE_RUN = "It covers one run with options fixed beforehand, and a list edited only through check."
PILOT = (
    "To certify a large library, measure a random pilot from its best predicted part, and select "
    "among the rest of that part: see divsel sample."
)


def trust(selection: Selection) -> list[Note]:
    """The guarantee, and then the estimate, of a selection that is not empty."""
    (low, high), good = selection.expected_good_interval, f"{selection.expected_good:,.0f}"
    estimate = (
        f"about {good} of the {len(selection):,} picks are good (90% interval: {low:,} to "
        f"{high:,}). That rests on chances fitted to the measured rows, and can be far off for "
        "candidates that are unlike them."
    )
    promise = _level(selection) if selection.options.is_plate else _fdr(selection)
    if (count := len(selection.candidates.included)) and selection.step:
        text = t"{promise.text} It does not cover the {count:,} that you included."
        promise = promise._replace(text=text)
    return [promise, Note(Kind.ESTIMATE, estimate, f"About {good} good picks")]


def _fdr(selection: Selection) -> Note:
    text = (
        f"the expected share of bad candidates is at most {selection.options.fdr}. That is an "
        f"average over runs, not a promise about this set. {ONE_RUN}"
    )
    return Note(Kind.GUARANTEE, text, f"False discovery rate ≤ {selection.options.fdr}")


def _nothing(text: Text) -> Note:
    return Note(Kind.NO_GUARANTEE, text, "Nothing is certified")


def _level(selection: Selection) -> Note:
    certificate, level = selection.certificate, selection.level
    if (lowest := certificate.level(0)) is None:
        return _nothing("you included every pick, so there is no level.")
    if level is None:
        return _nothing(
            t"the candidates that the screen kept could not meet the constraints or "
            t"{OPTION.min_yield}, so the plate was filled from outside them, and has no level. "
            t"Running again until it has one would void that level."
        )
    limit = (
        f" With {certificate.n:,} calibration rows and {certificate.m:,} candidates, no plate of "
        f"this size can have a level below {lowest:.2g}. {PILOT}"
    ) * (lowest > 0.2 and level > 0.5)
    if level >= 1:
        return _nothing(
            f"the level is {level:,.2f}, and a level of 1 or more certifies nothing."
            f"{limit if limit and 2 * lowest > level else _lowers_it(selection) + limit}"
        )
    text = (
        f"the certified level is {level:.2g}. A level is a share of bad picks, so lower "
        "is better. Over many runs, the real share divided by the level averages at most 1. That "
        "is not a promise about this plate: in trials, up to one plate in three had a larger share "
        f"than its level, most often when the level was low by luck. {ONE_RUN}{limit}"
    )
    return Note(Kind.GUARANTEE, text, f"Error level {level:.2g}")


def _lowers_it(selection: Selection) -> str:
    spare = selection.eligible.sum() / selection.required_size
    return " More measured rows or a better model would lower it." + (
        " So would fewer spare candidates: the screen keeps twice the wells if it cannot plan for "
        "the objective, for a constraint, or for what you own."
    ) * bool(spare >= 2)
