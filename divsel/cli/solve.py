"""``divsel solve``."""

import tempfile
from argparse import Namespace
from pathlib import Path

import numpy as np

from divsel.cli.console import in_flags, say
from divsel.data.molecules import NO_STRUCTURE, Molecules, refuse_most_unparsed
from divsel.files.table import Table, locating
from divsel.files.writing import check_outputs, deliver, rows_bytes
from divsel.model.problem import Problem
from divsel.optimise.solve import Solution, solve, why_infeasible
from divsel.support.errors import InputError
from divsel.support.wording import first_few
from divsel.tables.columns import imply_smiles, read_input
from divsel.tables.request import Request, attribute_columns, budget_columns


def run(args: Namespace) -> int:
    """Write the best subset of a table."""
    check_outputs([args.table], out=args.out, write=args.write)
    if args.size is not None and (args.min_size, args.max_size) != (None, None):
        raise InputError("give --size, or --min-size and --max-size, but not both")
    sizes = (args.min_size, args.max_size) if args.size is None else (args.size, args.size)
    imply_smiles(args, [args.table])
    wanted = attribute_columns(args) + budget_columns(args)
    if not wanted:
        raise InputError("say what tells the rows apart: --group, --features, --smiles or --budget")
    wanted += [args.chance] * (args.chance is not None)
    table = read_input(args, args.table, wanted + [args.id] * bool(args.id))
    if args.smiles is not None:
        table = _without_bad_smiles(table, args.smiles)
    if args.id:
        table.ids(args.id)
    request = Request.of(args, [table])
    with locating({"z": table}):
        problem = Problem(request.attributes[0], request.objective, *sizes, request.constraints)
    files = {} if args.write is None else {args.write: _model(problem, Path(args.write).suffix)}
    solution = solve(problem, args.solver, args.presolve, args.time_limit)
    say(in_flags(_summary(problem, solution, args.solver)))
    deliver(files | {args.out: rows_bytes(table, solution.indices, {}, args.out)})
    return 0


def _without_bad_smiles(table: Table, column: str) -> Table:
    wrong = ~Molecules.of(table.stripped(column)).parsed
    with locating({"z": table}):
        refuse_most_unparsed(wrong, column)
    if wrong.any():
        numbers = table.cells.index[wrong].tolist()
        say(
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
