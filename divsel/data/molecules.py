"""SMILES become parent structures, fingerprints or scaffolds, through RDKit."""

import re
from collections.abc import Hashable, Iterable
from dataclasses import dataclass
from functools import cache
from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse

from divsel.data.inputs import naming, row_labels
from divsel.support.errors import optional, refuse_rows
from divsel.support.parallel import progress_bar

BITS = 2048
CHUNK = 2_000
NO_RING = "acyclic"
PROPERTIES = ("NumHeavyAtoms", "TPSA", "NumAromaticRings", "FractionCSP3", "NumLipinskiHBD")
SLOW_PROPERTIES, SLOW_UP_TO = ("CrippenDescriptors",), 10_000  # logP costs twice all the rest

# RDKit's own list lacks these, and each can be larger than the compound that it is sold with.
COUNTER_IONS = {
    "tosylate": "Cc1ccc(S(=O)(=O)O)cc1",
    "besylate": "O=S(=O)(O)c1ccccc1",
    "napsylate": "O=S(=O)(O)c1ccc2ccccc2c1",
    "camsylate": "CC1(C)C2CCC1(CS(=O)(=O)O)C(=O)C2",
    "benzoate": "O=C(O)c1ccccc1",
    "xinafoate": "O=C(O)c1ccc2ccccc2c1O",
    "mandelate": "O=C(O)C(O)c1ccccc1",
    "adipate": "O=C(O)CCCCC(=O)O",
    "citrate": "O=C(O)CC(O)(CC(=O)O)C(=O)O",
    "fumarate or maleate": "O=C(O)C=CC(=O)O",
    "succinate": "O=C(O)CCC(=O)O",
    "malate": "O=C(O)CC(O)C(=O)O",
    "tartrate": "O=C(O)C(O)C(O)C(=O)O",
    "gluconate": "O=C(O)C(O)C(O)C(O)C(O)CO",
    "pamoate": "O=C(O)c1cc2ccccc2c(Cc2c(O)c(C(=O)O)cc3ccccc23)c1O",
    "picrate": "O=[N+]([O-])c1cc([N+](=O)[O-])c(O)c([N+](=O)[O-])c1",
    "dicyclohexylamine": "C1CCC(NC2CCCCC2)CC1",
    "meglumine": "CNCC(O)C(O)C(O)C(O)CO",
    "tromethamine": "NC(CO)(CO)CO",
}
_NITRO = re.compile(r"\[N\+]\(=O\)\[O-]|\[N\+]\(\[O-]\)=O|O=\[N\+]\(\[O-]\)")
_METAL = re.compile(r"\[(Li|Na|K|Mg|Ca|Zn|Al)")  # those of salts; a platinum complex stays whole
_SALT_CHARGE_OR_METAL = re.compile(rf"\.|[+-]\d*(:\d+)?]|{_METAL.pattern}")


def rdkit(module: str) -> Any:
    """One of RDKit's modules, loaded on first use."""
    return optional(f"rdkit.{module}", "rdkit", "chem")


class _Parser:
    """Turns a SMILES into its parent: the molecule less its salts, solvents and charges."""

    def __init__(self) -> None:
        self.chem, standardize = rdkit("Chem"), rdkit("Chem.MolStandardize.rdMolStandardize")
        self.settings = self.chem.SmilesParserParams()
        self.settings.parseName = False  # or "NO DATA" is hydroxylamine, by the name of DATA
        ions = "\n".join(f"{name}\t{smiles}" for name, smiles in COUNTER_IONS.items())
        sulfoxide = "sulfoxide\t[S+;X3:1][O-:2]>>[S+0:1]=[O+0:2]"
        self.disconnect = standardize.MetalDisconnector().Disconnect
        self.steps = (
            standardize.NormalizerFromData(sulfoxide, standardize.CleanupParameters()).normalize,
            standardize.Uncharger().uncharge,
            standardize.FragmentRemover().remove,
            standardize.FragmentRemoverFromData(ions).remove,
            standardize.LargestFragmentChooser(preferOrganic=True).choose,
            standardize.Uncharger(force=True).uncharge,  # so that a betaine matches its salts
        )

    def parent(self, text: Any) -> Any:
        """None if the text is no structure. RDKit would skip what is not ASCII, or a new line."""
        if not isinstance(text, str) or not (text := text.strip()).isascii() or "\n" in text:
            return None
        molecule = self.chem.MolFromSmiles(text, self.settings)
        if molecule is None or not molecule.GetNumAtoms():
            return None
        if not _SALT_CHARGE_OR_METAL.search(_NITRO.sub("", text)):
            return molecule  # most are their own parents, and standardising is slow
        try:
            molecule = self.disconnect(molecule) if _METAL.search(text) else molecule
            for step in self.steps:
                molecule = step(molecule)
            self.chem.SanitizeMol(molecule)
        except ValueError:
            return None
        return molecule if molecule.GetNumAtoms() else None


