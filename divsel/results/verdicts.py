"""What `divsel check` says of a list."""

import math
from collections.abc import Sequence

from divsel.model.check import Check
from divsel.report.trust import AT_YOUR_WORD, at_least_sentence
from divsel.results.record import Record


def on_a_list(run: Record, ids: Sequence[str], verdict: Check) -> list[str]:
    """Whether it is valid, what is certified of it, and how diverse it is."""
    if not verdict.valid:
        said = [f"Not valid: {verdict.reason}."]
    elif run.is_plate or not ids:
        said = [f"Valid: these {len(ids):,} picks keep the constraints."]
    else:
        said = [
            f"Valid: if {run.condition}, then these {len(ids):,} picks keep the guarantee and the "
            "constraints."
        ]
    if run.promise is not None and verdict.at_least is not None:
        confidence = run.promise.certificate.confidence
        said.append(at_least_sentence(run.condition, confidence, verdict.at_least, len(ids)))
    if verdict.valid and ids and run.level is not None and run.level < 1:
        said.append(f"If {run.condition}, they keep the level of {run.level:.2g} too.")
    elif run.is_withheld:
        why = "the run's two tables plainly differed" if run.differences else "it had no screen"
        said.append(f"Nothing is certified, since {why}.")
    elif run.is_plate and run.promise is None and verdict.valid:
        said.append("They have no level that certifies anything.")
    if run.differences and not run.is_withheld:
        said.append(AT_YOUR_WORD)
    if (
        verdict.valid
        and run.problem is not None
        and ids
        and not math.isnan(verdict.value + run.value)
    ):
        measure = run.problem.measure
        name, figure = measure.figure(run.eligible_ids.get_indexer(ids))
        if not (run.is_withheld and measure.reads_chances):
            said.append(f"{name[0].upper()}{name[1:]}: {figure}.")
        said.append(f"Their {measure.name} is {max(verdict.gap, 0):.2%} below the best possible.")
    return said
