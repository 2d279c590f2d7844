"""The library's parsed structures, in a file beside the campaign's that can always be rebuilt."""

import zipfile
from contextlib import suppress
from pathlib import Path

import numpy as np
from scipy import sparse

from divsel import __version__
from divsel.chem.descriptors import BITS
from divsel.chem.parents import rdkit
from divsel.data.molecules import Molecules
from divsel.support.files import replacing


def cache_of(campaign: Path) -> Path:
    """Where it is."""
    return Path(f"{campaign}.cache")


def _key(digest: str) -> str:
    return f"{digest} divsel {__version__} RDKit {rdkit('rdBase').rdkitVersion}"


def save(campaign: Path, digest: str, molecules: Molecules) -> None:
    """If it cannot be written, the next plate only takes longer."""
    counts = molecules.counts
    with suppress(OSError), replacing(cache_of(campaign)) as draft, draft.open("wb") as file:
        np.savez(
            file,
            key=_key(digest),
            counts=counts.data,
            features=counts.indices.astype(np.uint16),
            ends=counts.indptr,
            properties=molecules.properties,
            atom_pairs=molecules.atom_pairs,
            skeletons=molecules.skeletons,
        )


def molecules_of(
    campaign: Path, digest: str, smiles: np.ndarray, name: str, n_jobs: int | None
) -> Molecules:
    """From the cache if that is whole and up to date, and otherwise parsed afresh."""
    faults = OSError, ValueError, KeyError, EOFError, RuntimeError, zipfile.BadZipFile
    with suppress(*faults), cache_of(campaign).open("rb") as file:
        saved = np.load(file, allow_pickle=False)
        if str(saved["key"]) == _key(digest):
            ends = saved["ends"]
            entries = saved["counts"], saved["features"].astype(ends.dtype), ends
            counts = sparse.csr_array(entries, (len(smiles), BITS))
            counts.check_format(full_check=True)
            return Molecules(
                smiles, counts, saved["properties"], saved["atom_pairs"], saved["skeletons"], name
            )
    molecules = Molecules.of(smiles, name, to_learn=True, n_jobs=n_jobs)
    save(campaign, digest, molecules)
    return molecules