@cache
def _parser() -> _Parser:
    return _Parser()


@dataclass(frozen=True, eq=False)
class Molecules:
    """A column of SMILES, each parsed once. As an array, it is the text."""

    smiles: np.ndarray
    counts: sparse.csr_array  # the parents' Morgan features of radius 2; none for a bad SMILES
    properties: np.ndarray  # such as size and polarity, if a model is to learn from them
    name: Hashable | None = None

    ndim = 1

    @classmethod
    def of(
        cls, smiles: Iterable[Any], name: Hashable | None = None, *, to_learn: bool = False
    ) -> "Molecules":
        """Describe each molecule, keeping none of them in memory."""
        texts = np.fromiter(smiles, dtype=object)
        chunks = np.array_split(texts, 1 + len(texts) // CHUNK)
        wanted = (PROPERTIES + SLOW_PROPERTIES * (len(texts) <= SLOW_UP_TO)) * to_learn
        parts = [_describe(chunk, wanted) for chunk in progress_bar(None, "molecules", chunks)]
        counts, properties = zip(*parts)
        return cls(texts, sparse.csr_array(sparse.vstack(counts)), np.vstack(properties), name)

    def __len__(self) -> int:
        return len(self.smiles)

    def __getitem__(self, rows: Any) -> "Molecules":
        return Molecules(self.smiles[rows], self.counts[rows], self.properties[rows], self.name)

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
        """The fingerprints, a row each. Every SMILES must be a structure."""
        refuse_unparsed(~self.parsed, self.name)
        entries = (np.ones(self.counts.nnz), self.counts.indices, self.counts.indptr)
        return sparse.csr_array(entries, shape=self.counts.shape)

    def structures(self) -> np.ndarray:
        """A number for each row, which is equal just where the parent structures are."""
        weights = np.random.default_rng(0).integers(2**40, size=BITS)
        keys = pd.Series(self.counts @ weights, dtype=object)
        # Only rows with equal fingerprints can be one compound, but they may be stereoisomers.
        alike = keys.duplicated(keep=False).to_numpy() & self.parsed
        with rdkit("rdBase").BlockLogs():
            canonical = {text: _canonical(text) for text in set(self.smiles[alike])}
        keys[alike] = [canonical[text] for text in self.smiles[alike]]
        return pd.factorize(keys)[0]


def refuse_unparsed(wrong: np.ndarray, column: Hashable | None, advice: str = "") -> None:
    """Raise an error about the first SMILES that `wrong` marks, if any."""
    refuse_rows(wrong, "a SMILES that does not parse", advice or "correct or drop it", column)


def _describe(texts: np.ndarray, wanted: tuple[str, ...]) -> tuple[sparse.csr_array, np.ndarray]:
    morgan = rdkit("Chem.rdFingerprintGenerator").GetMorganGenerator(radius=2, fpSize=BITS)
    counts, parser = np.zeros((len(texts), BITS), np.uint8), _parser()
    measures = [getattr(rdkit("Chem.rdMolDescriptors"), f"Calc{name}") for name in wanted]
    properties = np.zeros((len(texts), len(wanted)), np.float32)
    with rdkit("rdBase").BlockLogs():
        for row, text in enumerate(texts):
            if (molecule := parser.parent(text)) is not None:
                counts[row] = np.minimum(morgan.GetCountFingerprintAsNumPy(molecule), 255)
                properties[row] = [_first(measure(molecule)) for measure in measures]
    places = np.flatnonzero(counts.ravel() != 0)
    ends = np.searchsorted(places, BITS * np.arange(len(texts) + 1)).astype(np.int32)
    entries = (counts.ravel()[places], (places % BITS).astype(np.int32), ends)
    return sparse.csr_array(entries, shape=counts.shape), properties


def _first(found: Any) -> float:
    return round(found[0] if isinstance(found, tuple) else found, 3)  # the atoms' order adds noise


def _canonical(text: str) -> str:
    molecule = _parser().parent(text)
    for atom in molecule.GetAtoms():
        atom.SetAtomMapNum(0)
    return str(rdkit("Chem").MolToSmiles(molecule))


def scaffolds_or_none(smiles: Iterable[Any]) -> np.ndarray:
    """`scaffolds`, with None for a SMILES that does not parse."""
    scaffold_of, found = rdkit("Chem.Scaffolds.MurckoScaffold").MurckoScaffoldSmiles, []
    with rdkit("rdBase").BlockLogs():
        for molecule in map(_parser().parent, progress_bar(None, "molecules", list(smiles))):
            found.append(None if molecule is None else scaffold_of(mol=molecule) or NO_RING)
    return np.array(found, dtype=object)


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
