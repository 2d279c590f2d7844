"""What was asked for, in words."""

from typing import TYPE_CHECKING, Any

from divsel.data.attributes import listed
from divsel.data.options import Options
from divsel.data.smiles import ScaffoldOf
from divsel.model.constraints import Apart, Budget, Quota
from divsel.model.constraints.quota import LIMITS, Groups
from divsel.model.objectives.counts import Coverage, Underrepresentation
from divsel.model.objectives.hits import DistinctHits
from divsel.model.objectives.maxmin import MaxMin
from divsel.model.objectives.pairs import Markowitz, Sharpe

if TYPE_CHECKING:
    from divsel.results.selection import Selection

MOST_NAMED = 8
AIMS = {
    DistinctHits: "The most distinct good picks",
    Sharpe: "The most variety (Sharpe)",
    Markowitz: "Many picks that are little alike (Markowitz)",
    MaxMin: "The closest two picks as far apart as possible",
    Coverage: "The most groups covered",
    Underrepresentation: "The largest share for the least represented group",
}
SIMILARITIES = {"tanimoto": "Tanimoto ", "rbf": "RBF ", "cosine": "cosine ", "group": "group "}


def asked(selection: Selection, criteria: list[str]) -> dict[str, list[str]]:
    """Some lines under each heading that applies."""
    options = selection.options
    lines = {
        "Size": _size(options),
        "Error rate": [] if options.is_plate else [f"False discovery rate at most {options.fdr}"],
        "Criteria": criteria,
        "Objective": [_objective(options)],
        "Constraints": [line for each in options.constraints for line in _constraint(each)],
        "Lists": _lists(selection),
    }
    return {heading: found for heading, found in lines.items() if found}


def _size(options: Options) -> list[str]:
    if options.size:
        return [f"{options.size:,} picks{'' if options.is_plate else ', or none'}"]
    limits = {"At least": options.min_size, "At most": options.max_size}
    return [f"{words} {limit:,} picks" for words, limit in limits.items() if limit]


def _objective(options: Options) -> str:
    objective = options.objective
    if objective is None:
        return "The picks likeliest to be good" if options.size else "The largest set"
    if type(objective) not in AIMS:
        return f"Your own: {type(objective).__name__}"
    if hasattr(objective, "similarity"):
        settings = {name: getattr(objective, name, None) for name in ("gamma", "close")}
        given = "".join(f", with {k} {v}" for k, v in settings.items() if v is not None)
        return f"{AIMS[type(objective)]}, by {_similarity(objective)}{given}"
    return f"{AIMS[type(objective)]}{_reading(objective, ', by')}"


def _constraint(constraint: Any) -> list[str]:
    if isinstance(constraint, Budget):
        return [f"A total{_reading(constraint, '') or ' cost'} of at most {constraint.limit:,.12g}"]
    if isinstance(constraint, Apart):
        return [f"No two picks above {constraint.max_similarity} in {_similarity(constraint)}"]
    if not isinstance(constraint, Quota):
        return [f"Your own: {type(constraint).__name__}"]
    lines = []
    for kind in LIMITS:
        limit, is_floor = getattr(constraint, kind), kind.startswith("min")
        if limit is None or (is_floor and limit == 0):
            continue
        parts = []
        for group, value in (limit if isinstance(limit, dict) else {"each group": limit}).items():
            amount = f"{100 * float(value):.4g}%" if kind.endswith("share") else f"{value:,}"
            parts.append(f"{amount} from {group.value if group is Groups.OTHERS else group}")
        words = "At least" if is_floor else "At most"
        lines.append(f"{words} {_some(parts)}{_reading(constraint, ', by')}")
    return lines


def _lists(selection: Selection) -> list[str]:
    data = selection.data
    lines = [
        f"{len(positions):,} {words}: {_some(data.labels[1][positions].tolist())}"
        for words, positions in (
            ("included", data.lists.included),
            ("excluded", data.lists.excluded),
        )
        if len(positions)
    ]
    if data.lists.owned is not None:
        lines.append(f"{data.lists.owned.shape[0]:,} owned already")
    return lines


def _similarity(term: Any) -> str:
    kind = SIMILARITIES.get(term.similarity) if isinstance(term.similarity, str) else None
    return f"{kind or 'your own '}similarity{_reading(term, ' of')}"


def _reading(term: Any, lead: str) -> str:
    """The columns that a term names, after some leading words; nothing if it names none."""
    if term.on is None:
        return ""
    names = ["scaffold" if isinstance(name, ScaffoldOf) else name for name in listed(term.on)]
    return f"{lead} {_some(names)}"


def _some(items: list[Any]) -> str:
    more = f" and {len(items) - MOST_NAMED:,} more" * (len(items) > MOST_NAMED)
    return ", ".join(str(item).strip() for item in items[:MOST_NAMED]) + more
