"""Each pick's evidence: the measured row most like it, its predicted outcome, and any alerts."""

from typing import Any, NamedTuple

import numpy as np

from divsel.chem.alerts import alerts
from divsel.conformal.candidates import Candidates
from divsel.data.criteria import Criterion
from divsel.data.outcomes import Outcomes
from divsel.data.rows import Data, Role
from divsel.similarity.base import BLOCK_ENTRIES
from divsel.similarity.of_rows import likeness_of
from divsel.support.parallel import local_threads


class Nearest(NamedTuple):
    """For each pick, the measured row that is most like it. It may be in the history."""

    ids: np.ndarray
    similarities: np.ndarray
    outcomes: np.ndarray
    smiles: np.ndarray | None
    word: str  # "similarity" or "distance"


def nearest_measured(candidates: Candidates, positions: np.ndarray) -> Nearest | None:
    """None if the run has no similarity."""
    data = candidates.data
    if not data.n or (likeness := likeness_of(data)) is None:
        return None
    parts = [data.measured_rows(np.arange(data.n)), *data.history]
    measured = np.concatenate([np.arange(data.n), np.arange(len(data.origin), len(likeness))])
    ids = np.concatenate([_ids(part) for part in parts])
    by_id = np.argsort(ids[: len(measured)].astype(str))  # of rows equally alike, the first wins
    rows, best, similarities = data.rows_of(positions), [], []
    for some in np.array_split(rows, 1 + len(rows) * len(measured) // BLOCK_ENTRIES):
        block = likeness.block(some, measured[by_id])
        best.append(by_id[block.argmax(axis=1)])
        similarities.append(likeness.shown(block.max(axis=1)).round(4))
    nearest, smiles = np.concatenate(best), None
    if all(part.molecules is not None for part in parts):
        smiles = np.concatenate([np.asarray(part.molecules) for part in parts])[nearest]
    outcomes = Outcomes.joined([part.outcomes for part in parts]).take(nearest)
    return Nearest(
        ids[nearest], np.concatenate(similarities), as_measured(outcomes), smiles, likeness.word
    )


def _ids(part: Data) -> np.ndarray:
    """A mere row number must say which table it is in."""
    ids = part.ids_of(0).to_flat_index().to_numpy(object)
    if part.role is Role.HISTORY and part.labels[0].name is None:
        return np.array([f"history {number}" for number in ids], dtype=object)
    return ids


def _only_number(outcomes: Outcomes) -> Criterion | None:
    criteria = outcomes.criteria
    return criteria[0] if len(criteria) == 1 and not criteria[0].is_label else None


def as_measured(outcomes: Outcomes) -> np.ndarray:
    """One numeric outcome in its own units, with the sign of a bound. Any other is good or bad."""
    if (criterion := _only_number(outcomes)) is None:
        verdicts = np.where(outcomes.good, "good", "bad").astype(object)
        return np.where(outcomes.missing, "", verdicts) if outcomes.criteria else verdicts
    values = _rounded(criterion.turn * criterion.quality, 12)
    if not criterion.censored.any():
        return values
    # A bound is kept only if the threshold decides it, so it points away from the threshold.
    signs = np.where(criterion.passes == (criterion.turn > 0), ">", "<")
    signs = np.where(criterion.censored, signs, "")
    return np.array(["" if np.isnan(v) else f"{s}{v:.12g}" for s, v in zip(signs, values)], object)


def _rounded(values: np.ndarray, digits: int) -> np.ndarray:
    return np.array([float(f"{value:.{digits}g}") for value in values]) + 0.0


def predicted_outcomes(candidates: Candidates, positions: np.ndarray) -> dict[str, np.ndarray]:
    """A column in the assay's units, where divsel learned from one numeric outcome."""
    criterion = _only_number(candidates.data.outcomes)
    if candidates.data.predictions is not None or criterion is None or not candidates.data.n:
        return {}
    typical = candidates.curve.typical_quality(candidates.scores[positions])
    return {"predicted_outcome": _rounded(criterion.turn * typical, 4)}


def columns(
    candidates: Candidates, positions: np.ndarray, nearest: Nearest | None
) -> dict[str, Any]:
    """The columns that apply to those picks."""
    data, found = candidates.data, predicted_outcomes(candidates, positions)
    if nearest is not None:
        found["nearest_measured"] = nearest.ids
        found[f"nearest_{nearest.word}"] = nearest.similarities
        found["nearest_outcome"] = nearest.outcomes
    if data.molecules is not None:
        smiles = data.molecules.smiles[data.rows_of(positions)]
        threads = local_threads(candidates.options.n_jobs)
        found["alerts"] = np.array(alerts(smiles.tolist(), threads), dtype=object)
    return found
