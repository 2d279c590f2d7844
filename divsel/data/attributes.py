"""Finding the columns of `z` that an objective or a constraint reads.

A *block* is those columns: a data frame with a plain index, an array, or a CSR matrix.
"""

from collections.abc import Hashable, Iterator, Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse

from divsel.data.inputs import numbers, refuse_masked
from divsel.data.smiles import ScaffoldOf, Smiles
from divsel.support.errors import InputError, refuse_rows
from divsel.support.wording import first_few

Block = Any
On = Hashable | Sequence[Hashable]

MAX_SIMILAR_ROWS = 20_000


def as_table(z: Any, name: str) -> Block:
    """Any supported form of `z`, as a block."""
    if sparse.issparse(z):
        return sparse.csr_array(z)
    refuse_masked(z, name)
    if isinstance(z, pd.Series):
        z = _plain_column(z)
    if isinstance(z, pd.Series) and z.dtype == object and len(z) and np.ndim(z.iloc[0]) == 1:
        z = list(z)  # a column of fingerprints
    if isinstance(z, Mapping):
        z = pd.DataFrame({key: _plain_column(column) for key, column in z.items()})
    elif hasattr(z, "column_names") and hasattr(z, "to_pandas"):  # an Arrow table
        z = z.to_pandas()
    elif hasattr(z, "get_columns"):  # Polars, read without pyarrow
        z = pd.DataFrame({column.name: _plain_column(column) for column in z.get_columns()})
    if isinstance(z, pd.DataFrame):
        if z.columns.has_duplicates:
            repeated = z.columns[z.columns.duplicated()][0]
            raise InputError(f"{name} has two columns called {repeated!r}: rename one")
        z = z.reset_index(drop=True)
        for place, kind in enumerate(z.dtypes):
            if isinstance(kind, pd.ArrowDtype):
                z.isetitem(place, _plain_column(z.iloc[:, place]))
        return z
    try:
        array = np.asarray(z)
    except ValueError as error:
        raise InputError(f"the rows of {name} differ in length") from error
    if array.dtype.kind in "US":  # from the original, where NaN and numbers are not yet text
        array = np.asarray(z, dtype=object)
    if array.ndim not in (1, 2):
        raise InputError(f"{name} must be a vector, a matrix or a data frame")
    return array


def _plain_column(column: Any) -> Any:
    """A column of Arrow's or Polars' types, with the type that pandas would give it by default."""
    if isinstance(column, pd.Series) and isinstance(column.dtype, pd.ArrowDtype):
        return column.array.__arrow_array__().to_pandas().set_axis(column.index)
    if type(column).__module__.startswith("polars"):
        if column.dtype.is_nested():
            return pd.Series(column.to_list(), dtype=object)
        if column.dtype.is_integer() and column.has_nulls():  # floats would lose an ID's digits
            return pd.array(column.to_list(), "Int64")
        is_categorical = type(column.dtype).__name__ in ("Categorical", "Enum")
        return pd.Categorical(column.to_numpy()) if is_categorical else column.to_numpy()
    return column


def is_precomputed(term: Any) -> bool:
    """Whether the term reads rows of a square matrix, whose columns stand for rows too."""
    option = getattr(term, "compared_by", None) or getattr(term, "similarity", None)
    return isinstance(option, str) and option == "precomputed"


def refuse_distances_as_features(term: Any, block: Block) -> None:
    """Such a matrix would be solved as another problem, and nothing would show it."""
    option = getattr(term, "compared_by", None)
    is_square = block.ndim == 2 and block.shape[0] == block.shape[1] > 2
    if not is_square or not isinstance(option, str) or option in ("precomputed", "group"):
        return
    matrix = dense(block)
    if matrix.dtype.kind not in "iuf" or not matrix.any() or (matrix < 0).any():
        return
    if (matrix.diagonal() <= 1e-6 * matrix.max()).all() and np.allclose(matrix, matrix.T, atol=0):
        raise InputError(
            f"{type(term).__name__} was given features that are a matrix of distances: square, "
            "symmetric, and 0 on the diagonal. Use MaxSum, MaxMin or Representative with "
            'metric="precomputed" or, in the command, divsel solve --distances FILE'
        )


