"""Pictures of a selection or a study. Each function draws on `ax`, or on a new figure's axes."""

from typing import Any

import numpy as np
import pandas as pd

from divsel.report.plots import (
    BEST,
    FAINT,
    OURS,
    PLAIN,
    axes_or_new,
    candidate_map,
    chances,
    finish,
    group_shares,
    sweep,
)
from divsel.report.sets import groupings
from divsel.results.selection import Selection
from divsel.studies.study import Study
from divsel.support.errors import InputError, optional

__all__ = [
    "candidate_map",
    "chances",
    "diversity",
    "fdr",
    "good_picks",
    "group_shares",
    "levels",
    "overview",
    "sweep",
]


def fdr(study: Study, ax: Any = None) -> Any:
    """The measured FDR against α, with two standard errors."""
    if study.is_of_plates:
        raise InputError("a study of plates has no α: draw it with plots.levels")
    ax, top = _against_alpha(study, "fdp", axes_or_new(ax)), study.runs.alpha.max() * 1.05
    ax.plot([0, top], [0, top], color="black", linewidth=0.8, label="the limit")
    return finish(ax, title="False discovery rate", xlabel="α", ylabel="measured FDR")


def levels(study: Study, ax: Any = None) -> Any:
    """Each plate's share of bad picks against its level. Plates with no level are not drawn."""
    if not study.is_of_plates:
        raise InputError("only plates have levels: draw a study with an fdr with plots.fdr")
    runs, ax = study.runs.dropna(subset="level"), axes_or_new(ax)
    ax.scatter(runs.level, runs.fdp, 18, OURS, alpha=0.4, linewidths=0, label="a plate")
    ax.plot([0, 1], [0, 1], color="black", linewidth=0.8, label="at its level")
    right = 1.05 * runs.level.to_numpy().max(initial=1)
    ax.axvspan(1, right, color=FAINT, alpha=0.3, linewidth=0, label="certifies nothing")
    title = f"Mean of FDP / level: {study.runs.fdp_over_level.mean():.2f} (the limit is 1)"
    labels = {"xlabel": "level", "ylabel": "share of bad picks (FDP)"}
    return finish(ax, title=title, xlim=(0, right), **labels)


def good_picks(study: Study, ax: Any = None) -> Any:
    """The picks that were really good, beside those of the best predicted set of the same size."""
    if study.is_of_plates:
        most = study.runs[["good", "best_predicted_good"]].to_numpy()
        ax = _over_splits(
            study, "good", np.arange(most.min(), most.max() + 2) - 0.5, axes_or_new(ax)
        )
        ax.locator_params(integer=True, min_n_ticks=1)
        return finish(ax, title="Good picks", xlabel="good picks in a plate")
    ax = _against_alpha(study, "good", axes_or_new(ax))
    return finish(ax, title="Good picks", xlabel="α", ylabel="mean good picks")


def diversity(study: Study, ax: Any = None) -> Any:
    """The mean φ against α, with two standard errors; for plates, φ over the splits."""
    if study.is_of_plates:
        ax = _over_splits(study, "value", 20, axes_or_new(ax))
        return finish(ax, title="Diversity", xlabel=study.measure)
    ax = _against_alpha(study, "value", axes_or_new(ax))
    return finish(ax, title="Diversity", xlabel="α", ylabel=study.measure)


def overview(result: Selection | Study) -> Any:
    """A figure with every picture that applies. It opens no window, so save or display it."""
    panels: list[Any] = [fdr, diversity]
    if isinstance(result, Selection):
        panels = [group_shares] * bool(groupings(result))
        panels += [candidate_map] * (result.candidates.measure.likeness is not None)
        if result.is_estimated:
            panels += [chances if result.last_stage is None else sweep]
    elif result.is_of_plates:
        panels = [levels, good_picks, diversity]
    figures = optional("matplotlib.figure", "matplotlib", "plot")
    figure = figures.Figure(figsize=(5.2 * max(len(panels), 1), 4.2), dpi=110, layout="constrained")
    if not panels:
        figure.text(0.5, 0.5, "This selection has no chances to show.", ha="center")
        return figure
    for panel, ax in zip(panels, figure.subplots(1, len(panels), squeeze=False)[0]):
        panel(result, ax)
    return figure


def _against_alpha(study: Study, column: str, ax: Any) -> Any:
    for name, label, colour in (
        (f"conformal_{column}", "plain conformal", PLAIN),
        (column, "selected", OURS),
        (f"best_predicted_{column}", "best predicted", BEST),
    ):
        means: pd.DataFrame = study.runs.groupby("alpha")[name].agg(["mean", "sem"])
        bars = 2 * means["sem"].fillna(0)
        ax.errorbar(means.index, means["mean"], bars, marker="o", color=colour, label=label)
    return ax


def _over_splits(study: Study, column: str, bins: Any, ax: Any) -> Any:
    values = study.runs[[column, f"best_predicted_{column}"]].to_numpy(float)
    finite = [part[np.isfinite(part)] for part in values.T]
    ax.hist(finite, bins, color=[OURS, BEST], label=["selected", "best predicted"])
    ax.set_ylabel("splits")
    return ax
