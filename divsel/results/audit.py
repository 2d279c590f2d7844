"""Does an edited list keep the guarantee and the constraints?"""

import numpy as np
import pandas as pd

from divsel.model.check import set_faults
from divsel.model.problem import Problem
from divsel.support.wording import first_few


def faults_of_edit(
    problem: Problem | None, required_size: int, picks: np.ndarray, ids: pd.Index
) -> list[str]:
    """What is wrong with a list of candidates' positions. The empty list is always valid."""
    if not len(picks):
        return []
    if problem is None:
        return ["no candidate is eligible, so only the empty list keeps the guarantee"]
    rows, faults = pd.Index(problem.positions).get_indexer(picks), []
    if (rows < 0).any():
        listed = first_few(map(repr, ids[picks[rows < 0]].tolist()))
        faults.append(
            f"the guarantee does not cover IDs that are unknown or not eligible: {listed}"
        )
    if len(picks) < required_size:
        faults.append(
            f"the guarantee needs at least {required_size} members, and it has {len(picks)}"
        )
    return faults or set_faults(rows, problem.min_size, problem.max_size, problem.rows)
