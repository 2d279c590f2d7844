"""The check of the tables: are the calibration rows plainly no random sample of the same pool?

It may see which rows are candidates, because it can only take a guarantee away. Nothing that it
computes may reach the walk.
"""

import math
from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import replace
from functools import partial
from typing import NamedTuple

import numpy as np
import pandas as pd

from divsel.conformal.shares import Gap, widest_gap
from divsel.data import attributes
from divsel.data.molecules import Molecules
from divsel.data.outcomes import Outcomes
from divsel.data.rows import Data, stacked
from divsel.learn.learner import FEWEST_ROWS, Learner, history_outcomes, prepared, scores_of
from divsel.similarity import similarity_of
from divsel.similarity.of_rows import likeness_of, similarity_option
from divsel.support.errors import InputError

FALSE_ALARMS = 0.005
"""The chance that a random split is found to differ. All the statistics share it."""
FEWEST_COMPARED, MOST_COLUMNS, FOLDS = 5, 200, 5
MOST_MEASURED, MOST_CANDIDATES = 1_200, 3_000
"""Models and similarities are costly, so of larger tables they take a random sample."""


class Statistic(NamedTuple):
    """A value for some calibration rows, and then for some candidates."""

    values: np.ndarray
    n: int
    words: Callable[[Gap], tuple[str, str]]  # what differs, and what the rows of the gap do


def differences(data: Data, learner: Learner | None, seed: int) -> list[str]:
    """A sentence for each thing that plainly differs between the two tables."""
    # A listed candidate that was measured stays in the data, and is no sample of anything.
    takes_part = ~np.pad(np.isin(data.positions, data.lists.measured), (data.n, 0))
    if min(data.n, int(takes_part[data.n :].sum())) < FEWEST_COMPARED:
        return []
    scores = np.concatenate([data.scores[takes_part], data.cut.scores])
    families = [[] if learner else [Statistic(scores, data.n, _on_predictions)]]
    # Of a library that was cut, the rest is known only for the rows that pass the cut.
    rows = np.flatnonzero(takes_part & (data.scores <= data.cut.score))
    calibration, candidates = rows[rows < data.n], rows[rows >= data.n]
    if min(len(calibration), len(candidates)) >= FEWEST_COMPARED:
        families.append(list(_columns(data, rows, len(calibration))))
        # A user's own similarity function may be slow, and is not called for this.
        is_compared = isinstance(similarity_option(data), str)
        if learner or is_compared:
            sample = _shuffled(data, calibration, candidates, seed)
            families[0] += _cross_predictions(sample, learner) if learner else []
            families.append(_nearest_similarities(sample, learner, is_compared))

    # The predictions show the differences that matter most, so they get the largest share.
    shares = [bool(family) * (1 if place else 3) for place, family in enumerate(families)]
    found = []
    for family, share in zip(families, shares):
        for statistic in family:
            gap = widest_gap(statistic.values, statistic.n)
            if gap and gap.p_value < FALSE_ALARMS * share / (sum(shares) * len(family)):
                what, do = statistic.words(gap)
                found.append(
                    f"{what}: {_per_cent(gap.calibration)} of the calibration rows {do}, against "
                    f"{_per_cent(gap.candidates)} of the candidates."
                )
    return found


def _shuffled(data: Data, calibration: np.ndarray, candidates: np.ndarray, seed: int) -> Data:
    """A sample of each table in random order, whatever the order of the rows in the input."""
    content = data.content()
    rng = np.random.default_rng([seed, 5, int(content.sum())])
    calibration, candidates = (
        rng.permutation(rows[np.argsort(content[rows], kind="stable")])[:most]
        for rows, most in ((calibration, MOST_MEASURED), (candidates, MOST_CANDIDATES))
    )
    history = tuple(
        part.take(rng.permutation(part.n)[:MOST_MEASURED], calibration[:0]) for part in data.history
    )
    return replace(data, final_terms=[], history=history).take(calibration, candidates)


def _cross_predictions(data: Data, learner: Learner) -> list[Statistic]:
    """Each fold of both tables is predicted from the measured rows of the other folds.

    To leave out one row at a time would set a measured row apart from a candidate that equals it.
    """
    if data.n < FEWEST_ROWS:
        return []
    features = prepared(learner, data)
    fold, history = (
        np.arange(data.n + data.m) % FOLDS,
        np.arange(data.n + data.m, features.shape[0]),
    )
    ranks = np.empty(len(fold))
    for number in range(FOLDS):
        rows, others = np.flatnonzero(fold == number), np.flatnonzero(fold[: data.n] != number)
        known = attributes.take(features, np.concatenate([others, history]))
        outcomes = Outcomes.joined([data.outcomes.take(others), history_outcomes(data)])
        found = learner.predict(known, outcomes, attributes.take(features, rows), 0, False)
        ranks[rows] = pd.Series(scores_of(found.new)).rank(pct=True)  # each model has its own scale
    return [Statistic(ranks, data.n, _on_predictions)]


def _nearest_similarities(
    data: Data, learner: Learner | None, is_compared: bool
) -> list[Statistic]:
    """Half of the calibration rows are the reference, so that the rest stand as candidates do."""
    found, half, total = [], data.n // 2, data.n + data.m
    with suppress(InputError):  # the screen reports a bad value, with its place in the table
        likeness = likeness_of(data) if is_compared else None
        if likeness is None and learner and data.history:  # it may hold near copies of them
            features = stacked([data.features, *(part.features for part in data.history)])
            likeness = similarity_of("rbf", features)
        if likeness is None:
            return []
        for name, first, others in (
            ("measured row", half, np.arange(half)),
            ("row of the history", 0, np.arange(total, len(likeness))),
        ):
            if len(others):
                nearest = likeness.shown(likeness.nearest(np.arange(first, total), others).round(6))
                words = partial(_on_nearest, f"{likeness.word} to the nearest {name}")
                found.append(Statistic(nearest, data.n - first, words))
    return found


def _columns(data: Data, rows: np.ndarray, n: int) -> Iterator[Statistic]:
    """The columns that the objective and the constraints name, each once."""
    found: dict[object, np.ndarray] = {}
    for term, block in data.terms:
        is_plain = not (attributes.is_precomputed(term) or isinstance(block, Molecules))
        if hasattr(term, "on") and is_plain and math.prod(block.shape[1:]) <= MOST_COLUMNS:
            found |= dict(attributes.columns(block))
    for name, values in found.items():
        yield Statistic(np.asarray(values)[rows], n, partial(_on_column, name))


def _on_predictions(gap: Gap) -> tuple[str, str]:
    end = "best" if gap.side < 0 else "worst"
    return "The predictions differ", f"are among the {end} predicted {_per_cent(gap.share)} of all"


def _on_nearest(name: str, gap: Gap) -> tuple[str, str]:
    limit = "at most" if gap.side < 0 else "at least"
    return f"The {name} differs", f"have one of {limit} {gap.edge:.2f}"


def _on_column(name: object, gap: Gap) -> tuple[str, str]:
    what = "z differs" if name is None else f"The column {name!r} differs"
    if not gap.side:
        return what, f"have {gap.edge!r}"
    return what, f"have {'at most' if gap.side < 0 else 'at least'} {gap.edge:.4g}"


def _per_cent(share: float) -> str:
    return f"{share:.0%}" if share >= 0.02 or not share else f"{100 * share:.2g}%"
