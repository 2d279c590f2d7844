"""Mol blocks, as an SD file holds them, to and from SMILES."""

from collections.abc import Iterable, Sequence
from typing import Any

from divsel.chem.identity import mixed_stereo_groups
from divsel.chem.parents import as_written, rdkit

MOST_LAID_OUT = 500
"""A layout takes about cubic time, so all the atoms of a larger molecule stay at the origin."""


def smiles_of_blocks(blocks: Sequence[str]) -> list[str]:
    """The SMILES of mol blocks as they are drawn, and an empty one for each that does not parse."""
    with rdkit("rdBase").BlockLogs():
        return list(map(_smiles, map(rdkit("Chem").MolFromMolBlock, blocks)))


def _smiles(molecule: Any) -> str:
    """A plain SMILES cannot say that a compound is a racemate, so that takes a CXSMILES."""
    chem = rdkit("Chem")
    if molecule is None:
        return ""
    if not mixed_stereo_groups(molecule):
        return chem.MolToSmiles(molecule)
    groups = chem.CXSmilesFields.CX_ENHANCEDSTEREO
    return chem.MolToCXSmiles(molecule, chem.SmilesWriteParams(), groups)


def blocks_of_smiles(texts: Iterable[str]) -> list[str]:
    """Mol blocks in 2D, salts and all. A SMILES that does not parse gets one with no atoms."""
    with rdkit("rdBase").BlockLogs():
        return list(map(_block, map(as_written, texts)))


def _block(molecule: Any) -> str:
    chem = rdkit("Chem")
    if molecule is None:
        return chem.MolToMolBlock(chem.Mol())
    mixed = {atom.GetIdx() for group in mixed_stereo_groups(molecule) for atom in group.GetAtoms()}
    unspecified = chem.ChiralType.CHI_UNSPECIFIED
    centres = {atom.GetIdx() for atom in molecule.GetAtoms() if atom.GetChiralTag() != unspecified}
    if molecule.GetNumAtoms() > MOST_LAID_OUT:
        conformer = chem.Conformer(molecule.GetNumAtoms())
        conformer.Set3D(False)
        molecule.AddConformer(conformer)
    # Without the chiral flag, the format declares a racemate. Only V3000 can hold stereo groups.
    molecule.SetUnsignedProp("_MolFileChiralFlag", int(bool(centres - mixed)))
    return chem.MolToMolBlock(molecule, forceV3000=bool(mixed))
