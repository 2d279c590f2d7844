"""Plain signs of a slip in the criteria or the weights. They never change a selection."""

import numpy as np

from divsel.data.rows import MEASURED, Data

FALSE_ALARMS = 1e-3


def warnings(data: Data) -> list[str]:
    """Outcomes that are all of a kind, and predictions that run the wrong way."""
    found = []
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
    if (
        data.weights is not None
        and 2 * sum(r.cause == MEASURED for r in data.log.left_out) > data.n
    ):
        found.append(
            "the library held the measured rows, so the candidates are the unmeasured rest. The "
            "weight of a row that was measured with the chance p must then be (1 - p) / p, and "
            "not 1 / p."
        )
    return found


def _are_behind(first: np.ndarray, second: np.ndarray) -> bool:
    if np.median(first) < np.median(second):
        return False
    from scipy.stats import mannwhitneyu  # it takes half a second to load, and is seldom needed

    return bool(mannwhitneyu(first, second, alternative="greater").pvalue < FALSE_ALARMS)
