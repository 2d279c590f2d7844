"""Pictures of a selection or a study. Each function draws on `ax`, or on a new figure's axes."""

from typing import Any

import pandas as pd

from divsel.results.plots import (
    OURS,
    PLAIN,
    candidate_map,
    chances,
    group_shares,
    sweep,
)
from divsel.results.plots import axes_or_new as _axes
from divsel.results.plots import finish as _finish
from divsel.results.selection import Selection
from divsel.results.summary import candidate_groups
from divsel.support.errors import optional
from divsel.tools.study import Study

__all__ = ["candidate_map", "chances", "diversity", "fdr", "group_shares", "overview", "sweep"]


def fdr(study: Study, ax: Any = None) -> Any:
    """The measured FDR against α, with two standard errors."""
    ax, top = _against_alpha(study, "fdp", _axes(ax)), study.runs.alpha.max() * 1.05
    ax.plot([0, top], [0, top], color="black", linewidth=0.8, label="the limit")
    return _finish(ax, title="False discovery rate", xlabel="α", ylabel="measured FDR")


def diversity(study: Study, ax: Any = None) -> Any:
    """The mean φ against α, with two standard errors."""
    ax = _against_alpha(study, "value", _axes(ax))
    return _finish(ax, title="Diversity", xlabel="α", ylabel=study.measure)


def overview(result: Selection | Study) -> Any:
    """A figure with every picture that applies. It opens no window, so save or display it."""
    panels: list[Any] = [fdr, diversity]
    if isinstance(result, Selection):
        panels = [group_shares] * (candidate_groups(result) is not None)
        panels += [candidate_map] * (result.screened.measure.likeness is not None)
        panels += [chances if result.screened.options.is_plate else sweep]
    figures = optional("matplotlib.figure", "matplotlib", "plot")
    figure = figures.Figure(figsize=(5.2 * len(panels), 4.2), dpi=110, layout="constrained")
    for panel, ax in zip(panels, figure.subplots(1, len(panels), squeeze=False)[0]):
        panel(result, ax)
    return figure


def _against_alpha(study: Study, column: str, ax: Any) -> Any:
    for name, label, colour in (
        (f"conformal_{column}", "plain conformal", PLAIN),
        (column, "selected", OURS),
    ):
        means: pd.DataFrame = study.runs.groupby("alpha")[name].agg(["mean", "sem"])
        bars = 2 * means["sem"].fillna(0)
        ax.errorbar(means.index, means["mean"], bars, marker="o", color=colour, label=label)
    return ax
