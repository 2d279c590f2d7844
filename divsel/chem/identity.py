"""Whether two parents are one compound. Tautomers are, and stereoisomers are not.

RDKit's registration hash decides that. It costs five times the parsing, so a cheap key, the
skeleton, first tells most molecules apart.
"""

from collections import defaultdict
from collections.abc import Sequence
from contextlib import suppress
from typing import Any, NamedTuple

import numpy as np

from divsel.chem.parents import parent, rdkit

SKELETON_RADIUS = 5


class Skeletons:
    """Collects molecules, and gives each a key that no shift of a hydrogen or a bond changes.

    The key reads the elements, which atoms are bonded, and the number of atoms with hydrogens.
    """

    def __init__(self) -> None:
        self._adjacency = rdkit("Chem").GetAdjacencyMatrix
        self._element = rdkit("Chem").Atom.GetAtomicNum
        self._elements: list[int] = []
        self._bonded = [np.empty(0, np.int64)]  # places in each molecule's matrix of atom pairs
        self._sizes: list[tuple[int, int]] = []

    def add(self, molecule: Any) -> None:
        """Take one more molecule. None has the key 0."""
        if molecule is None:
            self._sizes.append((0, 0))
            self._bonded.append(self._bonded[0])
            return
        count = molecule.GetNumAtoms()
        self._elements += map(self._element, map(molecule.GetAtomWithIdx, range(count)))
        self._bonded.append(self._adjacency(molecule).ravel().nonzero()[0])
        self._sizes.append((count, molecule.GetNumAtoms(-1, False)))

    def keys(self) -> np.ndarray:
        """Each atom takes in its neighbours' labels, a few times. A key is the labels' sum."""
        sizes, with_hydrogens = np.array(self._sizes, np.int64).reshape(-1, 2).T
        owner = np.repeat(np.arange(len(sizes)), [len(places) for places in self._bonded[1:]])
        first_atom = (np.cumsum(sizes) - sizes)[owner]
        atom, neighbour = first_atom + np.divmod(np.concatenate(self._bonded), sizes[owner])
        labels = _scrambled(np.array(self._elements, np.uint64))
        for _ in range(SKELETON_RADIUS):
            mixed = _scrambled(labels)
            np.add.at(mixed, atom, labels[neighbour])
            labels = _scrambled(mixed)
        keys = with_hydrogens.astype(np.uint64)
        np.add.at(keys, np.repeat(np.arange(len(sizes)), sizes), labels)
        return keys


def _scrambled(labels: np.ndarray) -> np.ndarray:
    product = (labels + np.uint64(1)) * np.uint64(0x9E3779B97F4A7C15)
    return product ^ (product >> np.uint64(29))


def skeletons(texts: Sequence[Any]) -> np.ndarray:
    """The key of each SMILES' parent, and 0 for one that does not parse."""
    found = Skeletons()
    with rdkit("rdBase").BlockLogs():
        for text in texts:
            found.add(parent(text))
    return found.keys()


class Identity(NamedTuple):
    """Three layers of a parent's registration hash, and its R, S, E and Z labels."""

    tautomer: str
    exact: str
    without_stereo: str
    labels: str


def identities(texts: Sequence[str]) -> list[Identity]:
    """Every text must be a structure."""
    chem, registration = rdkit("Chem"), rdkit("Chem.RegistrationHash")
    layer, found = registration.HashLayer, []
    with rdkit("rdBase").BlockLogs():
        for molecule in map(chem.RWMol, map(parent, texts)):
            # A centre is absolute whether or not a group says so, but the hash would differ.
            molecule.SetStereoGroups(mixed_stereo_groups(molecule))
            layers = registration.GetMolLayers(molecule, enable_tautomer_hash_v2=True)
            tautomer = registration.GetMolHash(
                layers, registration.HashScheme.TAUTOMER_INSENSITIVE_LAYERS
            )
            exact = layers[layer.CANONICAL_SMILES] + layers[layer.SGROUP_DATA]
            flat = layers[layer.NO_STEREO_SMILES]
            found.append(Identity(tautomer, exact, flat, _stereo_labels(molecule)))
    return found


def _stereo_labels(molecule: Any) -> str:
    """Those of a racemate are left out, since either enantiomer may stand for it."""
    if mixed_stereo_groups(molecule):
        return ""
    parts = [*molecule.GetAtoms(), *molecule.GetBonds()]
    with suppress(RuntimeError):  # a cage can take too many steps to rank
        rdkit("Chem.rdCIPLabeler").AssignCIPLabels(molecule, maxRecursiveIterations=100_000)
    return "".join(sorted(each.GetProp("_CIPCode") for each in parts if each.HasProp("_CIPCode")))


def compound_names(found: Sequence[Identity]) -> list[str]:
    """A name for each, which is equal just for those that are one compound.

    The tautomer hash forgets stereo that a tautomer could lose, as in an oxime or beside a ketone.
    Where it joins two stereoisomers, its rows go by their exact structures instead.
    """
    forms: dict[tuple[str, object], set[str]] = defaultdict(set)
    for each in found:
        forms[each.tautomer, each.without_stereo].add(each.exact)
        forms[each.tautomer, len(each.labels)].add(each.labels)
    in_doubt = {tautomer for (tautomer, _), exact in forms.items() if len(exact) > 1}
    return [each.exact if each.tautomer in in_doubt else each.tautomer for each in found]


def mixed_stereo_groups(molecule: Any) -> list[Any]:
    """The groups that mark a racemate, or one enantiomer that is not known."""
    absolute = rdkit("Chem").StereoGroupType.STEREO_ABSOLUTE
    return [group for group in molecule.GetStereoGroups() if group.GetGroupType() != absolute]
