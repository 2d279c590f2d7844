"""The predictions: a column of the files, or a random forest trained on half of the first."""

from argparse import Namespace
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse

from .. import chem, inputs
from ..errors import InputError, optional
from .console import say
from .outcomes import read_outcomes
from .request import Request, described_by
from .table import Table, locating

TREES = 300
FEWEST_ROWS = 10


@dataclass(frozen=True)
class Predictions:
    """Predictions for each table; of the first, only for the `rows` not used in training."""

    rows: np.ndarray
    good: np.ndarray
    values: list[np.ndarray]
    best: str

    @classmethod
    def of(cls, args: Namespace, tables: Sequence[Table], request: Request) -> "Predictions":
        """The first table has the outcomes."""
        good, merit = read_outcomes(tables[0], args)
        if args.prediction is not None:
            values = [table.numbers(args.prediction) for table in tables]
            best = args.best or ("high" if args.good_below is None else "low")
            return cls(np.arange(len(good)), good, values, best)
        if not described_by(args):
            raise InputError("give --prediction, or --smiles or --features to train a model on")
        if args.best is not None:
            raise InputError("--best needs --prediction")
        if len(good) < FEWEST_ROWS:
            raise InputError(
                f"{tables[0].source} has {len(good)} rows, and training and calibrating a model "
                f"takes at least {FEWEST_ROWS}"
            )
        training, rows = _halves(request.attributes[0][described_by(args)], merit, args.seed)
        matrices = _model_input(args, tables, request, training)
        selector = _forest(args, matrices[0][training], merit[training])
        say(
            f"Trained a random forest on {len(training):,} rows of {tables[0].source}, which "
            f"leaves {len(rows):,} that it has not seen."
        )
        values = [selector.predict(matrix) for matrix in (matrices[0][rows], *matrices[1:])]
        return cls(rows, good[rows], values, "high")


def _halves(described: pd.DataFrame, merit: np.ndarray, seed: int) -> list[np.ndarray]:
    """A random split that the order of the rows in the file does not affect.

    The content enters the seed. One fixed shuffle of sorted rows would short the calibration half
    of the same kind of row on every data set, which breaks the guarantee.
    """
    content = pd.util.hash_pandas_object(described.set_index(merit)).to_numpy()
    entropy = [inputs.whole(seed, "seed"), 4, int(content.sum())]
    shuffle = np.random.default_rng(entropy).permutation(len(content))
    return np.split(np.argsort(content, kind="stable")[shuffle], [len(content) // 2])


def _model_input(
    args: Namespace, tables: Sequence[Table], request: Request, training: np.ndarray
) -> list[Any]:
    frames = [z[described_by(args)] for z in request.attributes]
    if args.smiles is not None:
        matrices = []
        for table, frame in zip(tables, frames):
            with locating({"z": table}):
                matrices.append(chem.fingerprints(frame[args.smiles], args.smiles))
        return matrices
    preprocessing = optional("sklearn.preprocessing", "scikit-learn", "learn")
    stacked, parts = pd.concat(frames), []
    for _, column in stacked.items():
        values = column.to_numpy()[:, None]
        if values.dtype.kind == "f":  # by rank, which trees cannot tell from the value
            parts.append(np.searchsorted(np.sort(values[training, 0]), values))
        else:
            encoder = preprocessing.OneHotEncoder(
                handle_unknown="ignore", max_categories=50, sparse_output=False
            )
            parts.append(encoder.fit(values[training]).transform(values))
    return np.split(np.hstack(parts), np.cumsum([len(frame) for frame in frames])[:-1])


def _forest(args: Namespace, matrix: Any, merit: np.ndarray) -> Any:
    """It learns the outcomes' ranks, so that skewed or censored values do no harm."""
    from ..estimator import DiverseSelector

    forest = optional("sklearn.ensemble", "scikit-learn", "learn").RandomForestRegressor(
        TREES,
        max_features="sqrt" if sparse.issparse(matrix) else 0.5,
        max_samples=min(len(merit), 20_000),
        n_jobs=args.n_jobs or -1,
        random_state=args.seed % 2**32,
    )
    return DiverseSelector(forest).fit(matrix, pd.Series(merit).rank(pct=True).to_numpy())
