"""What each step may be asked, and how the choices made at the start are stored."""

from collections.abc import Collection
from numbers import Real
from typing import Any

from divsel.support.errors import InputError
from divsel.support.wording import OPTION, Keyword
from divsel.tables.request import Request
from divsel.tables.values import Comparison, Percentage

CRITERIA = "outcome good_above good_below good_value good missing"
LIKENESS = "smiles features similarity close"
READING = "id relation where decimal"
LIMITS = "group scaffolds budget apart min_share min_count max_share max_count include exclude"
SOLVING = "solver presolve time_limit seed n_jobs"
OUTPUTS = "out report scores left_out record plot"

# The keywords of each step. The command's flags are the same, less those that only Python has.
START = f"{CRITERIA} {LIKENESS} {READING} candidate_id candidate_smiles group history n_jobs"
NEXT = f"min_yield {LIMITS} owned {SOLVING} {OUTPUTS}"
ADD = f"outcome smiles {READING}"
SHORTLIST = (
    f"fdr size confidence min_size max_size min_yield objective gamma order {LIMITS} owned "
    f"{SOLVING} {OUTPUTS}"
)
IN_PYTHON = ("constraints", "progress")


def refuse_others(given: Collection[str], allowed: str, step: str) -> None:
    """As Python does for a function with those keywords."""
    in_python = IN_PYTHON if step in ("next", "shortlist") else ("progress",)
    if unknown := set(given) - {*allowed.split(), *in_python}:
        raise TypeError(f"a campaign's {step} has no keyword {min(unknown)!r}")


def stored(request: Request) -> dict[str, Any]:
    """The keywords that hold for the whole campaign, as JSON can hold them."""
    names = f"{CRITERIA} {LIKENESS} {READING} group".split()
    return {name: _plain(getattr(request, name, request.options.get(name))) for name in names}


def _plain(value: Any) -> Any:
    if isinstance(value, Percentage):
        return {"share": float(value)}
    if isinstance(value, Real) and not isinstance(value, int):  # it may be one of NumPy's
        return float(value)
    if isinstance(value, Comparison):
        return {"comparison": list(map(_plain, value))}
    if isinstance(value, dict):
        return {"by column": {name: _plain(each) for name, each in value.items()}}
    return list(map(_plain, value)) if isinstance(value, list) else value


def _typed(value: Any) -> Any:
    match value:
        case {"share": share}:
            return Percentage(share)
        case {"comparison": parts}:
            return Comparison(*map(_typed, parts))
        case {"by column": limits}:
            return {name: _typed(each) for name, each in limits.items()}
    return list(map(_typed, value)) if isinstance(value, list) else value


def request_of(settings: dict[str, Any], **given: Any) -> Request:
    """The campaign's own keywords, with those of one step laid over them."""
    keywords = {name: _typed(value) for name, value in settings.items()}
    if given.get("scaffolds"):
        keywords["group"] = []
    if given.get("outcome") is not None and len(keywords["good"]) == 1:
        keywords["good"] = [keywords["good"][0]._replace(column=given.pop("outcome"))]
    for name in ("outcome", "smiles"):
        if given.get(name) is not None and keywords[name] is None:
            raise InputError(
                t"the campaign began without {Keyword(name)}, so leave it out here too"
            )
    given = {name: v for name, v in given.items() if v is not None or name == "time_limit"}
    request = Request.of(**keywords | given)
    if not request.described_by:
        raise InputError(t"a campaign learns from {OPTION.smiles} or {OPTION.features}: give one")
    return request
