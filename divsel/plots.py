"""Pictures of a selection or a study. Each function draws on `ax`, or on a new figure's axes."""

from typing import Any

import numpy as np
import pandas as pd
from scipy.linalg import eigh

from divsel.optimise.native.shift import centred
from divsel.results.selection import Selection
from divsel.results.summary import MOST_GROUPS, candidate_groups
from divsel.results.summary import group_shares as share_table
from divsel.support.errors import InputError, optional
from divsel.tools.study import Study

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

# These are distinct under colour blindness.
OURS, BEST, PLAIN, FAINT = "#0072B2", "#009E73", "#E69F00", "#BBBBBB"
COLOURS = {"divsel": OURS, "best predicted": BEST, "plain conformal": PLAIN}
MOST_MAPPED = 1_500


def group_shares(selection: Selection, ax: Any = None) -> Any:
    """Each group's share of the set, beside its share of the sets in the summary."""
    grouping = candidate_groups(selection)
    if grouping is None:
        raise InputError("this selection has no groups: they come from the objective or a Quota")
    shares, ax = share_table(selection, grouping), _axes(ax)
    if len(shares) > MOST_GROUPS:  # too many to name, so show how evenly each set spreads
        for name, values in shares.items():
            present = np.sort(values[values > 0])[::-1]
            ax.stairs(present, color=COLOURS[name], linewidth=1.5, label=name)
        return _finish(ax, title="Group shares", xlabel="groups, largest first", ylabel="share")
    places = np.arange(len(shares))
    height = 0.8 / shares.shape[1]
    for place, (name, values) in enumerate(shares.items()):
        ax.barh(
            places - 0.4 + (place + 0.5) * height, values, height, color=COLOURS[name], label=name
        )
    names = [name if len(name) <= 24 else f"{name[:23]}…" for name in shares.index]
    ax.set_yticks(places, names, parse_math=False)  # a "$" in a name is not mathematics
    ax.set_ylim(len(shares) - 0.5, -0.5)
    return _finish(ax, title="Group shares", xlabel="share of the set")


def candidate_map(selection: Selection, ax: Any = None) -> Any:
    """The candidates, placed by the first two principal components of their similarity.

    Of more than 1,500, it shows a sample that favours the picks.
    """
    screened = selection.screened
    if screened.measure.likeness is None:
        raise InputError("a map needs an objective with a similarity, such as Sharpe")
    picked = np.isin(screened.data.positions, selection.indices)
    lots = np.random.default_rng(0).random(screened.data.m) / (1 + 20 * picked)
    shown = np.sort(np.argsort(lots)[:MOST_MAPPED])
    points, ax = np.zeros((len(shown), 2)), _axes(ax)
    if (count := len(shown)) > 2:
        matrix = centred(screened.measure.likeness.take(screened.place[shown]).matrix) - 1 / count
        values, vectors = eigh(matrix, subset_by_index=(count - 2, count - 1))
        points = (vectors * np.sqrt(values.clip(0)))[:, ::-1]
    eligible, picked = selection.eligible[screened.data.positions][shown], picked[shown]
    for name, which, colour, size in (
        ("not eligible", ~eligible, FAINT, 8),
        ("eligible", eligible & ~picked, PLAIN, 14),
        ("selected", picked, OURS, 22),
    ):
        ax.scatter(*points[which].T, size, colour, linewidths=0, label=name)
    return _finish(ax, title="Candidates, by similarity", xticks=[], yticks=[])


def chances(selection: Selection, ax: Any = None) -> Any:
    """The picks' fitted chances of being good, beside those of the best predicted set."""
    ax = _axes(ax)
    for name, members, colour in (
        ("divsel", selection.indices, OURS),
        ("best predicted", selection.best_predicted, BEST),
    ):
        falling = np.sort(selection.chance[members])[::-1]
        ax.plot(np.arange(1, len(members) + 1), falling, color=colour, label=name)
    labels = {"xlabel": "picks, likeliest first", "ylabel": "chance of being good", "ylim": (0, 1)}
    return _finish(ax, title="Estimated chances", **labels)


