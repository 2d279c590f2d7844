"""Pictures of a selection. `divsel.plots` offers them to users, and the report shows them."""

from typing import TYPE_CHECKING, Any

import numpy as np

from divsel.report import sets
from divsel.similarity.base import Similarity
from divsel.support.errors import InputError, optional

if TYPE_CHECKING:
    from divsel.results.selection import Selection

# These are distinct under colour blindness.
OURS, BEST, PLAIN, FAINT = "#0072B2", "#009E73", "#E69F00", "#BBBBBB"
COLOURS = {"divsel": OURS, "best predicted": BEST, "plain conformal": PLAIN}
MOST_MAPPED, MOST_DECOMPOSED = 2_000, 400


def group_shares(selection: Selection, ax: Any = None) -> Any:
    """Each group's share of the set, beside its share of the sets in the summary."""
    grouping = next(iter(sets.groupings(selection).values()), None)
    if grouping is None:
        raise InputError("this selection has no groups: they come from the objective or a Quota")
    shares, ax = sets.group_shares(selection, grouping), axes_or_new(ax)
    if len(shares) > sets.MOST_GROUPS:  # too many to name, so show how evenly each set spreads
        for name, values in shares.items():
            present = np.sort(values[values > 0])[::-1]
            ax.stairs(present, color=COLOURS[name], linewidth=1.5, label=name)
        return finish(ax, title="Group shares", xlabel="groups, largest first", ylabel="share")
    places = np.arange(len(shares))
    height = 0.8 / shares.shape[1]
    for place, (name, values) in enumerate(shares.items()):
        ax.barh(
            places - 0.4 + (place + 0.5) * height, values, height, color=COLOURS[name], label=name
        )
    names = [name if len(name) <= 24 else f"{name[:23]}…" for name in shares.index]
    ax.set_yticks(places, names, parse_math=False)  # a "$" in a name is not mathematics
    ax.set_ylim(len(shares) - 0.5, -0.5)
    return finish(ax, title="Group shares", xlabel="share of the set")


def candidate_map(selection: Selection, ax: Any = None) -> Any:
    """The candidates, placed by the first two principal components of their similarity.

    It shows up to 2,000 each of the picks, the other eligible candidates and the rest. The
    components are those of a sample of 400.
    """
    candidates, rng = selection.candidates, np.random.default_rng(0)
    if candidates.measure.likeness is None:
        raise InputError("a map needs an objective with a similarity, such as Sharpe")
    in_use = selection.data.positions
    picked, eligible = np.isin(in_use, selection.indices), selection.eligible[in_use]
    kinds = (picked, eligible & ~picked, ~eligible & ~picked)
    shown = np.concatenate([rng.permutation(np.flatnonzero(kind))[:MOST_MAPPED] for kind in kinds])
    points = _components(candidates.measure.likeness.take(candidates.place[in_use[shown]]), rng)
    eligible, picked, ax = eligible[shown], picked[shown], axes_or_new(ax)
    for name, which, colour, size in (
        ("not eligible", ~eligible & ~picked, FAINT, 8),
        ("eligible", eligible & ~picked, PLAIN, 14),
        ("selected", picked, OURS, 22),
    ):
        area = size if picked.sum() <= 400 else size / 3
        ax.scatter(*points[which].T, area, colour, linewidths=0, label=name)
    return finish(ax, title="Candidates, by similarity", xticks=[], yticks=[])


def _components(likeness: Similarity, rng: np.random.Generator) -> np.ndarray:
    """Every row's place on the two leading components of a sample of the rows."""
    sample = rng.permutation(len(likeness))[:MOST_DECOMPOSED]
    if len(sample) < 3:
        return np.zeros((len(likeness), 2))
    block = likeness.block(np.arange(len(likeness)), sample)
    block = block - block[sample].mean(axis=0)
    block -= block.mean(axis=1, keepdims=True)
    values, vectors = np.linalg.eigh(block[sample])
    return block @ vectors[:, [-1, -2]] / np.sqrt(values[[-1, -2]].clip(1e-9))


def chances(selection: Selection, ax: Any = None) -> Any:
    """The picks' fitted chances of being good, beside those of the best predicted set."""
    if not selection.is_estimated:
        raise InputError("this selection has no chances: its summary says why")
    ax = axes_or_new(ax)
    for name, members, colour in (
        ("divsel", selection.indices, OURS),
        ("best predicted", selection.best_predicted, BEST),
    ):
        falling = np.sort(selection.chance[members])[::-1]
        ax.plot(np.arange(1, len(members) + 1), falling, color=colour, label=name)
    ax.locator_params(axis="x", integer=True)
    labels = {"xlabel": "picks, likeliest first", "ylabel": "chance of being good"}
    return finish(ax, title="Estimated chances", ylim=(0, 1.02), **labels)


def sweep(selection: Selection, ax: Any = None, max_steps: int = 60) -> Any:
    """Reward, envelope and proven optimum at about `max_steps` steps, and the stop."""
    path = selection.path(max_steps)
    ax = axes_or_new(ax)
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
    ax.set_ylabel(selection.candidates.measure.name, parse_math=False)
    return finish(ax, **labels)


def axes_or_new(ax: Any) -> Any:
    """Those axes, or a new figure's."""
    if ax is not None:
        return ax
    return optional("matplotlib.pyplot", "matplotlib", "plot").subplots(layout="constrained")[1]


def finish(ax: Any, **settings: Any) -> Any:
    """Label the axes, and put the legend under them."""
    ax.set(**settings)
    ax.spines[["top", "right"]].set_visible(False)
    columns = 3 if len(ax.get_legend_handles_labels()[1]) == 3 else 2
    ax.legend(loc="upper center", bbox_to_anchor=(0.5, -0.17), ncols=columns, frameon=False)
    return ax
