"""Columns of SMILES become fingerprints or scaffolds, in chunks that workers can share."""

from collections.abc import Callable, Hashable, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial
from itertools import chain
from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse

from divsel.chem import descriptors, identity
from divsel.chem.descriptors import BITS
from divsel.chem.parents import rdkit
from divsel.data.inputs import naming, row_labels
from divsel.support.errors import refuse_rows
from divsel.support.parallel import RDKIT_START_SECONDS, in_workers, progress_bar

CHUNK = 2_000
MOST_UNPARSED, NO_STRUCTURE = 0.05, "SMILES empty or not a structure"
UNPARSED = "a SMILES that does not parse"
PROPERTIES = ("NumHeavyAtoms", "TPSA", "NumAromaticRings", "FractionCSP3", "NumLipinskiHBD")
SLOW_PROPERTIES, SLOW_UP_TO = ("CrippenDescriptors",), 10_000  # logP costs twice all the rest
ATOM_PAIRS_UP_TO = 100_000  # they add half to the time, and double the memory


@dataclass(frozen=True, eq=False)
class Molecules:
    """A column of SMILES, each parsed once. As an array, it is the text."""

    smiles: np.ndarray
    counts: sparse.csr_array  # the parents' Morgan features of radius 2; none for a bad SMILES
    properties: np.ndarray  # such as size and polarity, if a model is to learn from them
    atom_pairs: np.ndarray  # likewise: counts of pairs of atoms, by their types and distance
    skeletons: np.ndarray  # equal for the rows that may be one compound
    name: Hashable | None = None
    scaffolds: np.ndarray | None = None  # if they were asked for; None for a bad SMILES

    ndim = 1

    @classmethod
    def of(
        cls,
        smiles: Iterable[Any],
        name: Hashable | None = None,
        *,
        to_learn: bool = False,
        with_scaffolds: bool = False,
        n_jobs: int | None = None,
        progress: bool | None = None,
    ) -> Molecules:
        """Describe each molecule, keeping none of them in memory."""
        texts = np.fromiter(smiles, dtype=object)
        wanted = (PROPERTIES + SLOW_PROPERTIES * (len(texts) <= SLOW_UP_TO)) * to_learn
        with_pairs = to_learn and len(texts) <= ATOM_PAIRS_UP_TO
        describe = partial(
            descriptors.describe,
            wanted=wanted,
            with_pairs=with_pairs,
            with_scaffolds=with_scaffolds,
        )
        lengths, features, counts, properties, pairs, skeletons, rings = zip(
            *_in_chunks(describe, texts, n_jobs, progress)
        )
        ends = np.cumsum(np.concatenate([[0], *lengths]))
        kind = np.int32 if ends[-1] < 2**31 else np.int64
        entries = np.concatenate(counts), np.concatenate(features, dtype=kind), ends.astype(kind)
        return cls(
            texts,
            sparse.csr_array(entries, shape=(len(texts), BITS)),
            np.vstack(properties),
            np.vstack(pairs),
            np.concatenate(skeletons),
            name,
            _joined(rings) if with_scaffolds else None,
        )

    def __len__(self) -> int:
        return len(self.smiles)

    def __getitem__(self, rows: Any) -> Molecules:
        rings = None if self.scaffolds is None else self.scaffolds[rows]
        by_row = self.smiles, self.counts, self.properties, self.atom_pairs, self.skeletons
        smiles, counts, properties, pairs, skeletons = (each[rows] for each in by_row)
        return Molecules(smiles, counts, properties, pairs, skeletons, self.name, rings)

    @classmethod
    def joined(cls, parts: Sequence[Molecules]) -> Molecules:
        """Several columns as one, with the properties that all of them have."""
        width = min(part.properties.shape[1] for part in parts)
        pairs = min(part.atom_pairs.shape[1] for part in parts)
        return cls(
            np.concatenate([part.smiles for part in parts]),
            sparse.csr_array(sparse.vstack([part.counts for part in parts])),
            np.vstack([part.properties[:, :width] for part in parts]),
            np.vstack([part.atom_pairs[:, :pairs] for part in parts]),
            np.concatenate([part.skeletons for part in parts]),
            parts[0].name,
        )

    def looked_up(self, texts: np.ndarray, with_scaffolds: bool, n_jobs: int | None) -> Molecules:
        """Another column of SMILES, to learn from. Only those that are new are parsed."""
        codes = pd.factorize(np.concatenate([self.smiles, texts]))[0]
        row_of = np.full(len(codes), -1)
        row_of[codes[: len(self)]] = np.arange(len(self))
        rows, known = row_of[codes[len(self) :]], self
        if (is_new := rows < 0).any():
            known = self.joined([self, self.of(texts[is_new], to_learn=True, n_jobs=n_jobs)])
            rows[is_new] = np.arange(len(self), len(known))
        rings = scaffolds_or_none(texts, n_jobs) if with_scaffolds else None
        return replace(known[rows], scaffolds=rings)

    def __array__(self, dtype: Any = None, copy: Any = None) -> np.ndarray:
        return np.array(self.smiles, dtype=dtype, copy=copy)

    @property
    def shape(self) -> tuple[int]:
        """As of a vector."""
        return (len(self),)

    @property
    def parsed(self) -> np.ndarray:
        """Which SMILES are structures."""
        return np.diff(self.counts.indptr) > 0

    def bits(self) -> sparse.csr_array:
        """The fingerprints, a row each, at a byte a bit. Every SMILES must be a structure."""
        refuse_unparsed(~self.parsed, self.name)
        entries = (np.ones(self.counts.nnz, np.uint8), self.counts.indices, self.counts.indptr)
        return sparse.csr_array(entries, shape=self.counts.shape)

    def structures(self, n_jobs: int | None = None, progress: bool | None = None) -> np.ndarray:
        """A number for each row, which is equal just for the rows of one compound."""
        return _compounds(self.smiles, self.skeletons, n_jobs, progress)


