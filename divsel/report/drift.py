"""Plain signs that the input is not what the guarantee assumes. They never change a selection."""

import math

import numpy as np
import pandas as pd
from scipy.special import kolmogorov

from divsel.data.attributes import columns, is_precomputed
from divsel.data.rows import Data
from divsel.support.wording import first_few

FALSE_ALARMS = 1e-3
MAX_COLUMNS = 200


def warnings(data: Data) -> list[str]:
    """Columns that differ between the tables, outcomes all of a kind, and reversed predictions."""
    compared = {"the predictions": np.concatenate([data.scores, data.cut.scores])}
    for term, block in [] if len(data.cut.positions) else data.terms:  # or it is only the best part
        if (
            hasattr(term, "on")
            and not is_precomputed(term)
            and math.prod(block.shape[1:]) <= MAX_COLUMNS
        ):
            for name, values in columns(block):
                compared["the values of " + ("z" if name is None else f"column {name!r}")] = values
    level, found = FALSE_ALARMS / len(compared), []
    differ = [name for name, values in compared.items() if _difference(values, data.n) < level]
    if differ:
        found.append(
            f"{first_few(differ)} plainly differ between the two tables. The guarantee needs "
            "calibration rows and candidates that come from the same population."
        )
    good, bad = int(data.good.sum()), int((~data.good).sum())
    if data.n and not (good and bad):
        found.append(
            f"{'every' if good else 'no'} calibration row counts as good. Check the threshold, "
            "and its units."
        )
    if (
        data.predictions is not None
        and good
        and bad
        and _are_behind(*(data.scores[: data.n][k] for k in (data.good, ~data.good)))
    ):
        found.append(
            "the predictions run the wrong way: the rows ranked first are more often bad. "
            "Check best (high or low), and which outcomes count as good."
        )
    return found


def _are_behind(first: np.ndarray, second: np.ndarray) -> bool:
    if np.median(first) < np.median(second):
        return False
    from scipy.stats import mannwhitneyu  # it takes half a second to load, and is seldom needed

    return bool(mannwhitneyu(first, second, alternative="greater").pvalue < FALSE_ALARMS)


def _difference(values: np.ndarray, n: int) -> float:
    """An upper estimate of the p-value for "both tables have the same distribution"."""
    values, m = np.asarray(values), len(values) - n
    if min(n, m) < 5:
        return 1.0
    numeric = values.dtype.kind in "biuf"
    codes = pd.factorize(values if numeric else values.astype(str), sort=numeric)[0]
    first, second = (
        np.bincount(part, minlength=codes.max() + 1) for part in (codes[:n], codes[n:])
    )
    gaps = first / n - second / m
    # Kolmogorov-Smirnov for numbers; for labels, the same bound on each share.
    distance, tests = (
        (np.abs(gaps.cumsum()).max(), 1) if numeric else (np.abs(gaps).max(), len(gaps))
    )
    return float(tests * kolmogorov(distance * math.sqrt(n * m / (n + m))))
