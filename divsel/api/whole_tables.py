"""`solve` and `simulate` on a whole table, which is read as `pick` reads its tables."""

import tempfile
from pathlib import Path
from typing import Any

import numpy as np

from divsel.api.picking import picture
from divsel.data.molecules import NO_STRUCTURE, UNPARSED, Molecules, refuse_most_unparsed
from divsel.data.options import DEFAULTS
from divsel.files.table import Table, chemical_format, locating
from divsel.files.writing import check_outputs, deliver, rows_bytes, table_bytes
from divsel.model.problem import Problem
from divsel.optimise.solve import Solution, solve, why_infeasible
from divsel.studies.simulate import rates, simulate
from divsel.studies.study import Study
from divsel.support.errors import InputError, RowError
from divsel.support.wording import OPTION, Text, first_few
from divsel.tables.columns import read_input, with_implied_smiles
from divsel.tables.distances import with_distances
from divsel.tables.loading import load, tracing
from divsel.tables.request import Request, SubsetRequest
from divsel.tables.sources import paths_among
from divsel.tables.terms import Terms

STUDY_KEYWORDS = ("n_cal", "n_new", "repeats", "hindsight", "fdr")


def simulate_table(source: Any, **keywords: Any) -> tuple[Study, list[Text]]:
    """The study, and notes on how the table was read."""
    study_keywords = {key: keywords.pop(key) for key in STUDY_KEYWORDS if key in keywords}
    first_rate = rates(study_keywords.get("fdr"), keywords.get("size"))[0]
    request = Request.of(fdr=first_rate, **keywords)
    check_outputs(paths_among(source, request.owned), out=request.out, plot=request.plot)
    if chemical_format(request.out or ""):
        raise InputError(
            t"{OPTION.out} {request.out} gets a row for each split, and no structures: use .csv"
        )
    loaded = load(request, source)
    with tracing(loaded.tables):
        study = simulate(loaded.data, None, **loaded.options | study_keywords)
    files: dict[str | None, bytes] = {}
    if request.out is not None:
        files[request.out] = table_bytes(study.runs, request.out)
    if request.plot is not None:
        files[request.plot] = picture(study, request.plot)
    deliver(files)
    return study, loaded.notes


def solve_table(source: Any, **keywords: Any) -> tuple[Table, Solution, list[Text]]:
    """The rows that were chosen among, the best subset of them, and what to say of it."""
    request, notes = SubsetRequest.of(**keywords), list[Text]()
    check_outputs(paths_among(source, request.distances), out=request.out, write=request.write)
    options = DEFAULTS | request.options
    sizes = options["min_size"], options["max_size"]
    if options["size"] is not None:
        if sizes != (None, None):
            raise InputError(
                t"give {OPTION.size}, or {OPTION.min_size} and {OPTION.max_size}, but not both"
            )
        sizes = options["size"], options["size"]
    if request.distances is None:
        request, table = _rows_to_choose_from(request, source, notes)
        terms = Terms.of(request, [table])
    else:
        table, terms = with_distances(request, source)
    try:
        problem = _problem(table, terms, sizes)
    except RowError as error:  # that is rare, and to look for it first would parse each twice
        if error.fault != UNPARSED or request.smiles is None or request.distances is not None:
            raise
        table = _without_bad_smiles(table, request.smiles)
        problem = _problem(table, Terms.of(request, [table]), sizes)

    files: dict[str | None, bytes] = {}
    if request.write is not None:
        files[request.write] = _model(problem, Path(request.write).suffix)
    solution = solve(problem, options["solver"], options["presolve"], options["time_limit"])
    if request.out is not None:
        files[request.out] = rows_bytes(table, solution.indices, {}, request.out)
    deliver(files)
    return table, solution, [*notes, *table.notes, _summary(problem, solution, options["solver"])]


def _problem(table: Table, terms: Terms, sizes: tuple[Any, Any]) -> Problem:
    with locating({"z": table}):
        return Problem(terms.attributes[0], terms.objective, *sizes, terms.constraints)


def _rows_to_choose_from(
    request: SubsetRequest, source: Any, notes: list[Text]
) -> tuple[SubsetRequest, Table]:
    if source is None:
        raise InputError(t"give a table, or {OPTION.distances}")
    request = with_implied_smiles(request, [source], notes)
    if not (wanted := request.attribute_columns + request.budget_columns):
        raise InputError(
            t"say what tells the rows apart: {OPTION.group}, {OPTION.features}, {OPTION.smiles} or "
            t"{OPTION.budget}"
        )
    wanted += filter(None, [request.chance, request.id])
    table = read_input(request, source, "the table", wanted, candidates=True)
    if request.id is not None:
        table.ids(request.id)
    return request, table


def _without_bad_smiles(table: Table, column: str) -> Table:
    wrong = ~Molecules.of(table.stripped(column)).parsed
    with locating({"z": table}):
        refuse_most_unparsed(wrong, column)
    if numbers := table.cells.index[wrong].tolist():
        table.notes.append(
            f"Left out {len(numbers):,} of the {len(table):,} rows of {table.source} "
            f"({NO_STRUCTURE}): {first_few(numbers)}."
        )
    return table.take(np.flatnonzero(~wrong))


def _model(problem: Problem, ending: str) -> bytes:
    with tempfile.TemporaryDirectory() as folder:
        problem.write(path := Path(folder, f"model{ending}"))
        return path.read_bytes()


def _summary(problem: Problem, solution: Solution, solver: str) -> str:
    if solution.status == "infeasible":
        return f"Infeasible: {why_infeasible(problem, solver)} (proven by {solution.proved_by})."
    if solution.status == "unknown":
        return "Time ran out before any set was found, so infeasibility is not proven."
    proof = f"proven optimal by {solution.proved_by}"
    if solution.status != "optimal":
        proof = (
            f"not proven optimal: the bound is {solution.bound:.6g}, a gap of {solution.gap:.3%}"
        )
    return (
        f"Chose {len(solution.indices):,} of {problem.n_rows:,} rows; "
        f"{problem.measure.name}: {solution.value:.6g} ({proof})."
    )
