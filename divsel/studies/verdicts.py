"""What a study's runs show, in words. The guarantee and the estimate are kept apart."""

import pandas as pd


def on_fdr(runs: pd.DataFrame) -> str:
    """The verdict on the runs of one α."""
    return f"The measured FDR is {_against(runs.fdp, runs.alpha.iloc[0])}."


def on_plates(runs: pd.DataFrame) -> list[str]:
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
    return [held, *_on_levels(runs), *on_estimates(runs)]


def _on_levels(runs: pd.DataFrame) -> list[str]:
    levels = runs.level.dropna()
    if levels.empty:
        return ["No guarantee: no plate had a level, so there is none to check."]
    said = f"The median level was {levels.median():,.2f} ({_usual(levels, ',.2f')} in 9 of 10)."
    if missing := len(runs) - len(levels):
        said += f" No guarantee in {_splits(missing, runs)}: there was no level, which counts as 0."
    if useless := int((levels >= 1).sum()):
        said += (
            f" No guarantee in {_splits(useless, runs)}: a level of 1 or more certifies nothing. "
            "More measured rows, a better model or a pilot (see divsel sample) would lower it."
        )
    check = f"the mean of FDP / level is {_against(runs.fdp_over_level, 1)}."
    if useless == len(levels):
        return [said, f"Though nothing was certified, {check}"]
    above = int((runs.fdp > runs.level).sum())
    return [
        said,
        "The guarantee is that FDP / level, where FDP is the share of bad picks, averages at most "
        f"1. Here {check} It promises nothing about one plate: "
        f"the FDP was above its level in {_splits(above, runs)}.",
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
