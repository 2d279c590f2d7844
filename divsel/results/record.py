"""The run record: versioned JSON that says what was run, and holds what `divsel check` needs."""

import hashlib
import json
import math
import platform
import re
from collections.abc import Sequence
from dataclasses import dataclass, fields, is_dataclass
from importlib.metadata import distributions
from types import NoneType
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd
from scipy import sparse

from divsel import __version__
from divsel.cleaning.large_library import FEWEST_EXAMINED
from divsel.conformal.certificate import Certificate, Promise
from divsel.data.checks import rate
from divsel.data.rows import Data
from divsel.model import reading
from divsel.model.check import Check, relative_gap
from divsel.model.problem import Problem
from divsel.model.storage import load_problem, store_problem
from divsel.report.trust import RANDOM_SAMPLE, condition
from divsel.results.audit import faults_of_edit
from divsel.support.errors import MAX_ROWS, InputError
from divsel_solvers.backend import Backend

if TYPE_CHECKING:
    from divsel.results.selection import Selection

FORMAT, VERSION = "divsel run record", 3
FACTS = (
    *("status", "proved_by", "reason", "at_least", "differences", "level"),
    *("value", "bound", "gap", "step", "required_size"),
)
LIBRARIES = ("numpy", "scipy", "numba", "pandas", "pyomo", "highspy", "rdkit", "scikit-learn")
CREDENTIAL = re.compile("secret|password|token|licen[cs]e|access_?id|api_?key", re.I)
"""The names of a solver's options that sign in to a licence server, such as Gurobi's WLSSecret."""


def dumps(selection: Selection) -> str:
    """A selection's record."""
    data, problem = selection.data, selection.problem
    options = {f.name: getattr(selection.options, f.name) for f in fields(selection.options)}
    versions = {name: d.version for name in LIBRARIES for d in distributions(name=name)}
    eligible = [] if problem is None else data.labels[1][problem.positions].tolist()
    record = {
        "format": FORMAT,
        "version": VERSION,
        "libraries": {"divsel": __version__, "python": platform.python_version(), **versions},
        "input": {"n": data.n, "m": data.m_counted, "sha256": _digest(data)},
        "options": {k: v for k, v in options.items() if k not in ("n_jobs", "progress", "owned")},
        "owned": 0 if data.lists.owned is None else data.lists.owned.shape[0],
        "expected_good": selection.expected_good,
        "expected_good_interval": selection.expected_good_interval,
        "left_out": len(data.log.left_out),
        "id_column": data.labels[1].name,
        **{name: getattr(selection, name) for name in FACTS},
        "indices": selection.indices,
        "ids": selection.ids,
        "eligible_ids": eligible,
        "condition": condition(selection),
        "history": sum(part.n for part in data.history),
        "pool": None if selection.promise is None else _stored(selection.promise, data.labels[1]),
        "problem": None if problem is None else store_problem(problem),
    }
    lines = (f"  {json.dumps(key)}: {json.dumps(_plain(value))}" for key, value in record.items())
    return "{\n" + ",\n".join(lines) + "\n}\n"


def _stored(promise: Promise, ids: pd.Index) -> dict[str, Any]:
    """The pool at the stop, from which `at_least` follows for any list."""
    return {
        "ids": ids[promise.eligible].tolist(),
        "calibration": promise.c,
        "step": promise.c + len(promise.eligible),
        "wells": promise.certificate.wells,
        "confidence": promise.certificate.confidence,
    }


def _plain(value: Any) -> Any:
    """Strict JSON, which has no NaN or infinity; what it cannot hold is described."""
    if isinstance(value, np.ndarray) and value.dtype.kind in "biuf":
        return value.tolist()
    if isinstance(value, np.generic) and value.dtype.kind in "biuf":
        value = value.item()
    if isinstance(value, dict):
        return {str(key): _plain(item) for key, item in value.items()}
    if isinstance(value, list | tuple | set | np.ndarray | pd.Index | pd.Series):
        return [_plain(item) for item in value]
    if isinstance(value, Backend):  # records are passed around, so they hold no credentials
        given = value.options.items()
        options = {name: "hidden" if CREDENTIAL.search(name) else item for name, item in given}
        return _plain({"type": type(value).__name__, "options": options})
    if is_dataclass(value) and type(value).__module__.startswith("divsel"):
        settings = {f.name: getattr(value, f.name) for f in fields(value) if f.name[0] != "_"}
        return _plain({"type": type(value).__name__, **settings})
    if isinstance(value, float):
        return value if math.isfinite(value) else None
    if value is None or isinstance(value, int | str):
        return value
    return getattr(value, "__qualname__", None) or str(value)


def _digest(data: Data) -> str:
    digest = hashlib.sha256(
        (data.scores if data.predictions is None else data.predictions).tobytes()
        + data.good.tobytes()
    )
    blocks: list[Any] = [data.labels[1], *(z for _, z in data.terms + data.final_terms)]
    for block in blocks:
        parts = (block.indptr, block.indices, block.data) if sparse.issparse(block) else [block]
        for values in (np.asarray(part).ravel() for part in parts):
            if values.dtype.kind in "biuf":
                digest.update(values.astype(float, copy=False).data)
            else:
                digest.update(repr(values.tolist()).encode())
    return digest.hexdigest()


