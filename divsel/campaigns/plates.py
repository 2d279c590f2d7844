"""The next plate: a random one, a pilot, or the one with the most new distinct hits."""

import hashlib
import json
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from divsel.campaigns.ledger import Ledger
from divsel.campaigns.posing import Known, Posing, whole_library
from divsel.campaigns.store import with_nulls
from divsel.data import checks
from divsel.data.molecules import NO_STRUCTURE, Molecules
from divsel.data.options import Options
from divsel.data.rows import MEASURED
from divsel.learn.kernel_ridge import KernelRidge
from divsel.learn.learner import FEWEST_ROWS
from divsel.model.objectives.new_hits import NewHits
from divsel.results.selection import Occasion, Selection
from divsel.strategies.strategy import Strategy
from divsel.strategies.unscreened import RandomPlate, UnscreenedPlate
from divsel.support.errors import InputError
from divsel.support.wording import OPTION, Text
from divsel.tables.lists import columns_like
from divsel.tables.loading import keywords_of_select, row_names, tracing
from divsel.tables.request import Request
from divsel.tables.terms import Terms

OPTIMISM = 0.5
"""See `KernelRidge`. It gives about a twentieth more distinct hits, and no fewer hits."""
PENDING, UNKNOWN_CHANCE = "ordered, and not yet back", 0.5


def next_plate(
    path: Path, ledger: Ledger, request: Request, pilot: bool, top: int | None
) -> tuple[Selection, dict[str, Any]]:
    """The plate, and the facts of its step."""
    notes: list[Text] = []
    measured, history, has_own_results = _teachers(ledger)
    has_model = bool(len(measured.compounds))
    tables = [ledger.described.take(measured.compounds), whole_library(ledger, request)]
    terms, ids = Terms.of(request, tables), row_names(tables[1])
    asked = keywords_of_select(request, terms, ids, notes) | {"missing": "bad"}
    is_free = not (terms.constraints or asked["include"] or asked["exclude"])
    if pilot or top is not None:
        _check_the_pilot(request, pilot, top, is_free, has_model)
    kind = "pilot" if pilot else "learned" if has_model else "random"
    if kind == "learned":
        asked |= _seeking_new_hits(ledger, request, terms, asked["owned"])
    else:
        asked |= {"objective": None, "owned": None, "min_yield": Options.min_yield}
    options = Options.of(**asked)

    reasons, compounds = ledger.library.reasons.copy(), ledger.library.compounds
    can_go = (reasons == "") & ~ids.isin(options.include)  # one may want a control, or a retest
    reasons[can_go & np.isin(compounds, ledger.measured)] = MEASURED
    reasons[can_go & np.isin(compounds, ledger.pending.index)] = PENDING
    posing = Posing(path, ledger, request, tables, terms, options)
    data = posing.data(measured.outcomes, history, reasons)

    strategy: Strategy = UnscreenedPlate(options)
    if kind != "learned":
        strategy = RandomPlate(options, _seed_of_the_draw(ledger, options.seed), top)
    learner = KernelRidge(options.n_jobs, OPTIMISM * (kind == "learned")) if has_model else None
    with tracing(tables):
        answer = strategy.answer(data, learner)
    can_certify = kind != "learned" and is_free
    occasion = Occasion(len(ledger.plates) + 1, kind, has_own_results, can_certify)
    if top is not None:
        notes.append(f"The pilot is drawn from the best predicted {top:,} that were never ordered.")
    plate = posing.selection(answer, notes, occasion=occasion)
    low, high = plate.expected_good_interval
    facts = {
        "kind": kind,
        "rows": plate.indices.tolist(),
        "chances": np.nan_to_num(plate.chance[plate.indices], nan=UNKNOWN_CHANCE).tolist(),
        "forecast": [plate.expected_good, low, high] if has_own_results else None,
        "columns": {name: with_nulls(values) for name, values in plate.added_columns.items()},
        "drawn from": np.sort(answer.candidates.pickable[:top]).tolist() if can_certify else None,
    }
    return plate, facts


def _teachers(ledger: Ledger) -> tuple[Known, Known, bool]:
    """The rows that set the chances, those that only teach, and whether the first are our own.

    Results from elsewhere may run higher than the library does, so they give no estimate.
    """
    own = Known.of(ledger, ledger.ordered)
    if len(own.compounds) >= FEWEST_ROWS:
        return own, Known.of(ledger, np.setdiff1d(ledger.measured, ledger.ordered)), True
    everyone, no_one = Known.of(ledger, ledger.measured), Known.of(ledger, ledger.measured[:0])
    return everyone if len(everyone.compounds) >= FEWEST_ROWS else no_one, no_one, False


def _check_the_pilot(
    request: Request, pilot: bool, top: int | None, is_free: bool, has_model: bool
) -> None:
    if not pilot:
        raise InputError(t"{OPTION.top} needs {OPTION.pilot}")
    if not is_free or request.owned is not None:
        raise InputError(
            "a pilot is a uniform draw, so it takes no constraints and no lists: give them to the "
            "shortlist"
        )
    if top is not None and checks.whole(top, OPTION.top, 1) <= request.options["size"]:
        raise InputError(
            t"{OPTION.top} must be above {OPTION.size}, to leave compounds for a shortlist"
        )
    if top is not None and not has_model:
        raise InputError(
            t"{OPTION.top} needs a model, and so {FEWEST_ROWS} results: measure a first plate"
        )


def _seeking_new_hits(
    ledger: Ledger, request: Request, terms: Terms, owned: pd.DataFrame | None
) -> dict[str, Any]:
    """The objective, and what it counts as members: hits, pending wells and owned items."""
    chances = pd.concat([pd.Series(1.0, ledger.hits), ledger.pending])
    chances = chances[~chances.index.isin(ledger.library.about["left out"].get(NO_STRUCTURE, []))]
    names = {name: name for name in request.described_by}
    table = ledger.described.take(chances.index.to_numpy())
    members = columns_like(terms.attributes[-1], table, names, request)
    if owned is not None:
        if request.smiles is not None:  # each row needs its chance, so none may drop out later
            owned = owned[Molecules.of(owned[request.smiles]).parsed]
        members = pd.concat([members, owned], ignore_index=True)
    weights = (*chances, *[1.0] * (len(members) - len(chances)))
    given = terms.objective
    objective = NewHits(given.similarity, given.on, given.close, owned_chances=weights)
    return {"objective": objective, "owned": members}


def _seed_of_the_draw(ledger: Ledger, seed: int) -> list[int]:
    """It follows from what is in force, so to undo a pilot and draw again gives the same one."""
    results = sorted(ledger.measurements.compound.tolist())
    content = [ledger.library.about["digest"], [p.facts["rows"] for p in ledger.plates], results]
    digest = hashlib.sha256(json.dumps(content).encode()).digest()
    return [seed, len(ledger.plates) + 1, int.from_bytes(digest[:8])]
