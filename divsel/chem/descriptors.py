"""What divsel reads of each parent: its fingerprints, bulk properties, skeleton and scaffold."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from divsel.chem.identity import Skeletons
from divsel.chem.parents import parent, rdkit

BITS, ATOM_PAIRS = 2048, 256
NO_RING = "acyclic"


class Described(NamedTuple):
    """Some molecules' Morgan features of radius 2, one molecule after another, and more."""

    lengths: np.ndarray  # how many features each has; none for a bad SMILES
    features: np.ndarray
    counts: np.ndarray
    properties: np.ndarray
    atom_pairs: np.ndarray
    skeletons: np.ndarray
    scaffolds: list[str | None]  # empty, unless they were asked for


def describe(
    texts: Sequence[Any], wanted: Sequence[str], with_pairs: bool, with_scaffolds: bool
) -> Described:
    """Parse each SMILES once. `wanted` names RDKit's descriptors."""
    morgan = rdkit("Chem.rdFingerprintGenerator").GetMorganGenerator(radius=2, fpSize=BITS)
    counts, scaffolds, skeletons = np.zeros((len(texts), BITS), np.uint8), [], Skeletons()
    measures = [getattr(rdkit("Chem.rdMolDescriptors"), f"Calc{name}") for name in wanted]
    properties = np.zeros((len(texts), len(wanted)), np.float32)
    pairing = rdkit("Chem.rdFingerprintGenerator").GetAtomPairGenerator(fpSize=ATOM_PAIRS)
    pairs = np.zeros((len(texts), ATOM_PAIRS * with_pairs), np.uint8)
    with rdkit("rdBase").BlockLogs():
        for row, molecule in enumerate(map(parent, texts)):
            if molecule is not None:
                counts[row] = np.minimum(morgan.GetCountFingerprintAsNumPy(molecule), 255)
                properties[row] = [_first(measure(molecule)) for measure in measures]
                if with_pairs:
                    pairs[row] = np.minimum(pairing.GetCountFingerprintAsNumPy(molecule), 255)
            skeletons.add(molecule)
            if with_scaffolds:
                scaffolds.append(_scaffold(molecule))
    places = np.flatnonzero(counts.ravel() != 0)
    lengths = np.bincount(places // BITS, minlength=len(texts))
    features, present = (places % BITS).astype(np.uint16), counts.ravel()[places]
    return Described(lengths, features, present, properties, pairs, skeletons.keys(), scaffolds)


def scaffolds(texts: Sequence[Any]) -> list[str | None]:
    """The parents' Murcko scaffolds, with None for a SMILES that does not parse."""
    with rdkit("rdBase").BlockLogs():
        return [_scaffold(parent(text)) for text in texts]


def _scaffold(molecule: Any) -> str | None:
    if molecule is None:
        return None
    return rdkit("Chem.Scaffolds.MurckoScaffold").MurckoScaffoldSmiles(mol=molecule) or NO_RING


def _first(found: Any) -> float:
    return round(found[0] if isinstance(found, tuple) else found, 3)  # the atoms' order adds noise
