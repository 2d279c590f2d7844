"""The default learner: kernel ridge regression, quick to refit and good on small tables."""

from dataclasses import dataclass
from functools import partial
from typing import Any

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
from divsel.support.parallel import has_own_backend, in_threads, in_workers

NOISE = 0.2
FINGERPRINT_SHARE = 0.7
"""Of the kernel. The rest is on a molecule's bulk properties, which fingerprints show poorly."""
MOST_KNOWN = 3_000
"""The fit takes cubic time, so of more rows it uses a sample."""
MOST_CATEGORIES, FINGERPRINT_COLUMNS = 50, 100


@dataclass(frozen=True, eq=False)
class Descriptors:
    """Counts, compared by Tanimoto; and values, by distance. Either may have no column."""

    counts: sparse.csr_array
    values: np.ndarray

    @property
    def shape(self) -> tuple[int]:
        """As of a vector."""
        return (len(self.values),)

    def __getitem__(self, rows: Any) -> Descriptors:
        return Descriptors(self.counts[rows], self.values[rows])

    def kernel(self, other: Descriptors) -> np.ndarray:
        """The similarity of each of these rows to each of the other's."""
        a, b = self.values, other.values
        if not a.shape[1]:
            return Tanimoto(self.counts).compare(self.counts, other.counts)
        near = a @ b.T
        near -= (a * a).sum(axis=1)[:, None] / 2
        near -= (b * b).sum(axis=1) / 2
        np.exp(near, out=near)
        if self.counts.shape[1]:
            near *= 1 / FINGERPRINT_SHARE - 1
            near += Tanimoto(self.counts).compare(self.counts, other.counts)
            near *= FINGERPRINT_SHARE
        return near


@dataclass(frozen=True)
class KernelRidge:
    """See `Learner`."""

    n_jobs: int | None = None

    def prepare(self, features: Block, sets_scale: Any = slice(None)) -> Descriptors:
        """Molecules, or a frame of numbers and categories. Many counts are a fingerprint."""
        if isinstance(features, Molecules):
            return Descriptors(
                features.counts, _scaled(pd.DataFrame(features.properties), sets_scale)
            )
        is_numeric = all(kind.kind in "biuf" for kind in features.dtypes)
        if is_numeric and features.shape[1] >= FINGERPRINT_COLUMNS:
            values = features.to_numpy(float)
            are_counts = ((values >= 0) & (values == np.rint(values))).all()
            if are_counts and (values[sets_scale] == 0).mean() > 0.5:
                return Descriptors(sparse.csr_array(values), np.empty((len(values), 0)))
        return Descriptors(sparse.csr_array((len(features), 0)), _scaled(features, sets_scale))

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
        matrix.flat[:: len(used) + 1] += NOISE
        factor = cho_factor(matrix.T, overwrite_a=True, check_finite=False)
        weights = cho_solve(factor, target[used] - mean, check_finite=False)

        def predicted(rows: Descriptors) -> np.ndarray:
            count = rows.shape[0]
            parts = np.array_split(np.arange(count), 1 + 8 * count * len(used) // BLOCK_ENTRIES)
            weigh = partial(_weighed, basis, weights)
            if len(parts) > 1 and self.n_jobs != 1 and has_own_backend():
                found = in_workers(weigh, [rows[part] for part in parts], self.n_jobs)
            else:
                found = in_threads(lambda part: weigh(rows[part]), parts, self.n_jobs)
            return mean + np.concatenate(list(found))

        if not held_out:
            return Prediction(predicted(new))
        own, unused = np.empty(len(target)), np.setdiff1d(np.arange(len(target)), used)
        inverse = lapack.dtrtri(np.triu(factor[0]), overwrite_c=1)[0]
        own[used] = target[used] - weights / (inverse * inverse).sum(axis=1)  # leaving one out
        own[unused] = predicted(known[unused])
        return Prediction(predicted(new), own)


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
    return np.tanh(3.5 * (rank - (~outcomes.good).sum()) / len(rank))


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
