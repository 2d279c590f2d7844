"""History: measured rows that teach and do not calibrate. A table or the weights name them."""

from dataclasses import replace

import numpy as np
import pandas as pd

from divsel.cleaning.replicates import names_rows, tell_apart
from divsel.data.hashing import row_hashes
from divsel.data.options import Options
from divsel.data.rows import IN_HISTORY, Data, stacked
from divsel.support.errors import InputError

FEWEST_EXPECTED = 20


def with_history(data: Data, history: Data, options: Options) -> Data:
    """The data with a clean table of further measurements, whose compounds leave the others."""
    total, compounds = len(data.origin), _compounds(data, history, options)
    known = pd.Series(history.ids_of(0), compounds[total:], dtype=object)
    twins = known[~known.index.duplicated()]
    is_known, is_listed = np.isin(compounds[:total], twins.index), data.is_listed
    # A row that the user has listed stays, as it does if it is in the measured table.
    measured = np.union1d(data.lists.measured, data.origin[is_known & is_listed])
    goes = is_known & ~is_listed
    data = data.leaving_out(goes, IN_HISTORY, twins[compounds[:total][goes]].tolist())
    if not data.n:
        raise InputError(
            "every measured row is in the history too, so none is left to calibrate: put the "
            "random sample in the measured table, and only the other rows in the history"
        )
    data = replace(data, lists=data.lists._replace(measured=measured))
    data = replace(data, history=(*data.history, history.in_content_order()))
    return data.logging(left_out=data.log.left_out + history.log.left_out)


def _compounds(data: Data, history: Data, options: Options) -> np.ndarray:
    """A number for each row in use and then of the history, which is equal for one compound."""
    if data.molecules is not None and history.molecules is not None:
        both = stacked([data.molecules, history.molecules])
        return both.structures(options.n_jobs, options.progress)
    ids = [data.ids_of(0), data.ids_of(1), history.ids_of(0)]
    rows = np.arange(sum(map(len, ids)))
    keys = [np.concatenate([each.to_numpy(object) for each in ids])] * names_rows(ids[2])
    features = None if history.features is None else stacked([data.features, history.features])
    if features is not None and tell_apart([features]):  # the history may have IDs of its own
        keys.append(row_hashes([features], len(features)))
    for key in keys:  # a row takes the number of the last row with its key, which is in the history
        rows = pd.Series(rows).groupby(pd.factorize(key)[0]).transform("max").to_numpy()
    return rows


def thinned_by_weight(data: Data, seed: int) -> Data:
    """Keep each measured row for calibration with the chance w / max w. The others are history.

    What is kept is then a random sample of the pool that the candidates come from.
    """
    if data.weights is None:
        return data
    chances = data.weights / (data.weights.max(initial=0) or 1)
    if chances.sum() < FEWEST_EXPECTED:
        raise InputError(
            f"under these weights only about {chances.sum():.0f} of the {data.n:,} measured rows "
            f"would calibrate, and it takes {FEWEST_EXPECTED}: measure more of the rows with the "
            "largest weight"
        )
    # The content enters the seed, or one seed would reject the same kind of row in every table.
    content = row_hashes([data.content()[: data.n], chances], data.n)
    order = np.argsort(content, kind="stable")
    is_kept = np.random.default_rng([seed, 6, int(content.sum())]).random(data.n) < chances[order]
    return replace(data, weights=chances).setting_aside(order[~is_kept])
