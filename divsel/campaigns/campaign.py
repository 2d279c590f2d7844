"""`Campaign`: what users call. Each method is one transaction on the file."""

import logging
import os
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import TYPE_CHECKING, Any, Self

import numpy as np
import pandas as pd

from divsel.campaigns import cache, settings, store
from divsel.campaigns.export import every_measurement
from divsel.campaigns.ledger import Ledger
from divsel.campaigns.library import read_library
from divsel.campaigns.progress import Progress
from divsel.campaigns.results import HISTORY, read_results
from divsel.data import checks
from divsel.files.table import chemical_format
from divsel.files.typed import typed_rows
from divsel.files.writing import check_outputs, deliver, rows_bytes, table_bytes
from divsel.support.errors import InputError
from divsel.support.wording import OPTION, Text, spell
from divsel.tables.columns import with_implied_smiles
from divsel.tables.request import Request
from divsel.tables.sources import paths_among

if TYPE_CHECKING:
    from divsel.results.selection import Selection

type File = str | os.PathLike[str]


def _log(note: Text) -> None:
    logging.getLogger("divsel").warning("%s", spell(note))


@dataclass(frozen=True)
class Campaign:
    """Plate after plate, in one file. Get one from `Campaign.start` or `Campaign.open`.

    The object holds nothing but the path, so it always shows what the file holds now. Notes on rows
    that were merged or left out go to `tell`, which by default logs them as warnings.

    Examples
    --------
    >>> import tempfile
    >>> library = pd.DataFrame({"id": range(60), "dose": range(60)})
    >>> with tempfile.TemporaryDirectory() as folder:
    ...     path = f"{folder}/my.campaign"
    ...     campaign = Campaign.start(path, library, id="id", features="dose", outcome="cured")
    ...     plate = campaign.next(12).picks
    ...     campaign.add(plate.assign(cured=plate.dose > 30)).returned.tolist()
    [12]
    """

    path: Path
    tell: Callable[[Text], None] = field(default=_log, repr=False)

    @classmethod
    def start(
        cls, path: File, library: Any, *, tell: Callable[[Text], None] = _log, **keywords: Any
    ) -> Self:
        """Begin a campaign in a new file.

        Parameters
        ----------
        path : str or path
            It must not exist.
        library : data frame or path
            The rows to pick from.
        **keywords
            Those of `pick` for the columns, the criteria and the similarity; and `history`.
        """
        settings.refuse_others(keywords, settings.START, "start")
        campaign, notes = cls(Path(path), tell), list[Text]()
        store.refuse_existing(campaign.path)
        check_outputs([], campaign=os.fspath(path))
        request = with_implied_smiles(Request.of(**keywords), [library], notes)
        settings.request_of(settings.stored(request)).criteria  # noqa: B018 (it refuses bad ones)
        parts, molecules = read_library(request, library, notes)
        with store.drafting(campaign.path, parts) as draft:
            if request.history is not None:
                ledger = Ledger.of(draft)
                facts = read_results(
                    ledger, ledger.library.request(), request.history, HISTORY, notes
                )
                if facts is not None:
                    draft.append("history", facts)
        if molecules is not None:
            cache.save(campaign.path, parts["about"]["digest"], molecules)
        for note in notes:
            tell(note)
        return campaign

    @classmethod
    def open(cls, path: File, *, tell: Callable[[Text], None] = _log) -> Self:
        """A campaign that was begun earlier. A file that is damaged or too new is refused."""
        with store.transaction(Path(path)):
            return cls(Path(path), tell)

    @contextmanager
    def _ledger(self, *, writes: bool = False) -> Iterator[Ledger]:
        with store.transaction(self.path, writes=writes) as transaction:
            yield Ledger.of(transaction)

    def _check_outputs(self, *inputs: Any, **outputs: str | None) -> None:
        check_outputs(paths_among(self.path, cache.cache_of(self.path), *inputs), **outputs)

    def _request(self, ledger: Ledger, **keywords: Any) -> Request:
        request = ledger.library.request(**keywords)
        outputs = {name: getattr(request, name) for name in settings.OUTPUTS.split()}
        self._check_outputs(request.include, request.exclude, request.owned, **outputs)
        return request

    def next(
        self, size: int, *, pilot: bool = False, top: int | None = None, **keywords: Any
    ) -> Selection:
        """Order a plate. It is random until there are results, and then seeks new distinct hits.

        Parameters
        ----------
        size : int
        pilot : bool
            Draw it uniformly instead, so that `shortlist` can follow.
        top : int, optional
            Draw the pilot from this many of the best predicted, and not from the whole library.
        **keywords
            Those of `pick` for a plate: `min_yield`, constraints, lists, solver, seed and output.
        """
        from divsel.api.picking import output_files
        from divsel.campaigns.plates import next_plate

        settings.refuse_others(keywords, settings.NEXT, "next")
        with self._ledger(writes=True) as ledger:
            size = checks.whole(size, OPTION.size, 1)
            request = self._request(ledger, size=size, objective="distinct-hits", **keywords)
            plate, facts = next_plate(self.path, ledger, request, pilot, top)
            assert plate.source is not None
            files = output_files(plate, plate.source.candidates, request)
            if len(plate):
                ledger.library.store.append("plate", facts)
        try:
            deliver(files)
        except OSError as error:
            if not len(plate):
                raise
            number = len(ledger.plates) + 1
            raise InputError(
                t"{error.filename}: {error.strerror}. Plate {number} is in the campaign all the "
                t"same: write it with divsel campaign status and {OPTION.plate(str(number))}"
            ) from error
        return plate

    def add(self, results: Any, **keywords: Any) -> pd.DataFrame:
        """Store results, and return the status of each plate that they are for.

        Parameters
        ----------
        results : data frame or path
            With the ID and the outcome. An ID that is not in the library needs its structure too.
        **keywords
            `id`, `outcome` and `smiles`, if this table calls them otherwise; `where`, `relation`
            and `decimal`.
        """
        settings.refuse_others(keywords, settings.ADD, "add")
        notes: list[Text] = []
        with self._ledger(writes=True) as ledger:
            own, request = ledger.library.request(), ledger.library.request(**keywords)
            request = replace(request, where=list(dict.fromkeys(own.where + request.where)))
            filtered = [where.column for where in request.where if where not in own.where]
            facts = read_results(ledger, request, results, "the results", notes, filtered)
            if facts is not None:
                ledger.library.store.append("results", facts)
                ledger = ledger.afresh()
            added = ledger.compounds[[] if facts is None else facts["rows"]]
            touched = [np.isin(ledger.wells(plate), added).any() for plate in ledger.plates]
            plates = Progress.of(ledger).plates
        if strays := int((~np.isin(added, ledger.ordered)).sum()):
            notes.append(f"{strays:,} of the results are for compounds that no plate had.")
        for note in notes + ["Nothing was added."] * (facts is None):
            self.tell(note)
        return plates[np.array(touched, dtype=bool)]

    def status(
        self, *, plate: int | None = None, out: File | None = None, report: File | None = None
    ) -> pd.DataFrame:
        """A row for each plate; or, with `plate`, that plate's picks.

        Parameters
        ----------
        plate : int, optional
        out : path, optional
            Write every measurement here or, with `plate`, that plate again.
        report : path, optional
            Write one page with the plates' hits, and the hits by series.
        """
        from divsel.campaigns import reporting

        out, report = (None if each is None else os.fspath(each) for each in (out, report))
        self._check_outputs(out=out, report=report)
        if plate is None and chemical_format(out or ""):
            raise InputError(t"{OPTION.out} {out} gets every measurement, as a table: use .csv")
        files: dict[str | None, bytes] = {}
        with self._ledger() as ledger:
            progress = Progress.of(ledger)
            shown = progress.plates
            if report is not None:
                files[report] = reporting.html(self.path, ledger, progress).encode()
            if plate is not None:
                shown = typed_rows(*(picks := _picks_of(ledger, plate)))
            if out is not None:
                files[out] = (
                    table_bytes(every_measurement(ledger), out)
                    if plate is None
                    else rows_bytes(*picks, out)
                )
        deliver(files)
        return shown

    @property
    def results(self) -> pd.DataFrame:
        """Every measurement, with its `plate`, its `source`, and whether it was `withdrawn`."""
        with self._ledger() as ledger:
            return every_measurement(ledger)

    def shortlist(self, **keywords: Any) -> Selection:
        """Select with a guarantee, among the compounds that the latest pilot was drawn from.

        If the pilot's wells were measured as the shortlist's will be, and the keywords were fixed
        before any shortlist was seen, then `fdr` is kept, or with `size` alone `at_least` holds.

        Parameters
        ----------
        **keywords
            Those of `pick` for the question, the objective, the constraints and the output.
        """
        from divsel.api.picking import output_files
        from divsel.campaigns.shortlists import shortlist

        settings.refuse_others(keywords, settings.SHORTLIST, "shortlist")
        with self._ledger(writes=True) as ledger:
            # The campaign's own `close` is for its plates, and its groups imply no objective.
            objective = keywords.get("objective") or (
                "sharpe" if keywords.get("fdr") else "distinct-hits"
            )
            request = replace(
                self._request(ledger, **keywords | {"objective": objective}), close=None
            )
            selection, facts = shortlist(self.path, ledger, request)
            assert selection.source is not None
            files = output_files(selection, selection.source.candidates, request)
            if ledger.in_force[-1].facts != facts:
                ledger.library.store.append("shortlist", facts)
        deliver(files)
        return selection

    def undo(self, *, number: int | None = None) -> str:
        """Withdraw a step, and say which it was. Nothing is erased.

        Parameters
        ----------
        number : int, optional
            The `step` of an earlier table in `results`. By default it is the last step in force.
        """
        with self._ledger(writes=True) as ledger:
            step = _last_step(ledger) if number is None else _earlier_results(ledger, number)
            ledger.library.store.append("undo", {"step": step.number})
        count = len(step.facts["rows"])
        if step.kind == "results":
            source = step.facts["source"]
            return f"Withdrew {count:,} results from {source}. They can still be exported."
        what = f"plate {len(ledger.plates)}" if step.kind == "plate" else "the shortlist"
        return f"Withdrew {what}, of {count:,} picks."


