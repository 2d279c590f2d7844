"""A campaign's progress in words, in pictures and as a page."""

from datetime import date
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from divsel import __version__
from divsel.campaigns.ledger import Ledger
from divsel.campaigns.progress import Progress
from divsel.report import page, structures
from divsel.report.plots import BEST, OURS, PLAIN, finish
from divsel.results.evidence import as_measured

MOST_SERIES, MOST_IN_A_SERIES = 200, 6


def score(plate: Any) -> str:
    """Of a row of the status."""
    said = (
        f"Plate {plate.plate}: {plate.returned:,} of {plate.wells:,} wells are back. Hits: "
        f"{plate.hits:,}. New distinct hits: {plate.new_distinct_hits:,}."
    )
    if np.isnan(plate.expected):
        return said
    interval = f"{plate.low:,.0f} to {plate.high:,.0f}"
    return f"{said} The estimate for the whole plate was {plate.expected:,.0f} hits ({interval})."


def totals(plates: pd.DataFrame) -> str:
    """One sentence on all the plates."""
    if plates.empty:
        return "No plate has been ordered yet: order one with divsel campaign next."
    return (
        f"Of {plates.wells.sum():,} wells ordered, {plates.returned.sum():,} are back. Hits: "
        f"{plates.hits.sum():,}. Distinct hits: {plates.new_distinct_hits.sum():,}."
    )


def shown(plates: pd.DataFrame) -> pd.DataFrame:
    """The status as text."""
    return plates.map(lambda c: c if isinstance(c, str) else "-" if pd.isna(c) else f"{c:,.0f}")


def hits_by_plate(plates: pd.DataFrame, ax: Any) -> Any:
    """Each plate's hits, beside the estimate that was made when it was ordered."""
    ax.bar(plates.plate, plates.hits, 0.6, color=OURS, label="hits")
    ax.bar(plates.plate, plates.new_distinct_hits, 0.6, color=BEST, label="new distinct hits")
    bars = [plates.expected - plates.low, plates.high - plates.expected]
    ax.errorbar(
        plates.plate, plates.expected, bars, fmt="o", color=PLAIN, capsize=4, label="estimate"
    )
    ax.locator_params(integer=True, min_n_ticks=1)
    return finish(ax, title="Hits, by plate", xlabel="plate")


def hits_so_far(plates: pd.DataFrame, ax: Any) -> Any:
    """The running totals."""
    ax.plot(plates.plate, plates.hits.cumsum(), "o-", color=OURS, label="hits")
    ax.plot(
        plates.plate, plates.new_distinct_hits.cumsum(), "o-", color=BEST, label="distinct hits"
    )
    ax.locator_params(integer=True, min_n_ticks=1)
    return finish(ax, title="Hits so far", xlabel="plate", ylim=(0, None))


def html(path: Path, ledger: Ledger, progress: Progress) -> str:
    """One page that works offline."""
    request, hits = ledger.library.request(), progress.hits
    outcomes = ledger.outcomes_of(hits.compound.to_numpy(), ledger.superseding())
    table = ledger.described.take(hits.compound.to_numpy())
    hits = hits.assign(
        id=table.text(str(request.id)), outcome=as_measured(outcomes), quality=outcomes.quality
    )
    hits["smiles"] = table.stripped(request.smiles) if request.smiles else None
    by_series = [rows for _, rows in hits.groupby("series") if rows.plate.any()]
    by_series.sort(key=lambda rows: (-len(rows), -rows.quality.max()))
    series = []
    for rows in by_series[:MOST_SERIES]:
        best = rows.sort_values("quality", ascending=False, kind="stable")[:MOST_IN_A_SERIES]
        drawing = structures.drawings(best.smiles[:1])[0] if request.smiles else None
        members = [
            (hit.id, f"{hit.outcome:.4g}" if isinstance(hit.outcome, float) else hit.outcome)
            for hit in best.itertuples()
        ]
        series.append(
            {"size": len(rows), "first": rows.plate.iloc[0], "drawing": drawing, "members": members}
        )
    panels = [] if progress.plates.empty else [hits_by_plate, hits_so_far]
    return page.filled(
        "campaign.html",
        title=f"The campaign {path.name}, for {outcomes.meaning}",
        totals=totals(progress.plates),
        library=len(ledger.library),
        day=date.today().isoformat(),
        version=__version__,
        plates=shown(progress.plates),
        plots=page.pictures(progress.plates, panels),
        series=series,
        series_count=len(by_series),
        same_series=progress.same_series,
        has_structures=request.smiles is not None,
    )
