"""The default learner: kernel ridge regression, quick to refit and good on small tables."""

from contextlib import nullcontext
from dataclasses import dataclass
from functools import cached_property, partial, reduce
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from scipy import sparse
from scipy.linalg import cho_factor, cho_solve, lapack
from scipy.special import ndtri

from divsel.data.attributes import Block
from divsel.data.molecules import Molecules
from divsel.data.options import Options
from divsel.data.outcomes import Outcomes
from divsel.data.rows import Data
from divsel.learn.learner import Learner, Prediction
from divsel.similarity.base import BLOCK_ENTRIES
from divsel.similarity.tanimoto import Tanimoto
from divsel.support.parallel import has_own_backend, in_threads, in_workers, one_blas_thread

NOISE, NOISE_OF_MOLECULES = 0.2, 0.1
FINGERPRINT_SHARE, ATOM_PAIR_SHARE, PROPERTY_SHARE = 0.45, 0.35, 0.2
"""Of the kernel on molecules. Morgan counts show the shape and the bulk properties poorly."""
SMOOTHING = 0.5
"""Two molecules' properties, and their atom pairs, are taken to be this much less far apart."""
GRID = 64
"""Scaled properties are rounded to whole numbers of this many to a unit."""
MOST_COUNTED = 2
"""That a molecule has a feature says more than how often."""
MOST_EXPLORED = 3_000
"""A model's doubt is costly to compute, so it only reorders this many of the best predicted."""
MOST_KNOWN = 3_000
"""The fit takes cubic time, so of more rows it uses a sample."""
MOST_CATEGORIES, FINGERPRINT_COLUMNS = 50, 100


class Points(NamedTuple):
    """Rows for a Gaussian kernel, with its share of the whole kernel."""

    places: np.ndarray
    unit: float = 1.0  # of their squared distances
    share: float = 1.0

    def kernel(self, other: Points) -> np.ndarray:
        """Small whole numbers are compared in single precision, in which their products are exact.

        So equal rows get equal results, wherever they stand in a block.
        """
        kind: Any = np.float32 if self.places.dtype.kind in "iu" else np.float64
        a, b = self.places.astype(kind), other.places.astype(kind)
        halves = [(each * each).sum(axis=1) / -2 for each in (a, b)]
        near = (
            np.c_[a, halves[0], np.ones(len(a), kind)]
            @ np.c_[b, np.ones(len(b), kind), halves[1]].T
        )
        near /= kind(self.unit)
        np.exp(near, out=near)
        near *= kind(self.share)
        return near


@dataclass(frozen=True, eq=False)
class Descriptors:
    """Counts, which are compared by Tanimoto and may have no column; and points, by distance."""

    counts: sparse.csr_array
    points: tuple[Points, ...]

    @property
    def shape(self) -> tuple[int]:
        """As of a vector."""
        return (self.counts.shape[0],)

    @property
    def noise(self) -> float:
        """The ridge."""
        return NOISE_OF_MOLECULES if self.counts.shape[1] else NOISE

    def __getitem__(self, rows: Any) -> Descriptors:
        points = tuple(each._replace(places=each.places[rows]) for each in self.points)
        return Descriptors(self.counts[rows], points)

    @cached_property
    def holders(self) -> sparse.csc_array:
        """The counts by feature. The known rows' are read for every block of new rows."""
        return self.counts.tocsc()

    def kernel(self, other: Descriptors) -> np.ndarray:
        """The similarity of each of these rows to each of the other's."""
        parts = [own.kernel(theirs) for own, theirs in zip(self.points, other.points)]
        if not self.counts.shape[1]:
            return parts[0]
        matrix = Tanimoto(self.counts).compare(self.counts, other.holders)
        if parts:
            matrix *= 1 - sum(each.share for each in self.points)
            matrix += reduce(np.add, parts)
        return matrix