def _picks_of(ledger: Ledger, number: int) -> tuple[Any, np.ndarray, dict[str, np.ndarray]]:
    """The library, a plate's rows of it, and the columns that were added to them."""
    if not 1 <= checks.whole(number, OPTION.plate) <= len(ledger.plates):
        raise InputError(f"there is no plate {number}: the campaign has {len(ledger.plates)}")
    facts = ledger.plates[number - 1].facts
    added = {name: pd.Series(values).to_numpy() for name, values in facts["columns"].items()}
    return ledger.library.table(), np.array(facts["rows"]), added


def _last_step(ledger: Ledger) -> store.Step:
    if not ledger.in_force or ledger.in_force[-1].kind == "history":
        raise InputError("the campaign has no step to undo")
    return ledger.in_force[-1]


def _earlier_results(ledger: Ledger, number: int) -> store.Step:
    tables = {step.number: step for step in ledger.batches if step.kind == "results"}
    if number not in tables:
        known = ", ".join(f"{n} ({step.facts['source']})" for n, step in tables.items())
        raise InputError(
            f"step {number} added no results that are in force. These did: {known or 'none'}"
        )
    later = [row for n, step in tables.items() if n > number for row in step.facts["rows"]]
    if tables[number].facts["outsiders"] and max(later, default=0) >= len(ledger.library):
        raise InputError(
            f"step {number} and a later one both have compounds from outside the library: undo the "
            f"later first"
        )
    return tables[number]