@dataclass(frozen=True, eq=False)
class Record:
    """A record, read back. IDs are text, as in a file of picks."""

    id_column: str | None
    eligible_ids: pd.Index
    required_size: int
    value: float
    bound: float
    problem: Problem | None
    has_objective: bool  # whether φ can be computed from the record
    is_plate: bool
    level: float | None
    promise: Promise | None  # over the positions of `pool_ids`; versions 1 and 2 have none
    pool_ids: pd.Index
    condition: str  # of the guarantee
    differences: list[str]
    is_withheld: bool  # whether the tables differed, so that nothing is claimed or estimated

    @classmethod
    def loads(cls, text: str | bytes) -> Record:
        """Read a record of this or any earlier version."""
        try:
            record = json.loads(text)
            if reading.field(record, "format", str) != FORMAT:
                raise ValueError(f"its format is {record['format']!r}")
            if reading.count(record, "version") > VERSION:
                raise ValueError(f"it is of version {record['version']}, so upgrade divsel")
            ids = pd.Index(list(map(str, reading.field(record, "eligible_ids", list))))
            reading.require(ids.is_unique, "eligible_ids")
            stored, column = reading.field(record, "problem", dict, NoneType), record["id_column"]
            reading.require(stored is not None or ids.empty, "problem")
            problem = None if stored is None else load_problem(stored, len(ids))
            pool = reading.field(record, "pool", dict, NoneType) if record["version"] > 2 else None
            promise, pool_ids = (None, pd.Index([])) if pool is None else _loaded(record, pool)
            required, level = _from_the_counts(record, problem, promise)
            return cls(
                None if column is None else str(column),
                ids,
                required,
                math.nan if record["value"] is None else reading.number(record, "value"),
                math.inf if record["bound"] is None else reading.number(record, "bound"),
                problem,
                stored is not None and stored["objective"] is not None,
                reading.field(record, "options", dict).get("fdr") is None,
                level,
                promise,
                pool_ids,
                str(record.get("condition", RANDOM_SAMPLE)),
                list(map(str, reading.field({"differences": []} | record, "differences", list))),
                record["version"] > 2 and pool is None,
            )
        except (ValueError, KeyError, OverflowError, RecursionError) as error:
            detail = f"it lacks {error}" if isinstance(error, KeyError) else error
            raise InputError(
                f"this is not a run record that can be read: {detail}. "
                "Use the file as divsel wrote it"
            ) from error

    def check(self, picks: Sequence[str]) -> Check:
        """`Selection.check`, for distinct IDs."""
        ids = self.eligible_ids.append(pd.Index(picks)).unique()
        rows = ids.get_indexer(picks)
        faults, value = faults_of_edit(self.problem, self.required_size, rows, ids), math.nan
        if self.problem is not None and self.has_objective and (rows < self.problem.n_rows).all():
            value = self.problem.value(rows)
        at_least = self.promise.at_least(self.pool_ids.get_indexer(picks)) if self.promise else None
        return Check(
            not faults, value, relative_gap(value, self.bound), "; ".join(faults), at_least
        )


def _loaded(record: dict[str, Any], pool: dict[str, Any]) -> tuple[Promise, pd.Index]:
    """The bound is computed afresh from the counts, and never read."""
    n, m = (reading.count(record["input"], name) for name in "nm")
    ids, c = (
        pd.Index(list(map(str, reading.field(pool, "ids", list)))),
        reading.count(pool, "calibration"),
    )
    is_sound = ids.is_unique and c + len(ids) == reading.count(pool, "step")
    reading.require(is_sound and c <= n <= MAX_ROWS and len(ids) <= m <= MAX_ROWS, "pool")
    fdr, confidence = reading.field(record, "options", dict).get("fdr"), pool["confidence"]
    certificate = Certificate(
        n,
        m,
        None if fdr is None else rate(fdr, "its fdr"),
        None if pool["wells"] is None else reading.count(pool, "wells"),
        None if confidence is None else float(rate(confidence, "its confidence")),
    )
    return Promise(certificate, c, np.arange(len(ids))), ids


def _from_the_counts(
    record: dict[str, Any], problem: Problem | None, promise: Promise | None
) -> tuple[int, float | None]:
    """The required size and the level, computed afresh in case the stored ones were edited."""
    step, required = reading.count(record, "step"), reading.count(record, "required_size")
    if problem is None or not step:
        return required, None
    n, m = (reading.count(record["input"], name) for name in "nm")
    included = int(sum(problem.rows.names[owner] == "include" for owner in problem.rows.owner))
    count = step - (problem.n_rows - included)
    reading.require(0 <= count <= n and m >= problem.n_rows, "step")
    if (fdr := record["options"].get("fdr")) is not None:
        certificate = promise.certificate if promise else Certificate(n, m, rate(fdr, "its fdr"))
        return max(required, certificate.required_size(count)), None
    wells = problem.min_size - included
    reading.require(wells > 0, "min_size")
    if record["version"] == 2 and record["level"] is not None:
        # Of a library that was cut, that version stored as m only the part that was examined.
        library = reading.number(record, "level") * wells / Certificate(n, 1).bad_candidates(count)
        m = max(m, round(library)) if library > 2 * FEWEST_EXAMINED else m
    return wells, Certificate(n, m, wells=wells).level(count)
