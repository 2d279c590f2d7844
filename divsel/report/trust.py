"""How far to trust a selection: the promise, its condition, the estimate, and what to do next."""

from typing import TYPE_CHECKING

import numpy as np

from divsel.conformal.certificate import Promise
from divsel.data.rows import Role
from divsel.report.sets import MOST_GROUPS, groupings, groups_of
from divsel.strategies.reasons import first_differences
from divsel.support.notes import Kind, Note
from divsel.support.wording import OPTION, Text

if TYPE_CHECKING:
    from divsel.results.selection import Occasion, Selection

RANDOM_SAMPLE = "the measured rows are a random sample of the same pool as the candidates"
AT_YOUR_WORD = "The tables plainly differ, so that rests on your word, against the data."
ONE_RUN = "That is for one run, with options that were fixed beforehand."
PILOT = (
    "measure a random pilot from the best predicted part of the library, and pick among the rest "
    "of that part (divsel sample, or a campaign's pilot)"
)


def condition(selection: Selection) -> str:
    """All that the guarantee rests on, to follow the word "if"."""
    data, parts = selection.data, [RANDOM_SAMPLE]
    if data.weights is not None:
        parts[0] += ", sampled as their weights say"
    if any(part.role is Role.HISTORY for part in data.history):
        parts.append("the history was chosen without their help")
    if selection.options.missing == "drop":
        parts.append(
            "the gaps that were dropped have nothing to do with the rows or their outcomes"
        )
    if data.log.set_aside:
        parts.append("the filter on the measured table alone has nothing to do with the outcomes")
    return ", and ".join(parts)


def at_least_sentence(condition: str, confidence: float | None, good: int, size: int) -> str:
    """The promise about one list."""
    return (
        f"If {condition}, then with {100 * (confidence or 0):.10g}% confidence at least {good:,} "
        f"of these {size:,} picks are good."
    )


def trust(selection: Selection) -> list[Note]:
    """Of a selection that is not empty."""
    if selection.occasion is not None:
        return _in_a_campaign(selection, selection.occasion)
    if (promise := selection.promise) is None:
        return _withheld(selection)
    kind = (
        Kind.NO_GUARANTEE
        if selection.at_least == 0 and selection.options.is_plate
        else Kind.GUARANTEE
    )
    lead, text = _promised(selection, promise)
    if count := len(selection.candidates.included):
        text += f" It does not cover the {count:,} that you included."
    if selection.differences:
        text = f"{AT_YOUR_WORD} {first_differences(selection.differences)} {text}"
    next_step = Note(Kind.NEXT, _what_next(selection, promise))
    return [Note(kind, text, lead), _estimate(selection), next_step]


def _promised(selection: Selection, promise: Promise) -> tuple[str, str]:
    """The promise as one sentence, and what must be said with it."""
    given, fdr, good = condition(selection), selection.options.fdr, selection.at_least
    if good is None:
        return (
            f"If {given}, then the expected share of bad picks is at most {fdr}.",
            "That is an average over runs, in which an empty list counts as 0, and no promise "
            "about this list. The options must have been fixed beforehand.",
        )
    said = at_least_sentence(given, promise.certificate.confidence, good, len(selection))
    if fdr is not None:
        return said, (
            "On that condition and with that confidence, the share of bad picks in this list is "
            f"at most {fdr}. So is its average over runs, in which an empty list counts as 0. "
            f"{ONE_RUN}"
        )
    return said, ONE_RUN if good else "So nothing is certified, though the picks may well be good."


def _estimate(selection: Selection) -> Note:
    (low, high), good = selection.expected_good_interval, f"{selection.expected_good:,.0f}"
    text = "It rests on chances fitted to the measured rows."
    for name, grouping in groupings(selection).items():
        codes = groups_of(selection, grouping, selection.indices).codes
        if len(grouping.labels) <= MOST_GROUPS:
            by_group = sorted(
                f"{grouping.labels[code]}, {_among(selection, selection.indices[codes == code])}"
                for code in np.unique(codes)
            )
            text += f" By {name}: {'; '.join(by_group)}."
    interval = f"90% interval: {low:,} to {high:,}"
    lead = f"About {good} of the {len(selection):,} picks are good ({interval})."
    return Note(Kind.ESTIMATE, text, lead)


def _among(selection: Selection, positions: np.ndarray) -> str:
    (low, high), good = selection.candidates.interval(positions), selection.chance[positions].sum()
    return f"about {good:,.0f} of {len(positions):,} ({low:,} to {high:,})"


def _what_next(selection: Selection, promise: Promise) -> Text:
    certificate, size = promise.certificate, len(selection)
    said = "Measure the picks. If you swap any first, divsel check says what still holds."
    if selection.at_least is None or 2 * selection.at_least >= size or not certificate.wells:
        return said
    if 2 * (best := certificate.at_least(0, size) or 0) < size:
        return (
            f"{said} With {certificate.n:,} calibration rows and {certificate.m:,} candidates, no "
            f"model could have certified more than {best:,}. To certify more, measure more random "
            f"rows, or {PILOT}."
        )
    if (
        outside := size
        - len(selection.candidates.included)
        - selection.eligible[selection.indices].sum()
    ):
        said += (
            f" To meet the constraints and the yield, {outside:,} picks came from outside those "
            "that the screen kept, and cannot be certified."
        )
    return f"{said} To certify more, it takes more random rows, a pilot or a better model."


def _withheld(selection: Selection) -> list[Note]:
    lead = "The measured rows are plainly no random sample of the same pool as the candidates."
    text = (
        f"{first_differences(selection.differences)} So the plate was filled with no screen. "
        "Nothing is certified, and the estimate is withheld, since it could be far too hopeful."
    )
    next_step = (
        t"The picks are still the model's best. For plate after plate, use divsel campaign. For a "
        t"guarantee, pass the whole library if this is only a part of it; or measure a random "
        t"pilot (divsel sample), with these rows as {OPTION.history}; or say how they were "
        t"sampled, with {OPTION.weight}."
    )
    return [Note(Kind.NO_GUARANTEE, text, lead), Note(Kind.NEXT, next_step)]


def _in_a_campaign(selection: Selection, occasion: Occasion) -> list[Note]:
    lead = f"Plate {occasion.number} was drawn at random."
    text = "Its results will teach the model."
    if occasion.kind == "learned":
        lead = f"Plate {occasion.number} was chosen by a model, to find new distinct hits."
        text = "For a guarantee, measure a pilot, and then ask for a shortlist."
    if not occasion.is_estimated:
        text += " There is no estimate until the campaign has results of its own plates."
    next_step = "Measure the plate, and give the results to divsel campaign add."
    if occasion.can_certify:
        next_step += (
            " Measure every well: a shortlist can then be certified from it, until you order "
            "another plate."
        )
    estimate = [_estimate(selection)] if occasion.is_estimated else []
    return [Note(Kind.NO_GUARANTEE, text, lead), *estimate, Note(Kind.NEXT, next_step)]