@dataclass(frozen=True)
class KernelRidge:
    """See `Learner`. It is the mean of a Gaussian process.

    With `optimism`, a row gains that many of the process's standard deviations, so that a campaign
    also tries what it knows little about.
    """

    n_jobs: int | None = None
    optimism: float = 0.0

    def prepare(self, features: Block, sets_scale: Any = slice(None)) -> Descriptors:
        """Molecules, or a frame of numbers and categories. Many counts are a fingerprint."""
        if isinstance(features, Molecules):
            return _of_molecules(features, sets_scale)
        is_numeric = all(kind.kind in "biuf" for kind in features.dtypes)
        if is_numeric and features.shape[1] >= FINGERPRINT_COLUMNS:
            values = features.to_numpy(float)
            shown = values[sets_scale]
            if ((shown >= 0) & (shown == np.rint(shown))).all() and (shown == 0).mean() > 0.5:
                return Descriptors(sparse.csr_array(values), ())
        return Descriptors(
            sparse.csr_array((len(features), 0)), (Points(_scaled(features, sets_scale)),)
        )

    def predict(
        self,
        known: Descriptors,
        outcomes: Outcomes,
        new: Descriptors,
        hidden_bad: int,
        held_out: bool,
    ) -> Prediction:
        target = _target(outcomes)
        # The known rows lack the bad ones that are still hidden, so their own mean is too high.
        typical_bad = np.quantile(target[~outcomes.good], 0.6) if not outcomes.good.all() else -1
        mean = (target.sum() + hidden_bad * typical_bad) / (len(target) + hidden_bad)
        used = _rows_to_fit(outcomes.good)
        basis = known[used]
        matrix = basis.kernel(basis)
        matrix.flat[:: len(used) + 1] += known.noise
        factor = cho_factor(matrix.T, overwrite_a=True, check_finite=False)
        weights = cho_solve(factor, target[used] - mean, check_finite=False)

        def predicted(rows: Descriptors) -> np.ndarray:
            count = rows.shape[0]
            parts = np.array_split(np.arange(count), 1 + 8 * count * len(used) // BLOCK_ENTRIES)
            weigh = partial(_weighed, basis, weights)
            if len(parts) > 1 and self.n_jobs != 1 and has_own_backend():
                found = in_workers(weigh, [rows[part] for part in parts], self.n_jobs)
                return mean + np.concatenate(list(found))
            with one_blas_thread if len(parts) > 1 else nullcontext():
                found = in_threads(lambda part: weigh(rows[part]), parts, self.n_jobs)
                return mean + np.concatenate(list(found))

        if not (held_out or self.optimism):
            return Prediction(predicted(new))
        inverse = lapack.dtrtri(np.triu(factor[0]), overwrite_c=1)[0]

        def with_optimism(rows: Descriptors) -> np.ndarray:
            found = predicted(rows)
            if self.optimism:
                best = np.flatnonzero(found >= np.sort(found)[-MOST_EXPLORED:].min(initial=np.inf))
                for part in np.array_split(best, 1 + len(best) // MOST_EXPLORED):
                    explained = ((rows[part].kernel(basis) @ inverse) ** 2).sum(axis=1)
                    found[part] += self.optimism * np.sqrt((1 - explained).clip(0))
            return found

        own, unused = np.empty(len(target)), np.setdiff1d(np.arange(len(target)), used)
        precisions = (inverse * inverse).sum(axis=1)
        own[used] = target[used] - weights / precisions  # leaving one out
        own[used] += self.optimism * np.sqrt((1 / precisions - known.noise).clip(0))
        own[unused] = with_optimism(known[unused])
        return Prediction(with_optimism(new), own)


def _of_molecules(molecules: Molecules, sets_scale: Any) -> Descriptors:
    counts = molecules.counts
    capped = np.minimum(counts.data, MOST_COUNTED), counts.indices, counts.indptr
    values = _scaled(pd.DataFrame(molecules.properties), sets_scale).clip(-8, 8)
    total = FINGERPRINT_SHARE + PROPERTY_SHARE + ATOM_PAIR_SHARE * bool(molecules.atom_pairs.size)
    rounded = np.rint(GRID * values).astype(np.int16)
    points = [Points(rounded, GRID**2 / SMOOTHING, PROPERTY_SHARE / total)]
    if molecules.atom_pairs.size:
        roots = np.rint(4 * np.sqrt(np.arange(256))).astype(np.uint8)[molecules.atom_pairs]
        reference = roots[sets_scale]  # sums of whole numbers do not depend on the rows' order
        means = reference.sum(axis=0, dtype=np.int64) / len(reference)
        squares = np.square(reference, dtype=np.uint16).sum(dtype=np.int64) / len(reference)
        unit = max(float(squares - means @ means), 1) / SMOOTHING
        points.append(Points(roots, unit, ATOM_PAIR_SHARE / total))
    return Descriptors(sparse.csr_array(capped, counts.shape), tuple(points))


def _rows_to_fit(good: np.ndarray) -> np.ndarray:
    """All the rows, or an even sample of each class in which the rarer has up to half."""
    rare, common = sorted((np.flatnonzero(good), np.flatnonzero(~good)), key=len)
    rare = _evenly(rare, MOST_KNOWN // 2)
    return np.union1d(rare, _evenly(common, MOST_KNOWN - len(rare)))


def _evenly(rows: np.ndarray, most: int) -> np.ndarray:
    return rows[np.linspace(0, len(rows) - 1, min(most, len(rows))).round().astype(np.int64)]


def _weighed(basis: Descriptors, weights: np.ndarray, rows: Descriptors) -> np.ndarray:
    return rows.kernel(basis) @ weights


def _target(outcomes: Outcomes) -> np.ndarray:
    """Ranks, so that skewed or censored values do no harm; steepest about the threshold."""
    if np.ptp(outcomes.quality) == 0 or np.isin(outcomes.quality, [0, 1]).all():
        return np.where(outcomes.good, 1.0, -1.0)
    rank = pd.Series(outcomes.quality).rank().to_numpy() - 0.5
    return np.tanh(3 * (rank - (~outcomes.good).sum()) / len(rank))


def _scaled(frame: pd.DataFrame, sets_scale: Any) -> np.ndarray:
    """Normal scores of the numbers, and indicators of the categories.

    Two rows then have a squared distance of 2 on average. Ranks and counts, unlike means, do not
    depend on the rows' order even in their last bit.
    """
    parts = []
    for _, column in frame.items():
        if (reference := column.iloc[sets_scale]).nunique() <= 1:
            continue
        if column.dtype.kind in "biuf":
            levels, counts = np.unique(reference.to_numpy(float), return_counts=True)
            scores = ndtri((np.cumsum(counts) - counts / 2) / len(reference))
            scores /= np.repeat(scores, counts).std()
            parts.append(np.interp(column.to_numpy(float), levels, scores)[:, None])
        else:
            common = reference.value_counts().sort_index().nlargest(MOST_CATEGORIES).index
            parts.append(1.0 * (column.to_numpy()[:, None] == common.to_numpy()))
    return np.hstack(parts) / np.sqrt(len(parts)) if parts else np.zeros((len(frame), 1))


def learner_for(data: Data, options: Options, own: Learner | None = None) -> Learner | None:
    """None if there are predictions; otherwise the user's own, or the default one."""
    return None if data.predictions is not None else own or KernelRidge(options.n_jobs)
