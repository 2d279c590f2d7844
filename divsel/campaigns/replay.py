"""Campaigns replayed on a table whose outcomes are all known."""

import shutil
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np
import pandas as pd

from divsel.campaigns import settings
from divsel.campaigns.cache import cache_of
from divsel.campaigns.campaign import Campaign
from divsel.data import checks
from divsel.files.table import Table
from divsel.files.writing import check_outputs, deliver, table_bytes
from divsel.support.errors import InputError
from divsel.support.parallel import in_workers, progress_bar
from divsel.support.wording import OPTION, Keyword
from divsel.tables.columns import read_input, with_implied_smiles
from divsel.tables.request import Request
from divsel.tables.sources import paths_among

WAYS: dict[str, dict[str, Any] | None] = {
    "divsel": {},
    "best predicted": {"min_yield": 1},
    "random": None,
}
ID = "divsel_row"


def simulate_campaigns(
    table: Any, size: int, plates: int, repeats: int = 5, **keywords: Any
) -> pd.DataFrame:
    """Run whole campaigns on a table with known outcomes, beside two simpler ways to fill plates.

    Within a repeat, all three ways start from the same random plate.

    Parameters
    ----------
    table : data frame or path
    size, plates, repeats : int
    **keywords
        Those of `Campaign.start` and `Campaign.next`, less the lists. `out` gets the result.

    Returns
    -------
    pandas.DataFrame
        `Campaign.status` of each campaign, with its `repeat` and its `way`: "divsel", "best
        predicted" or "random".
    """
    allowed = {*settings.START.split(), *settings.NEXT.split(), *settings.IN_PYTHON}
    for name in (
        keywords.keys()
        - (allowed - {"include", "exclude", "history", *settings.OUTPUTS.split()})
        - {"out"}
    ):
        raise InputError(t"{Keyword(name)} does not go with {OPTION.plates}: leave it out")
    out, seed = keywords.pop("out", None), checks.whole(keywords.pop("seed", 0), OPTION.seed)
    check_outputs(paths_among(table), out=out)
    request = with_implied_smiles(Request.of(**keywords), [table], [])
    rows = read_input(
        request, table, "the table", [*request.attribute_columns, *request.outcome_columns]
    )
    wells = checks.whole(size, OPTION.size, 1) * checks.whole(plates, OPTION.plates, 1)
    if wells > len(rows):
        raise InputError(
            f"{plates} plates of {size:,} take {wells:,} rows, and the table has {len(rows):,}"
        )
    if request.id is None:
        numbered = rows.cells.assign(**{ID: rows.cells.index.astype(str).astype(object)})
        rows = Table(
            rows.source,
            numbered,
            rows.decimal,
            rows.aliases,
            dtypes=rows.dtypes and [*rows.dtypes, "str"],
        )
    keywords |= {"id": request.id or ID, "smiles": request.smiles}
    at_start = {name: keywords[name] for name in keywords.keys() & settings.START.split()}
    for_plates = {name: v for name, v in keywords.items() if name not in at_start} | {"n_jobs": 1}

    with TemporaryDirectory() as folder:
        first = Campaign.start(Path(folder, "start"), rows, tell=lambda _: None, **at_start)
        runs = [
            (repeat, way)
            for repeat in range(checks.whole(repeats, OPTION.repeats, 1))
            for way in WAYS
        ]
        one = partial(_replayed, first.path, rows, keywords["id"], size, plates, seed, for_plates)
        found = []
        with progress_bar(keywords.get("progress"), "campaigns", total=len(runs)) as bar:
            for status in in_workers(one, runs, keywords.get("n_jobs")):
                found.append(status)
                bar.update()
    result = pd.concat(found, ignore_index=True)
    if out is not None:
        deliver({out: table_bytes(result, out)})
    return result


def _replayed(
    start: Path,
    rows: Table,
    id_column: str,
    size: int,
    plates: int,
    seed: int,
    keywords: dict[str, Any],
    run: tuple[int, str],
) -> pd.DataFrame:
    repeat, way = run
    path, ids = start.with_name(f"{way} {repeat}"), rows.text(id_column)
    shutil.copy(start, path)
    if cache_of(start).exists():
        shutil.copy(cache_of(start), cache_of(path))
    campaign = Campaign(path, tell=lambda _: None)
    for number in range(plates):
        own = WAYS[way]
        asked = {"pilot": True} if own is None and number else keywords | (own or {})
        plate = campaign.next(size, **asked | {"seed": seed * 1_000_003 + repeat})
        if not len(plate):
            raise InputError(f"plate {number + 1} came back empty. {plate.reason}")
        campaign.add(rows.take(np.flatnonzero(pd.Index(ids).isin(ids[plate.indices]))))
    status = campaign.status().assign(repeat=repeat, way=way)
    for each in (path, cache_of(path)):
        each.unlink(missing_ok=True)
    return status


def summary(runs: pd.DataFrame) -> str:
    """The mean running totals of each way, and how the estimates fared."""
    counts = runs.groupby(["way", "repeat"])[["hits", "new_distinct_hits"]].cumsum()
    counts.columns = ["hits", "distinct hits"]
    means = (
        counts.groupby([runs.plate, runs.way]).mean().unstack().reindex(columns=list(WAYS), level=1)
    )
    said = [
        f"{runs.repeat.nunique():,} campaigns of {runs.plate.max()} plates of "
        f"{runs.wells.max():,}. These are the mean totals after each plate.",
        means.to_string(float_format="{:.1f}".format),
    ]
    own = runs[(runs.way == "divsel") & runs.expected.notna()]
    if len(own):
        covered = own.hits.between(own.low, own.high).mean()
        said.append(
            f"Estimate, not guaranteed: its 90% interval covered the hits on {covered:.0%} of "
            "divsel's plates."
        )
    return "\n\n".join(said)
