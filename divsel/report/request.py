"""What was asked for, in words."""

from typing import TYPE_CHECKING

from divsel.data.options import Options
from divsel.data.terms import traits
from divsel.model.describing import some

if TYPE_CHECKING:
    from divsel.results.selection import Selection


def title(selection: Selection) -> str:
    """The question, in one line."""
    options, wanted = selection.options, selection.data.outcomes.meaning
    if selection.occasion is not None:
        return f"Plate {selection.occasion.number}: {options.size:,} wells, for {wanted}"
    if options.is_plate:
        return f"A plate of {options.size:,}, for {wanted}"
    return f"A shortlist at fdr {options.fdr}, for {wanted}"


def asked(selection: Selection, criteria: list[str]) -> dict[str, list[str]]:
    """Some lines under each heading that applies."""
    options = selection.options
    lines = {
        "Size": _size(options),
        "Error rate": []
        if options.is_plate
        else [f"A false discovery rate of {options.fdr} was asked for"],
        "Criteria": criteria,
        "Objective": ["A random draw"] if selection.is_drawn else _objective(options),
        "Constraints": [line for each in options.constraints for line in traits(each).describe()],
        "Lists": _lists(selection),
    }
    return {heading: found for heading, found in lines.items() if found}


def _size(options: Options) -> list[str]:
    if options.size:
        return [f"{options.size:,} picks{'' if options.is_plate else ', or none'}"]
    limits = {"At least": options.min_size, "At most": options.max_size}
    return [f"{words} {limit:,} picks" for words, limit in limits.items() if limit]


def _objective(options: Options) -> list[str]:
    if options.objective is None:
        return ["The picks likeliest to be good" if options.size else "The largest set"]
    return traits(options.objective).describe()


def _lists(selection: Selection) -> list[str]:
    data = selection.data
    lines = [
        f"{len(positions):,} {words}: {some(data.labels[1][positions].tolist())}"
        for words, positions in (
            ("included", data.lists.included),
            ("excluded", data.lists.excluded),
        )
        if len(positions)
    ]
    if data.lists.owned is not None and selection.occasion is None:
        lines.append(f"{data.lists.owned.shape[0]:,} owned already")
    return lines
