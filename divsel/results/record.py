"""The run record: versioned JSON that says what was run, and holds what `divsel check` needs."""

import hashlib
import json
import math
import platform
from collections.abc import Sequence
from dataclasses import dataclass, fields, is_dataclass
from importlib.metadata import distributions
from types import NoneType
from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse

from divsel import __version__
from divsel.data.grouping import Grouping
from divsel.data.tables import Data
from divsel.model.constraints import Rows
from divsel.model.objectives.counts import GroupCounts, GroupsCovered, Size, SmallestShare
from divsel.model.objectives.maxmin import SmallestDistance
from divsel.model.objectives.measure import Measure, Score
from divsel.model.objectives.pairs import MeanVariance, PairMeasure, SharpeRatio
from divsel.model.problem import Check, Problem, relative_gap
from divsel.results.audit import faults_of_edit
from divsel.results.result import Result
from divsel.similarity import similarity_of
from divsel.support.errors import InputError

FORMAT, VERSION = "divsel run record", 1
MAX_STORED_SIMILAR_ROWS = 1_000
LIBRARIES = ("numpy", "scipy", "numba", "pandas", "pyomo", "highspy", "rdkit", "scikit-learn")
# These keys are part of the format.
MEASURES: dict[str, Any] = {
    "size": Size,
    "underrepresentation": SmallestShare,
    "coverage": GroupsCovered,
    "sharpe": SharpeRatio,
    "markowitz": MeanVariance,
    "maxmin": SmallestDistance,
}


def dumps(selection: Result) -> str:
    """A selection's record."""
    screened, problem = selection.screened, selection.problem
    options = {f.name: getattr(screened.options, f.name) for f in fields(screened.options)}
    versions = {name: d.version for name in LIBRARIES for d in distributions(name=name)}
    record = {
        "format": FORMAT,
        "version": VERSION,
        "libraries": {"divsel": __version__, "python": platform.python_version(), **versions},
        "input": {"n": screened.data.n, "m": screened.data.m, "sha256": _digest(screened.data)},
        "options": {k: v for k, v in options.items() if k not in ("n_jobs", "progress")},
        "id_column": screened.data.labels[1].name,
        **{
            name: getattr(selection, name)
            for name in ("status", "reason", "value", "bound", "gap", "step", "required_size")
        },
        "indices": selection.indices,
        "ids": selection.ids,
        "eligible_ids": []
        if problem is None
        else screened.data.labels[1][problem.positions].tolist(),
        "problem": None if problem is None else _dump_problem(problem),
    }
    lines = (f"  {json.dumps(key)}: {json.dumps(_plain(value))}" for key, value in record.items())
    return "{\n" + ",\n".join(lines) + "\n}\n"


def _plain(value: Any) -> Any:
    """Strict JSON, which has no NaN or infinity; what it cannot hold is described."""
    if isinstance(value, np.ndarray) and value.dtype.kind in "biuf":
        return value.tolist()
    if isinstance(value, np.generic) and value.dtype.kind in "biuf":
        value = value.item()
    if isinstance(value, dict):
        return {str(key): _plain(item) for key, item in value.items()}
    if isinstance(value, list | tuple | np.ndarray):
        return [_plain(item) for item in value]
    if is_dataclass(value) and type(value).__module__.startswith("divsel"):
        settings = {f.name: getattr(value, f.name) for f in fields(value) if f.name[0] != "_"}
        return _plain({"type": type(value).__name__, **settings})
    if isinstance(value, float):
        return value if math.isfinite(value) else None
    if value is None or isinstance(value, int | str):
        return value
    return getattr(value, "__qualname__", None) or str(value)


def _digest(data: Data) -> str:
    digest = hashlib.sha256(np.asarray(data.predictions, float).tobytes() + data.good.tobytes())
    blocks: list[Any] = [data.labels[1], *(z for _, z in data.terms + data.final_terms)]
    for block in blocks:
        parts = (block.indptr, block.indices, block.data) if sparse.issparse(block) else [block]
        for values in (np.asarray(part).ravel() for part in parts):
            if values.dtype.kind in "biuf":
                digest.update(values.astype(float, copy=False).data)
            else:
                digest.update(repr(values.tolist()).encode())
    return digest.hexdigest()


