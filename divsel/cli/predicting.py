"""Without a column of predictions: a random forest, trained on half of the measured rows."""

from argparse import Namespace
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse

from divsel.cli.console import say
from divsel.data import checks
from divsel.data.molecules import Molecules
from divsel.data.tables import Data
from divsel.support.errors import InputError, optional

TREES = 300
FEWEST_ROWS = 10


def with_trained_predictions(data: Data, args: Namespace, source: str) -> Data:
    """The data with a forest's predictions, less the rows that trained it."""
    if data.n < FEWEST_ROWS:
        raise InputError(
            f"{source} has {data.n} rows, and training and calibrating a model takes at least "
            f"{FEWEST_ROWS}"
        )
    merit = data.outcomes.merit
    described: Any = pd.DataFrame(np.asarray(data.features)) if args.smiles else data.features
    training, rows = _halves(described[: data.n], merit, args.seed)
    matrix = _model_input(data.features, training)
    selector = _forest(args, matrix[training], merit[training])
    say(
        f"Trained a random forest on {len(training):,} rows of {source}, which leaves "
        f"{len(rows):,} that it has not seen."
    )
    used = np.concatenate([rows, data.n + np.arange(data.m)])
    data, values = data.take(rows, used[len(rows) :]), selector.predict(matrix[used])
    predictions = np.full(len(data.labels[0]) + len(data.labels[1]), np.nan)
    predictions[data.origin + len(data.labels[0]) * (np.arange(len(used)) >= data.n)] = values
    return replace(data, predictions=predictions, scores=0.0 - values)


def _halves(described: pd.DataFrame, merit: np.ndarray, seed: int) -> list[np.ndarray]:
    """A random split that the order of the rows in the file does not affect.

    The content enters the seed. One fixed shuffle of sorted rows would short the calibration half
    of the same kind of row on every data set, which breaks the guarantee.
    """
    content = pd.util.hash_pandas_object(described.set_index(merit)).to_numpy()
    entropy = [checks.whole(seed, "seed"), 4, int(content.sum())]
    shuffle = np.random.default_rng(entropy).permutation(len(content))
    return np.split(np.argsort(content, kind="stable")[shuffle], [len(content) // 2])


def _model_input(features: Molecules | pd.DataFrame, training: np.ndarray) -> Any:
    if isinstance(features, Molecules):
        return features.bits()
    preprocessing = optional("sklearn.preprocessing", "scikit-learn", "learn")
    parts = []
    for _, column in features.items():
        values = column.to_numpy()[:, None]
        if values.dtype.kind == "f":  # by rank, which trees cannot tell from the value
            parts.append(np.searchsorted(np.sort(values[training, 0]), values))
        else:
            encoder = preprocessing.OneHotEncoder(
                handle_unknown="ignore", max_categories=50, sparse_output=False
            )
            parts.append(encoder.fit(values[training]).transform(values))
    return np.hstack(parts)


def _forest(args: Namespace, matrix: Any, merit: np.ndarray) -> Any:
    """It learns the outcomes' ranks, so that skewed or censored values do no harm."""
    from divsel.tools.estimator import DiverseSelector

    forest = optional("sklearn.ensemble", "scikit-learn", "learn").RandomForestRegressor(
        TREES,
        max_features="sqrt" if sparse.issparse(matrix) else 0.5,
        max_samples=min(len(merit), 20_000),
        n_jobs=args.n_jobs or -1,
        random_state=args.seed % 2**32,
    )
    return DiverseSelector(forest).fit(matrix, pd.Series(merit).rank(pct=True).to_numpy())