def compounds(smiles: np.ndarray, n_jobs: int | None = None) -> np.ndarray:
    """`Molecules.structures`, without the work of describing them."""
    skeletons = np.concatenate(list(_in_chunks(identity.skeletons, smiles, n_jobs, None)))
    return _compounds(smiles, skeletons, n_jobs, None)


def _compounds(
    smiles: np.ndarray, skeletons: np.ndarray, n_jobs: int | None, progress: bool | None
) -> np.ndarray:
    """Only different SMILES of one skeleton need the slow hash. A bad SMILES matches no other."""
    numbers = np.where(skeletons == 0, -1 - np.arange(len(smiles)), pd.factorize(skeletons)[0])
    shared = np.flatnonzero(pd.Index(numbers).duplicated(keep=False))
    spellings = pd.Series(smiles[shared], dtype=object).groupby(numbers[shared])
    in_doubt = shared[spellings.transform("nunique").to_numpy() > 1]
    codes, texts = pd.factorize(smiles[in_doubt])
    found = list(chain.from_iterable(_in_chunks(identity.identities, texts, n_jobs, progress)))
    names = np.array(identity.compound_names(found), dtype=object)
    numbers[in_doubt] = len(smiles) + pd.factorize(names)[0][codes]
    return pd.factorize(numbers)[0]


def refuse_unparsed(wrong: np.ndarray, column: Hashable | None, advice: str = "") -> None:
    """Raise an error about the first SMILES that `wrong` marks, if any."""
    refuse_rows(wrong, UNPARSED, advice or "correct or drop it", column)


def refuse_most_unparsed(wrong: np.ndarray, column: Hashable | None) -> None:
    """A few bad SMILES are usual, and are left out. Many mean the wrong column."""
    if wrong.sum() > MOST_UNPARSED * len(wrong):
        advice = (
            f"over {MOST_UNPARSED:.0%} do not, so check that this is the right column, and that no "
            "name follows the SMILES in it"
        )
        refuse_unparsed(wrong, column, advice)


def _in_chunks[R](
    work: Callable[[list[Any]], R], texts: np.ndarray, n_jobs: int | None, progress: bool | None
) -> Iterator[R]:
    """The work's result for each chunk, in order. No worker is started for a single chunk."""
    chunks = [chunk.tolist() for chunk in np.array_split(texts, 1 + len(texts) // CHUNK)]
    shared = len(chunks) > 1 and n_jobs != 1
    results = in_workers(work, chunks, n_jobs, RDKIT_START_SECONDS) if shared else map(work, chunks)
    bar = progress_bar(progress, "molecules", total=len(texts))
    # Threads share RDKit's log settings, and could each restore another's.
    with rdkit("rdBase").BlockLogs(), bar:
        for result, chunk in zip(results, chunks):
            bar.update(len(chunk))
            yield result


def _joined(parts: Iterable[Iterable[Any]]) -> np.ndarray:
    return np.fromiter(chain.from_iterable(parts), dtype=object)


def scaffolds_or_none(
    smiles: Iterable[Any], n_jobs: int | None = None, progress: bool | None = None
) -> np.ndarray:
    """`scaffolds`, with None for a SMILES that does not parse."""
    texts = np.fromiter(smiles, dtype=object)
    return _joined(_in_chunks(descriptors.scaffolds, texts, n_jobs, progress))


def scaffolds(smiles: Iterable[str]) -> Any:
    """Murcko scaffolds of the parent structures, to use as groups.

    Parameters
    ----------
    smiles : iterable of str

    Returns
    -------
    numpy.ndarray or pandas.Series
        Each scaffold's canonical SMILES, or ``"acyclic"`` for a molecule with no ring. A Series
        keeps its index.

    Examples
    --------
    >>> scaffolds(["Cc1ccccc1", "CCN.Cc1ccc(cc1)S(=O)(=O)O"]).tolist()
    ['c1ccccc1', 'acyclic']
    """
    labels = row_labels(smiles=smiles) if isinstance(smiles, pd.Series) else None
    found = scaffolds_or_none(smiles)
    with naming("smiles", labels):
        refuse_unparsed(pd.isna(found), getattr(smiles, "name", None))
    return found if labels is None else pd.Series(found, labels, name="scaffold")