def read(term: Any, tables: Mapping[str, Block]) -> Block:
    """The block that `term` reads, with the tables stacked in their order."""
    block = read_unparsed(term, tables)
    return block.scaffolds() if isinstance(block, Smiles) else block


def read_unparsed(term: Any, tables: Mapping[str, Block]) -> Block:
    """As `read`, but scaffolds are left as the `Smiles` that they are to come from."""
    if isinstance(on := getattr(term, "on", None), ScaffoldOf):
        column = read(replace(term, on=on.column), tables)
        return Smiles(np.asarray(column, dtype=object).ravel(), on.column, as_scaffolds=True)
    reader = type(term).__name__
    if any(table is None for table in tables.values()):
        raise InputError(f"{reader} reads the rows' attributes: pass {' and '.join(tables)}")
    if all(isinstance(table, pd.DataFrame) for table in tables.values()):
        names = _column_names(term, tables)
        parts = [table[names] for table in tables.values()]
        _refuse_mixed_types(parts)
        block = pd.concat([part for part in parts if len(part)] or parts, ignore_index=True)
        # pandas forgets that a column holds categories unless each table has just the same ones.
        kinds = (pair for part in parts for pair in part.dtypes.items())
        marked = {name: "category" for name, kind in kinds if isinstance(kind, pd.CategoricalDtype)}
        return block.astype(marked) if marked else block
    parts = [_array_columns(table, name, term) for name, table in tables.items()]
    parts = [part for part in parts if part.shape[0]] or parts[:1]
    if len({part.shape[1:] or (1,) for part in parts}) > 1:
        shapes = " and ".join(str(part.shape) for part in parts)
        raise InputError(f"{' and '.join(tables)} must have the same columns; shapes are {shapes}")
    if any(map(sparse.issparse, parts)):
        return sparse.csr_array(sparse.vstack([sparse.csr_array(part) for part in parts]))
    if len({part.ndim for part in parts}) > 1:
        parts = [part.ravel() for part in parts]
    return np.concatenate(parts)


def listed(on: On) -> list[Any]:
    """One column or several, as a list."""
    many = isinstance(on, list | tuple | range | np.ndarray | pd.Index)
    return list(on) if many else [on]  # type: ignore[arg-type]


def _column_names(term: Any, tables: Mapping[str, pd.DataFrame]) -> list[Hashable]:
    reader, frames = type(term).__name__, list(tables.values())
    if not hasattr(term, "on"):  # a user's class that finds its own columns
        return [name for name in frames[0] if name in frames[-1]]
    if term.on is None:
        names = list(frames[0])
        if different := set(names) ^ set(frames[-1]):
            raise InputError(
                f"the tables' columns differ ({first_few(sorted(map(repr, different)))}): "
                f"name those that {reader} should read with on="
            )
        if len(names) != 1 and not all(map(pd.api.types.is_numeric_dtype, frames[0].dtypes)):
            raise InputError(f"name the columns that {reader} should read with on=, from {names}")
        return names
    names = listed(term.on)
    for table, frame in reversed(list(tables.items())):
        for name in names:
            if name in frame:
                continue
            if name in frames[-1] and hasattr(term, "final_only"):
                raise InputError(
                    f"only the candidates have the column {name!r}, so the stopping rule cannot "
                    f"plan for this {reader}: pass final_only=True, and add a max_size that "
                    "the constraint can afford"
                )
            raise InputError(
                f"{table} has no column {name!r}, which {reader} reads; "
                f"it has {first_few(map(repr, frame), most=20)}"
            )
    return list(dict.fromkeys(names))


def _refuse_mixed_types(parts: list[pd.DataFrame]) -> None:
    """1 in one table and "1" in the other would be two groups, which tell the tables apart."""
    if len(parts[0]) and len(parts[-1]) and not parts[0].dtypes.equals(parts[-1].dtypes):
        for name in parts[0]:
            first, last = (pd.api.types.infer_dtype(np.asarray(parts[i][name])) for i in (0, -1))
            if "string" in (first, last) and {first, last} & {"integer", "floating", "boolean"}:
                raise InputError(
                    f"the column {name!r} is text in one table and not in the other: "
                    "give it one type"
                )


