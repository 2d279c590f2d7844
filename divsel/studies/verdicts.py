"""What a study's runs show, in words. The guarantee and the estimate are kept apart."""

import pandas as pd


def on_fdr(runs: pd.DataFrame) -> str:
    """The verdict on the runs of one α."""
    return f"The measured FDR is {_against(runs.fdp, runs.alpha.iloc[0])}."


def on_at_least(runs: pd.DataFrame, confidence: float | None) -> list[str]:
    """How often the certified number of good picks was reached."""
    if confidence is None or runs.at_least.isna().all():
        return []
    claims, risk = runs.at_least.dropna().astype(int), round(1 - confidence, 12)
    said = (
        f"The certified good picks (at_least) were {claims.mean():,.1f} on average "
        f"({_usual(claims, ',')} in 9 of 10), and held in "
        f"{_splits(int(runs.at_least_held.sum()), runs)}. The share in which they failed is "
        f"{_against(1 - runs.at_least_held, risk)}."
    )
    if nothing := int((claims == 0).sum()):
        said += (
            f" In {nothing:,} nothing was certified, which counts as holding. More random measured "
            "rows, a better model or a pilot (see divsel sample) would help."
        )
    return [said]


def on_plates(runs: pd.DataFrame, confidence: float | None) -> list[str]:
    """What the plates held, the levels that they had, and how the estimates fared."""
    filled = runs[~runs["empty"]]
    if filled.empty:
        return ["No split filled its plate. Loosen the constraints, or run select for the reason."]
    held = (
        f"A plate held {filled.good.mean():,.1f} good picks on average ({_usual(filled.good, ',')} "
        f"in 9 splits of 10), and the best predicted set {filled.best_predicted_good.mean():,.1f}."
    )
    if unfilled := len(runs) - len(filled):
        held += f" That leaves out {_splits(unfilled, runs)} that came back empty."
    return [held, *on_at_least(runs, confidence), *on_estimates(runs), *_on_levels(runs)]


def _on_levels(runs: pd.DataFrame) -> list[str]:
    levels = runs.level.dropna()
    if levels.empty:
        return ["No plate had a level."]
    said = f"The median level was {levels.median():,.2f} ({_usual(levels, ',.2f')} in 9 of 10)."
    if missing := len(runs) - len(levels):
        said += f" There was no level in {_splits(missing, runs)}, which counts as 0."
    return [
        f"{said} If the splits are random, FDP / level averages at most 1, where FDP is the share "
        f"of bad picks. Here its mean is {_against(runs.fdp_over_level, 1)}."
    ]


def on_estimates(runs: pd.DataFrame) -> list[str]:
    """How the estimate of the good picks fared, in the runs that picked any."""
    filled = runs[~runs["empty"]]
    if filled.empty:
        return []
    return [
        f"Estimate, not guaranteed: expected_good averaged {filled.expected_good.mean():,.1f}, "
        f"against {filled.good.mean():,.1f} in truth. Its 90% interval covered the truth in "
        f"{filled.covered.mean():.0%} of the sets."
    ]


def on_replacement(n_new: int, drawn_from: int) -> str:
    """What a study with more candidates than rows can show."""
    return (
        f"The {n_new:,} candidates were drawn with replacement from the other {drawn_from:,} rows. "
        "That models how a larger library raises the level, or the size that an FDR needs. It does "
        "not model that library's variety or its rare best rows: copies count as separate "
        "candidates, and can be picked together. Copies are not exchangeable with the measured "
        "rows either, so these figures are a rough guide, and no test of the guarantee."
    )


def _against(values: pd.Series, limit: float) -> str:
    mean = values.mean()
    if mean <= limit:
        return f"{mean:.4f}: at or below {limit}"
    if mean - limit > 3 * values.sem():
        return f"{mean:.4f}: ABOVE {limit}, by more than three standard errors"
    return f"{mean:.4f}: above {limit}, but within three standard errors of it"


def _usual(values: pd.Series, style: str) -> str:
    low, high = values.quantile(0.05, "lower"), values.quantile(0.95, "higher")
    return f"{low:{style}} to {high:{style}}"


def _splits(count: int, runs: pd.DataFrame) -> str:
    return f"{count:,} of the {len(runs):,} splits"