def sweep(selection: Selection, ax: Any = None, max_steps: int = 60) -> Any:
    """Reward, envelope and proven optimum at about `max_steps` steps, and the stop."""
    path, ax = selection.path(max_steps), _axes(ax)
    possible = path[path.eligible >= path.required_size]
    for name, style in (
        ("optimum", {"color": FAINT, "marker": ".", "label": "optimum, in hindsight"}),
        ("reward", {"color": PLAIN, "label": "reward, with its size bonus"}),
        ("envelope", {"color": OURS, "linestyle": "--", "label": "envelope of the reward"}),
    ):
        known = possible.dropna(subset=name)
        ax.plot(known.step, known[name], **style)
    if selection.step:
        ax.axvline(selection.step, color="black", linewidth=0.8, label="stopped")
    labels = {"xlabel": "step (the walk goes right to left)", "title": "Along the last stage"}
    ax.set_ylabel(selection.screened.measure.name, parse_math=False)
    return _finish(ax, **labels)


def fdr(study: Study, ax: Any = None) -> Any:
    """The measured FDR against α, with two standard errors."""
    if study.is_of_plates:
        raise InputError("a study of plates has no α: draw it with plots.levels")
    ax, top = _against_alpha(study, "fdp", _axes(ax)), study.runs.alpha.max() * 1.05
    ax.plot([0, top], [0, top], color="black", linewidth=0.8, label="the limit")
    return _finish(ax, title="False discovery rate", xlabel="α", ylabel="measured FDR")


def levels(study: Study, ax: Any = None) -> Any:
    """Each plate's share of bad picks against its level. Plates with no level are not drawn."""
    if not study.is_of_plates:
        raise InputError("only plates have levels: draw a study with an fdr with plots.fdr")
    runs, ax = study.runs.dropna(subset="level"), _axes(ax)
    ax.scatter(runs.level, runs.fdp, 18, OURS, alpha=0.4, linewidths=0, label="a plate")
    ax.plot([0, 1], [0, 1], color="black", linewidth=0.8, label="at its level")
    right = 1.05 * runs.level.to_numpy().max(initial=1)
    ax.axvspan(1, right, color=FAINT, alpha=0.3, linewidth=0, label="certifies nothing")
    title = f"Mean of FDP / level: {study.runs.fdp_over_level.mean():.2f} (the limit is 1)"
    labels = {"xlabel": "level", "ylabel": "share of bad picks (FDP)"}
    return _finish(ax, title=title, xlim=(0, right), **labels)


def good_picks(study: Study, ax: Any = None) -> Any:
    """The picks that were really good, beside those of the best predicted set of the same size."""
    if study.is_of_plates:
        most = study.runs[["good", "best_predicted_good"]].to_numpy()
        ax = _over_splits(study, "good", np.arange(most.min(), most.max() + 2) - 0.5, _axes(ax))
        ax.locator_params(integer=True, min_n_ticks=1)
        return _finish(ax, title="Good picks", xlabel="good picks in a plate")
    ax = _against_alpha(study, "good", _axes(ax))
    return _finish(ax, title="Good picks", xlabel="α", ylabel="mean good picks")


def diversity(study: Study, ax: Any = None) -> Any:
    """The mean φ against α, with two standard errors; for plates, φ over the splits."""
    if study.is_of_plates:
        ax = _over_splits(study, "value", 20, _axes(ax))
        return _finish(ax, title="Diversity", xlabel=study.measure)
    ax = _against_alpha(study, "value", _axes(ax))
    return _finish(ax, title="Diversity", xlabel="α", ylabel=study.measure)


def overview(result: Selection | Study) -> Any:
    """A figure with every picture that applies. It opens no window, so save or display it."""
    panels: list[Any] = [fdr, diversity]
    if isinstance(result, Selection):
        panels = [group_shares] * (candidate_groups(result) is not None)
        panels += [candidate_map] * (result.screened.measure.likeness is not None)
        panels += [chances if result.screened.options.is_plate else sweep]
    elif result.is_of_plates:
        panels = [levels, good_picks, diversity]
    figures = optional("matplotlib.figure", "matplotlib", "plot")
    figure = figures.Figure(figsize=(5.2 * len(panels), 4.2), dpi=110, layout="constrained")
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


def _axes(ax: Any) -> Any:
    if ax is not None:
        return ax
    return optional("matplotlib.pyplot", "matplotlib", "plot").subplots(layout="constrained")[1]


def _finish(ax: Any, **settings: Any) -> Any:
    ax.set(**settings)
    ax.spines[["top", "right"]].set_visible(False)
    columns = 3 if len(ax.get_legend_handles_labels()[1]) == 3 else 2
    ax.legend(loc="upper center", bbox_to_anchor=(0.5, -0.14), ncols=columns, frameon=False)
    return ax