def _dump_problem(problem: Problem) -> dict[str, Any]:
    rows, measure = problem.rows, problem.measure
    stored: dict[str, Any] | None = None
    name = next((key for key, kind in MEASURES.items() if type(measure) is kind), None)
    if isinstance(measure, GroupCounts):
        stored = {"name": name, "groups": measure.grouping.codes, "counted": measure.counted}
    elif isinstance(measure, PairMeasure) and problem.n_rows <= MAX_STORED_SIMILAR_ROWS:
        pairs = measure.similarity.matrix[np.triu_indices(problem.n_rows, 1)].round(12)
        stored = {"name": name, "score": measure.score._asdict(), "pairs": pairs}
    return {
        "min_size": problem.min_size,
        "max_size": problem.max_size,
        "constraints": {
            **{"names": rows.names, "owner": rows.owner, "limits": rows.limits},
            **{"starts": rows.matrix.indptr, "columns": rows.matrix.indices},
            "weights": rows.matrix.data,
        },
        "objective": stored,
    }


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

    @classmethod
    def loads(cls, text: str | bytes) -> "Record":
        """Read a record of this or any earlier version."""
        try:
            record = json.loads(text)
            if _field(record, "format", str) != FORMAT:
                raise ValueError(f"its format is {record['format']!r}")
            if _count(record, "version") > VERSION:
                raise ValueError(f"it is of version {record['version']}, so upgrade divsel")
            ids = pd.Index(list(map(str, _field(record, "eligible_ids", list))))
            _require(ids.is_unique, "eligible_ids")
            stored, column = _field(record, "problem", dict, NoneType), record["id_column"]
            _require(stored is not None or ids.empty, "problem")
            return cls(
                None if column is None else str(column),
                ids,
                _count(record, "required_size"),
                _number(record, "value"),
                math.inf if record["bound"] is None else _number(record, "bound"),
                None if stored is None else _load_problem(stored, len(ids)),
                stored is not None and stored["objective"] is not None,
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
        return Check(not faults, value, relative_gap(value, self.bound), "; ".join(faults))


def _load_problem(stored: dict[str, Any], n_rows: int) -> Problem:
    rows = _load_rows(_field(stored, "constraints", dict), n_rows)
    objective = _field(stored, "objective", dict, NoneType)
    measure = Size.of(n_rows) if objective is None else _load_measure(objective, n_rows)
    return Problem.of(measure, rows, _count(stored, "min_size"), _count(stored, "max_size"))


def _load_rows(stored: dict[str, Any], n_rows: int) -> Rows:
    names, limits = _field(stored, "names", list), _array(stored, "limits", float)
    _require(all(isinstance(name, str) for name in names), "names")
    owner = _array(stored, "owner", int, len(limits), below=len(names))
    weights = _array(stored, "weights", float)
    _require(np.isfinite(weights).all(), "weights")
    columns = _array(stored, "columns", int, len(weights), below=n_rows)
    starts = _array(stored, "starts", int, len(limits) + 1)
    _require(starts[0] == 0 and starts[-1] == len(weights) and all(np.diff(starts) >= 0), "starts")
    matrix = sparse.csr_array((weights, columns, starts), shape=(len(limits), n_rows))
    return Rows(matrix, limits, owner, tuple(names))


def _load_measure(stored: dict[str, Any], n_rows: int) -> Measure:
    _require(_field(stored, "name", str) in MEASURES, "name")
    kind = MEASURES[stored["name"]]
    if issubclass(kind, GroupCounts):
        counted = _array(stored, "counted", bool)
        _require(counted.any() or kind is not SmallestShare, "counted")
        codes = _array(stored, "groups", int, n_rows, below=len(counted))
        return kind(Grouping(codes, tuple(range(len(counted)))), counted)
    pairs = _array(stored, "pairs", float, n_rows * (n_rows - 1) // 2)
    square = np.eye(n_rows) / 2
    square[np.triu_indices(n_rows, 1)] = pairs
    score = Score(*(_number(_field(stored, "score", dict), name) for name in Score._fields))
    powers = (-0.5, -1.0) if kind is SharpeRatio else (1.0, 0.0)
    _require((score.power, score.size_power) == powers, "score")
    return kind(similarity_of("precomputed", square + square.T), score)


def _require(is_sound: Any, key: str) -> None:
    if not is_sound:
        raise ValueError(f"its {key!r} is damaged")


def _field(stored: Any, key: str, *kinds: type) -> Any:
    if not isinstance(stored, dict):
        raise KeyError(key)
    _require(type(stored[key]) in kinds, key)
    return stored[key]


def _number(stored: Any, key: str) -> float:
    _require(math.isfinite(_field(stored, key, int, float)), key)
    return float(stored[key])


def _count(stored: Any, key: str) -> int:
    _require(_number(stored, key) >= 0 and stored[key] % 1 == 0, key)
    return int(stored[key])


def _array(
    stored: Any, key: str, kind: type, length: int | None = None, below: int | None = None
) -> np.ndarray:
    """A flat list of one kind. With `below`, they are positions in something of that length."""
    items = _field(stored, key, list)
    _require(set(map(type, items)) <= ({int, float} if kind is float else {kind}), key)
    values: np.ndarray = np.array(items, kind)
    _require(length in (None, len(values)) and not np.isnan(values).any(), key)
    _require(below is None or ((values >= 0) & (values < below)).all(), key)
    return values
