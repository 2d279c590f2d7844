"""One criterion of what is good, applied to each measured row. Some rows leave it undecided."""

import re
from collections.abc import Collection, Hashable
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from divsel.support.errors import refuse_rows
from divsel.support.wording import OPTION

MISSING = "a missing outcome"
UNDECIDED = "a censored outcome that could be good or bad"
GAP_WORDS = {"na", "n/a", "n.a.", "nan", "null", "nd", "n.d.", "?", "<na>", "missing", "unknown"}
GAP_WORDS |= {"not tested", "untested", "not determined", "not measured", "pending", "inconclusive"}
NO_NUMBER = {"-", "--", "–", "—", "none", "nt", "n.t."}  # as labels, these may well mean "no"
NO_NUMBER |= {"fail", "failed", "error", "invalid", "no data", "no result"}
GAP_CODES = (-999, -9999, -99999)
_WORDS = {">": "above", ">=": "at least", "<": "below", "<=": "at most"}
_QUALIFIED = re.compile(r"\s*(<=|>=|[<>≤≥=~])?\s*(.*)", re.DOTALL)


def are_missing(texts: np.ndarray, also: Collection[str] = ()) -> np.ndarray:
    """Which texts stand for a gap. A spreadsheet's errors, such as #N/A, start with a #."""
    words = (text.strip().casefold() for text in texts)
    return np.array([not w or w in GAP_WORDS or w in also or w[0] == "#" for w in words], bool)


def signs_and_values(texts: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Split ">30" into ">" and "30". An exact value has the empty sign."""
    parts = np.array([_QUALIFIED.findall(text)[0] for text in texts], dtype=object).reshape(-1, 2)
    signs, values = parts.T
    signs[np.isin(signs, ["=", "~"])] = ""
    return signs, values


@dataclass(frozen=True, eq=False)
class Criterion:
    """A row's `quality` is its value, turned so that higher is better; NaN if it is undecided."""

    column: Hashable | None
    meaning: str
    quality: np.ndarray
    threshold: float  # a row passes if its quality is above this
    censored: np.ndarray  # where the quality is only a bound
    gap: np.ndarray  # for a row with no quality, what it has instead, such as `MISSING`
    is_label: bool = False
    turn: int = 1  # what a quality is multiplied by to give the value back

    @classmethod
    def of_labels(cls, column: Hashable | None, meaning: str, passes: np.ndarray) -> Criterion:
        """From 1 for a pass, 0 for a failure, and NaN."""
        exact, gap = np.zeros(len(passes), dtype=bool), np.full(len(passes), MISSING, dtype=object)
        return cls(column, meaning, passes.astype(float), 0.5, exact, gap, is_label=True)

    @classmethod
    def of_numbers(
        cls,
        column: Hashable | None,
        comparison: str,
        limit: float,
        values: np.ndarray,
        signs: np.ndarray,
    ) -> Criterion:
        """Values against a limit. One such as ">30" counts where the limit decides it."""
        is_code = np.isin(values, GAP_CODES)  # as an IC50, -999 would pass for the most potent
        if not (values[~is_code] < -100).any():
            advice = t"empty the cell and give {OPTION.missing}, or correct it"
            refuse_rows(is_code, "a number that seems to stand for a gap", advice, column)
        turn = 1 if comparison[0] == ">" else -1
        quality, threshold = turn * values, turn * limit
        if comparison.endswith("="):
            threshold = float(np.nextafter(threshold, -np.inf))
        side = turn * (np.isin(signs, [">", ">=", "≥"]) * 1 - np.isin(signs, ["<", "<=", "≤"]))
        # ">30" rules out 30 itself, which matters if the limit is 30 too.
        at_limit = np.isin(signs, ["<", ">"]) & (values == limit)
        quality = np.where(at_limit, np.nextafter(quality, np.copysign(np.inf, side)), quality)
        undecided = np.where(quality > threshold, side < 0, side > 0) & ~np.isnan(quality)
        quality[undecided] = np.nan
        meaning = f"{column or 'an outcome'} {_WORDS[comparison]} {limit:.12g}"
        gap = np.array([MISSING, UNDECIDED], dtype=object)[undecided * 1]
        return cls(
            column, meaning, quality, threshold, (side != 0) & ~np.isnan(quality), gap, turn=turn
        )

    @property
    def passes(self) -> np.ndarray:
        """Which rows are known to meet it."""
        return self.quality > self.threshold

    @property
    def fails(self) -> np.ndarray:
        """Which rows are known not to."""
        return self.quality <= self.threshold

    def take(self, rows: np.ndarray) -> Criterion:
        """Those rows."""
        return replace(
            self, quality=self.quality[rows], censored=self.censored[rows], gap=self.gap[rows]
        )

    def followed_by(self, other: Criterion) -> Criterion:
        """The rows of both."""
        quality, gap = np.append(self.quality, other.quality), np.append(self.gap, other.gap)
        return replace(
            self, quality=quality, censored=np.append(self.censored, other.censored), gap=gap
        )

    def among(self, was_read: np.ndarray, gap: str) -> Criterion:
        """For a longer table, of which a mask marks these rows. The others have that `gap`."""
        quality, gaps = np.full(len(was_read), np.nan), np.full(len(was_read), gap, dtype=object)
        censored = np.zeros(len(was_read), dtype=bool)
        quality[was_read], censored[was_read], gaps[was_read] = (
            self.quality,
            self.censored,
            self.gap,
        )
        return replace(self, quality=quality, censored=censored, gap=gaps)

    def shared_within(self, compound: np.ndarray) -> Criterion:
        """Give each row its compound's median. If a replicate is censored, they vote instead.

        Undecided replicates abstain. A tied vote fails, and so does a tie between labels, whose
        median is the threshold.
        """
        vote = np.where(np.isnan(self.quality), np.nan, self.passes)
        rows = pd.DataFrame({"vote": vote, "quality": self.quality, "censored": self.censored})
        replicates = rows.groupby(compound)
        median = replicates.quality.transform("median").to_numpy()
        censored = replicates.censored.transform("any").to_numpy()
        is_tied = censored & (replicates.vote.transform("mean").to_numpy() == 0.5)
        # Unless it is tied, the vote and the median agree.
        quality = np.where(is_tied, np.minimum(median, self.threshold), median)
        return replace(self, quality=quality, censored=censored)

    def margin(self, good: np.ndarray) -> np.ndarray:
        """How far each row is past the threshold, in units of the good rows' typical distance.

        Only the rows that meet every criterion set the unit, because the screen sees those from
        its start. A bad row's outcome is hidden at first, so it must not move another's margin.
        """
        distance = self.quality - self.threshold
        if self.is_label:  # a pass is complete, so the other criteria say how good the row is
            return np.where(self.passes, 3.0, np.where(self.fails, -1.0, np.nan))
        clear = distance[good & (distance > 1e-12 * max(abs(self.threshold), 1e-200))]
        unit = np.median(clear) if len(clear) else abs(round(self.threshold, 100)) or 1.0
        return np.arcsinh(distance / unit)
