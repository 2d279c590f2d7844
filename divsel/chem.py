"""SMILES become fingerprints or scaffolds, through RDKit."""

from collections.abc import Callable, Hashable, Iterable
from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse

from .errors import optional, refuse_rows
from .inputs import naming, row_labels
from .parallel import progress_bar

BITS = 2048


def _describe(
    smiles: Iterable[Any], column: Hashable | None, of: Callable[[Any], Any]
) -> list[Any]:
    """Apply `of` to each molecule, keeping none of them in memory."""
    chem, texts, found = optional("rdkit.Chem", "rdkit", "chem"), list(smiles), []
    with optional("rdkit.rdBase", "rdkit", "chem").BlockLogs():
        for text in progress_bar(None, "molecules", texts):
            molecule = chem.MolFromSmiles(text.strip()) if isinstance(text, str) else None
            found.append(of(molecule) if molecule and molecule.GetNumAtoms() else None)
    wrong = np.array([item is None for item in found], dtype=bool)
    refuse_rows(wrong, "a SMILES that does not parse", "correct or drop it", column)
    return found


def fingerprints(smiles: Iterable[Any], column: Hashable | None = None) -> sparse.csr_array:
    """Morgan fingerprints of radius 2 and 2,048 bits, a row each."""
    generators = optional("rdkit.Chem.rdFingerprintGenerator", "rdkit", "chem")
    morgan = generators.GetMorganGenerator(radius=2, fpSize=BITS)
    bits = _describe(smiles, column, lambda m: np.array(morgan.GetFingerprint(m).GetOnBits(), "i4"))
    ends = np.cumsum([0, *map(len, bits)], dtype=np.int32)
    indices = np.concatenate([np.empty(0, np.int32), *bits])
    return sparse.csr_array((np.ones(len(indices)), indices, ends), shape=(len(bits), BITS))


def scaffolds(smiles: Iterable[str]) -> Any:
    """Murcko scaffolds, to use as groups.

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
    >>> scaffolds(["Cc1ccccc1", "CCO"]).tolist()
    ['c1ccccc1', 'acyclic']
    """
    murcko = optional("rdkit.Chem.Scaffolds.MurckoScaffold", "rdkit", "chem")
    labels = row_labels(smiles=smiles) if isinstance(smiles, pd.Series) else None
    with naming("smiles", labels):
        found = _describe(
            smiles,
            getattr(smiles, "name", None),
            lambda molecule: murcko.MurckoScaffoldSmiles(mol=molecule) or "acyclic",
        )
    array = np.array(found, dtype=object)
    return array if labels is None else pd.Series(array, labels, name="scaffold")
