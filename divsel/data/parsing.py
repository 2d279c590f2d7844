"""RDKit's work on each molecule. Workers import this, so it loads neither pandas nor numba."""

import re
from collections.abc import Iterable, Sequence
from functools import cache
from typing import Any, NamedTuple

import numpy as np

from divsel.support.errors import optional

BITS = 2048
NO_RING = "acyclic"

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
# Groups that some programs write with other charges. RDKit's own rules would charge a sulfoxide.
REDRAWN = {
    "sulfoxide": "[S+;X3:1][O-:2]>>[S+0:1]=[O+0:2]",
    "sulfone": "[S+2:1]([O-:2])[O-:3]>>[S+0:1](=[O+0:2])=[O+0:3]",
    "phosphine oxide": "[P+;X4:1][O-:2]>>[P+0:1]=[O+0:2]",
    "azide": "[N-;X2:1][N+:2]#[N+0:3]>>[N+0:1]=[N+:2]=[N-:3]",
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
        redrawn = "\n".join(f"{name}\t{rule}" for name, rule in REDRAWN.items())
        self.disconnect = standardize.MetalDisconnector().Disconnect
        self.steps = (
            standardize.NormalizerFromData(redrawn, standardize.CleanupParameters()).normalize,
            standardize.Uncharger().uncharge,
            standardize.FragmentRemover().remove,
            standardize.FragmentRemoverFromData(ions).remove,
            standardize.LargestFragmentChooser(preferOrganic=True).choose,
            standardize.Uncharger(force=True).uncharge,  # so that a betaine matches its salts
        )

    def whole(self, text: Any) -> Any:
        """None if the text is no structure. RDKit would skip what is not ASCII, or a new line."""
        if not isinstance(text, str) or not (text := text.strip()).isascii() or "\n" in text:
            return None
        molecule = self.chem.MolFromSmiles(text, self.settings)
        return molecule if molecule is not None and molecule.GetNumAtoms() else None

    def parent(self, text: Any) -> Any:
        """None if the text is no structure."""
        if (molecule := self.whole(text)) is None:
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


def as_written(text: Any) -> Any:
    """The molecule, salts and all; None if the text is no structure."""
    return _parser().whole(text)


class Described(NamedTuple):
    """Some molecules' Morgan features of radius 2, one molecule after another, and more."""

    lengths: np.ndarray  # how many features each has; none for a bad SMILES
    features: np.ndarray
    counts: np.ndarray
    properties: np.ndarray
    scaffolds: list[str | None]  # empty, unless they were asked for


def describe(texts: Sequence[Any], wanted: Sequence[str], with_scaffolds: bool) -> Described:
    """Parse each SMILES once. `wanted` names RDKit's descriptors."""
    morgan = rdkit("Chem.rdFingerprintGenerator").GetMorganGenerator(radius=2, fpSize=BITS)
    counts, scaffolds = np.zeros((len(texts), BITS), np.uint8), []
    measures = [getattr(rdkit("Chem.rdMolDescriptors"), f"Calc{name}") for name in wanted]
    properties = np.zeros((len(texts), len(wanted)), np.float32)
    with rdkit("rdBase").BlockLogs():
        for row, molecule in enumerate(map(_parser().parent, texts)):
            if molecule is not None:
                counts[row] = np.minimum(morgan.GetCountFingerprintAsNumPy(molecule), 255)
                properties[row] = [_first(measure(molecule)) for measure in measures]
            if with_scaffolds:
                scaffolds.append(_scaffold(molecule))
    places = np.flatnonzero(counts.ravel() != 0)
    lengths = np.bincount(places // BITS, minlength=len(texts))
    features = (places % BITS).astype(np.uint16)
    return Described(lengths, features, counts.ravel()[places], properties, scaffolds)


def scaffolds(texts: Sequence[Any]) -> list[str | None]:
    """The parents' Murcko scaffolds, with None for a SMILES that does not parse."""
    with rdkit("rdBase").BlockLogs():
        return [_scaffold(_parser().parent(text)) for text in texts]


def canonical(texts: Sequence[str]) -> list[str]:
    """The parents' canonical SMILES. Every text must be a structure."""
    found, write = [], rdkit("Chem").MolToSmiles
    with rdkit("rdBase").BlockLogs():
        for molecule in map(_parser().parent, texts):
            for atom in molecule.GetAtoms():
                atom.SetAtomMapNum(0)
            found.append(write(molecule))
    return found


def smiles_of_blocks(blocks: Sequence[str]) -> list[str]:
    """The SMILES of mol blocks as they are drawn, and an empty one for each that does not parse."""
    chem = rdkit("Chem")
    with rdkit("rdBase").BlockLogs():
        molecules = map(chem.MolFromMolBlock, blocks)
        return ["" if molecule is None else chem.MolToSmiles(molecule) for molecule in molecules]


def blocks_of_smiles(texts: Iterable[str]) -> list[str]:
    """Mol blocks in 2D, salts and all. A SMILES that does not parse gets one with no atoms."""
    chem = rdkit("Chem")
    with rdkit("rdBase").BlockLogs():
        molecules = map(as_written, texts)
        return [chem.MolToMolBlock(chem.Mol() if each is None else each) for each in molecules]


def _scaffold(molecule: Any) -> str | None:
    if molecule is None:
        return None
    return rdkit("Chem.Scaffolds.MurckoScaffold").MurckoScaffoldSmiles(mol=molecule) or NO_RING


def _first(found: Any) -> float:
    return round(found[0] if isinstance(found, tuple) else found, 3)  # the atoms' order adds noise
