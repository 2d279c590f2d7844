"""`pick`: from two tables to the shortlist. The command `divsel select` is one call of it."""

import io
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from divsel.api.selecting import run
from divsel.data.options import Options, takes_options
from divsel.data.rows import Role
from divsel.files.table import Table
from divsel.files.writing import check_outputs, deliver, rows_bytes, table_bytes
from divsel.learn.model_learner import ModelLearner
from divsel.results import evidence
from divsel.results.selection import Selection, Source
from divsel.support.errors import InputError
from divsel.support.notes import Kind, Note
from divsel.tables.loading import load, tracing
from divsel.tables.request import Request
from divsel.tables.sources import paths_among

OUTPUTS = ("out", "record", "plot", "report", "left_out", "scores")


@takes_options(Request, Options)
def pick(measured: Any, candidates: Any, *, estimator: Any = None, **keywords: Any) -> Selection:
    """Pick diverse candidates: a plate of `size`, or a set within the error rate `fdr`.

    The keywords are the flags of ``divsel select``, and give the same result. A flag that repeats
    takes a list. If the measured rows are a random sample of the same pool as the candidates, and
    the options were fixed before any result was seen, then `fdr` or a plate's `at_least` holds.

    Parameters
    ----------
    measured, candidates : pandas or Polars data frames, or paths
        The rows with known outcomes, and those to pick from.
    estimator : scikit-learn model, optional
        It learns in place of divsel's own model, from the features or from Morgan counts.
    **options

    Returns
    -------
    Selection
        Its `picks` is the table that the command writes.

    Examples
    --------
    >>> measured = pd.DataFrame({"score": range(20), "hired": [0] * 10 + [1] * 10})
    >>> applicants = pd.DataFrame({"name": ["Ada", "Bo", "Cy"], "score": [15, 3, 18]})
    >>> pick(measured, applicants, prediction="score", outcome="hired", fdr=0.2).picks.name.tolist()
    ['Cy', 'Ada']
    """
    request = Request.of(**keywords)
    inputs = paths_among(
        measured, candidates, request.include, request.exclude, request.owned, request.history
    )
    check_outputs(inputs, **{name: getattr(request, name) for name in OUTPUTS})
    if candidates is None:
        raise InputError("candidates must be a data frame or a path, and is None")
    if estimator is not None and request.prediction is not None:
        raise InputError("give an estimator to train, or a column of predictions, but not both")

    loaded = load(request, measured, candidates)
    options, table = Options.of(**loaded.options), loaded.tables[1]
    learner = None
    if estimator is not None:
        learner = ModelLearner(estimator, options.seed, -1 if options.best == "low" else 1)
    with tracing(loaded.tables):
        selection = run(loaded.data, options, learner)
    data = selection.data
    labels = (
        _own_ids(data.labels[0], loaded.tables[0], measured),
        _own_ids(data.labels[1], table, candidates),
    )
    history = [p if p.role is Role.HISTORY else replace(p, labels=labels) for p in data.history]
    data = replace(data, labels=labels, history=tuple(history))
    selection = replace(
        selection,
        candidates=replace(selection.candidates, data=data),
        source=Source(table, loaded.left_out, loaded.names),
        remarks=tuple(Note(Kind.READING, text) for text in loaded.notes),
    )
    deliver(output_files(selection, table, request))
    return selection


def _own_ids(ids: pd.Index, table: Table, source: Any) -> pd.Index:
    """A frame's rows are read by position, and its IDs as text. Both go back as they came."""
    if not isinstance(table.original, pd.DataFrame):
        return ids
    if table.id_column is None:
        return source.index[ids] if isinstance(source, pd.DataFrame) else ids
    given = table.original.iloc[table.cells.index, table.place(table.id_column)]
    return pd.Index(given, name=ids.name) if given.dtype.kind in "iu" else ids


def output_files(selection: Selection, table: Table, request: Request) -> dict[str | None, bytes]:
    """The content of each file that was asked for. `table` holds the candidates."""
    files: dict[str | None, bytes] = {}
    if path := request.out:
        files[path] = rows_bytes(table, selection.indices, selection.added_columns, path)
    if path := request.record:
        files[path] = selection.to_json().encode()
    if path := request.left_out:
        files[path] = table_bytes(selection.left_out, path)
    if path := request.scores:
        everyone, frame = np.arange(len(table)), selection.to_frame()
        added = {"prediction": frame.pop("prediction").to_numpy()}
        added |= evidence.predicted_outcomes(selection.candidates, everyone)
        added |= {name: column.to_numpy() for name, column in frame.items()}
        files[path] = rows_bytes(table, everyone, added, path)
    if path := request.plot:
        files[path] = picture(selection, path)
    if path := request.report:
        files[path] = selection.to_html().encode()
    return files


def picture(result: Any, path: str) -> bytes:
    """The overview of a selection or a study, in the format that the path's ending names."""
    from divsel.plots import overview

    overview(result).savefig(content := io.BytesIO(), format=Path(path).suffix[1:].lower())
    return content.getvalue()