def _array_columns(table: Block, name: str, term: Any) -> Block:
    if isinstance(table, pd.DataFrame):
        table = table.to_numpy()
    on = getattr(term, "on", None)
    if on is None:
        return table
    wanted, width = listed(on), table.shape[1] if table.ndim == 2 else 1
    if table.ndim == 1 and len(wanted) == 1 and isinstance(wanted[0], str):
        return table  # the one column there is, under its name
    if not all(isinstance(i, int | np.integer) and 0 <= i < width for i in wanted):
        raise InputError(
            f"{name} has no column {on!r}: it is an array with {width} columns, so give "
            "positions in on=, or pass data frames"
        )
    return table if table.ndim == 1 else table[:, wanted]


def take_for(term: Any, block: Block, rows: np.ndarray) -> Block:
    """Those rows of the term's block, with a fresh index; of a square matrix, those columns too."""
    if is_precomputed(term):
        return dense(block)[np.ix_(rows, rows)]
    return take(block, rows)


def take(block: Block, rows: np.ndarray) -> Block:
    """Those rows of a block, with a fresh index."""
    if isinstance(block, pd.DataFrame):
        return block.iloc[rows].reset_index(drop=True)
    return block[rows]


def without(block: Block, column: Hashable) -> Block:
    """A block less one column, which is a position unless the block is a data frame."""
    is_frame = isinstance(block, pd.DataFrame)
    if block.ndim == 1 or block.shape[1] == 1:
        raise InputError(f"z has only the column {column!r}: add columns to compare the rows by")
    return (
        block.drop(columns=[column]) if is_frame else block[:, np.arange(block.shape[1]) != column]
    )


def dense(block: Block) -> np.ndarray:
    """The block as an array."""
    return block.toarray() if sparse.issparse(block) else np.asarray(block)


def columns(block: Block) -> Iterator[tuple[Hashable | None, Any]]:
    """Each column's name, if it has one, and values."""
    if isinstance(block, pd.DataFrame):
        yield from block.items()
    elif block.ndim == 1:
        yield getattr(block, "name", None), block
    else:
        yield from enumerate(dense(block).T)


def only_column(block: Block, reader: str) -> tuple[Hashable | None, Any]:
    """The name and values of a block that must be one column."""
    if block.ndim == 2 and block.shape[1] != 1:
        raise InputError(f"{reader} reads one column, and got {block.shape[1]}: name it with on=")
    return next(columns(block))


def numeric_matrix(block: Block) -> Any:
    """The block as finite floats. A sparse block stays sparse."""
    if sparse.issparse(block):
        matrix = block.astype(float)
        wrong = ~np.isfinite(abs(matrix).sum(axis=1))
        refuse_rows(wrong, "a missing or infinite value", "drop or fill it")
        return matrix
    array = np.asarray(block)
    if array.dtype.kind in "biuf" and np.isfinite(array).all():
        return (array if array.ndim == 2 else array[:, None]).astype(float, copy=False)
    return np.column_stack([numbers(values, name) for name, values in columns(block)])


def smiles_of(option: Any, block: Block) -> tuple[Hashable | None, np.ndarray] | None:
    """The name and text of the column, if this similarity reads the block as SMILES."""
    is_column = not sparse.issparse(block) and (block.ndim == 1 or block.shape[1] == 1)
    if not (isinstance(option, str) and option == "tanimoto" and is_column):
        return None
    name, values = only_column(block, "Tanimoto")
    values = np.asarray(values)
    return (name, values) if any(isinstance(value, str) for value in values) else None


def refuse_too_many_similar(count: int) -> None:
    """Refuse before the matrix is allocated."""
    if count > MAX_SIMILAR_ROWS:
        raise InputError(
            f"this needs the similarities among {count:,} rows, and the limit is "
            f"{MAX_SIMILAR_ROWS:,}: cluster the rows and use a group objective, lower fdr, "
            "or use fewer rows"
        )


def refuse_unless_square(block: Block) -> None:
    """A precomputed matrix has a column for each row."""
    if block.shape != (block.shape[0],) * 2:
        raise InputError(
            f"a precomputed matrix needs a column for each of the {block.shape[0]} rows, and "
            f"has shape {block.shape}. In select, pass z_cal=S[:n] and z_new=S[n:]"
        )
    refuse_too_many_similar(block.shape[0])
