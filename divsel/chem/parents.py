"""A SMILES becomes its parent: the compound itself, less its salts, solvents and charges."""

import re
from collections import defaultdict
from functools import cache
from importlib.resources import files
from typing import Any

from divsel.support.errors import optional

SOLVENT_OR_INORGANIC, USUAL_PARTNER, LISTED_SALT, UNLISTED = range(4)
"""How likely a fragment is to be the compound. A parent keeps all of its likeliest fragments.

ChEMBL's list of salts has many that are also screened for their own sake, such as salicylic acid.
Beside a usual partner such a fragment is the compound. Beside another like it, both are kept.
"""

USUAL_PARTNERS = {
    "formate": "O=CO",
    "acetate": "CC(=O)O",
    "trifluoroacetate": "FC(F)(F)C(=O)O",
    "mesylate": "CS(=O)(=O)O",
    "triflate": "FC(F)(F)S(=O)(=O)O",
    "besylate": "OS(=O)(=O)c1ccccc1",
    "tosylate": "Cc1ccc(S(=O)(=O)O)cc1",
    "perchlorate": "O~Cl(~O)(~O)~O",
    "diethylamine": "CCNCC",
    "triethylamine": "CCN(CC)CC",
    "tributylamine": "CCCCN(CCCC)CCCC",
    "diisopropylethylamine": "CCN(C(C)C)C(C)C",
    "dicyclohexylamine": "C1CCC(NC2CCCCC2)CC1",
    "tetramethylammonium": "C[N+](C)(C)C",
    "tetraethylammonium": "CC[N+](CC)(CC)CC",
    "tetrapropylammonium": "CCC[N+](CCC)(CCC)CCC",
    "tetrabutylammonium": "CCCC[N+](CCCC)(CCCC)CCCC",
    "acetonitrile": "CC#N",
    "dimethylformamide": "CN(C)C=O",
    "diethyl ether": "CCOCC",
    "tetrahydrofuran": "C1CCOC1",
    "dioxane": "C1COCCO1",
    "benzene": "c1ccccc1",
    "toluene": "Cc1ccccc1",
}

MORE_SALTS = {
    "methylamine": "CN",
    "dimethylamine": "CNC",
    "trimethylamine": "CN(C)C",
    "isopropylamine": "CC(C)N",
    "cyclohexylamine": "NC1CCCCC1",
    "guanidine": "NC(N)=N",
    "morpholine": "C1COCCN1",
    "N-methylmorpholine": "CN1CCOCC1",
    "piperidine": "C1CCNCC1",
    "pyridine": "c1ccncc1",
}
"""Bases that ChEMBL's list lacks."""

# Groups that some programs write with other charges. RDKit's own rules would charge a sulfoxide.
REDRAWN = {
    "sulfoxide": "[S+;X3:1][O-:2]>>[S+0:1]=[O+0:2]",
    "sulfone": "[S+2:1]([O-:2])[O-:3]>>[S+0:1](=[O+0:2])=[O+0:3]",
    "phosphine oxide": "[P+;X4:1][O-:2]>>[P+0:1]=[O+0:2]",
    "azide": "[N-;X2:1][N+:2]#[N+0:3]>>[N+0:1]=[N+:2]=[N-:3]",
}

_NITRO = re.compile(r"\[N\+]\(=O\)\[O-]|\[N\+]\(\[O-]\)=O|O=\[N\+]\(\[O-]\)")
_RELATIVE = re.compile(r"[|,]r[|,]")  # a CXSMILES' mark of a racemate, which RDKit skips
_SALT_METAL = re.compile(r"\[(Li|Na|K|Mg|Ca|Zn|Al)")
_SALT_CHARGE_OR_METAL = re.compile(rf"\.|[+-]\d*(:\d+)?]|{_SALT_METAL.pattern}")


def rdkit(module: str) -> Any:
    """One of RDKit's modules, loaded on first use."""
    return optional(f"rdkit.{module}", "rdkit", "chem")


def as_written(text: Any) -> Any:
    """The molecule, salts and all; None if the text is no structure."""
    return _parser().whole(text)


def parent(text: Any) -> Any:
    """The parent molecule; None if the text is no structure."""
    return _parser().parent(text)


class _Parser:
    def __init__(self) -> None:
        self.chem, standardize = rdkit("Chem"), rdkit("Chem.MolStandardize.rdMolStandardize")
        self.settings = self.chem.SmilesParserParams()
        self.settings.parseName = False  # or "NO DATA" is hydroxylamine, by the name of DATA
        rules = "\n".join(f"{name}\t{rule}" for name, rule in REDRAWN.items())
        self.redraw = standardize.NormalizerFromData(rules, standardize.CleanupParameters())
        self.metals = standardize.MetalDisconnector()
        ionic = self.chem.MolFromSmarts("[Li,Na,K,Mg,Ca,Zn,Al]~[#7,#8,#16,F,Cl,Br,I]")
        self.metals.SetMetalNof(ionic)
        self.metals.SetMetalNon(ionic)  # a bond to carbon stays, or diethylzinc would be ethane
        self.charges = standardize.Uncharger(force=True)  # so that a betaine matches its salts

        pipeline = optional("chembl_structure_pipeline", "chembl-structure-pipeline", "chem")
        self.is_complex = pipeline.exclude_flag.exclude_flag
        self.listed = defaultdict(list)  # by the numbers of atoms and of bonds
        for kind, patterns in (
            (SOLVENT_OR_INORGANIC, _published(pipeline, "solvents")),
            (USUAL_PARTNER, list(USUAL_PARTNERS.values())),
            (LISTED_SALT, [*_published(pipeline, "salts"), *MORE_SALTS.values()]),
        ):
            for pattern in map(self.chem.MolFromSmarts, patterns):
                has_carbon = any(atom.GetAtomicNum() == 6 for atom in pattern.GetAtoms())
                self.listed[pattern.GetNumAtoms(), pattern.GetNumBonds()].append(
                    (kind if has_carbon else SOLVENT_OR_INORGANIC, pattern)
                )

    def whole(self, text: Any) -> Any:
        # RDKit would skip what is not ASCII, and what follows a new line.
        if not isinstance(text, str) or not (text := text.strip()).isascii() or "\n" in text:
            return None
        molecule = self.chem.MolFromSmiles(text, self.settings)
        if molecule is None or not molecule.GetNumAtoms():
            return None
        if text.endswith("|") and _RELATIVE.search(text) and not molecule.GetStereoGroups():
            centres = [atom.GetIdx() for atom in molecule.GetAtoms() if atom.GetChiralTag()]
            molecule, kind = self.chem.RWMol(molecule), self.chem.StereoGroupType.STEREO_AND
            if centres:
                molecule.SetStereoGroups([self.chem.CreateStereoGroup(kind, molecule, centres)])
        return molecule

    def parent(self, text: Any) -> Any:
        molecule = self.whole(text)
        if molecule is None or not _SALT_CHARGE_OR_METAL.search(_NITRO.sub("", text)):
            return molecule  # most are their own parents, and standardising is slow
        if self.is_complex(molecule, includeRDKitSanitization=False):
            return molecule  # beside such a metal, ammonia or chloride is a ligand and no salt
        try:
            if _SALT_METAL.search(text):
                molecule = self.metals.Disconnect(molecule)
            molecule = self._likeliest_fragments(self.redraw.normalize(molecule))
            self.chem.SanitizeMol(molecule)
        except ValueError:
            return None
        return molecule

    def _likeliest_fragments(self, molecule: Any) -> Any:
        """Those that may be the compound, uncharged, and each only once."""
        fragments = self.chem.GetMolFrags(molecule, asMols=True)
        kinds = list(map(self._kind, fragments))
        kept = [self.charges.uncharge(f) for f, kind in zip(fragments, kinds) if kind == max(kinds)]
        if len(kept) == 1:
            return kept[0]
        first, *others = {self.chem.MolToCXSmiles(each): each for each in kept}.values()
        for other in others:
            first = self.chem.CombineMols(first, other)
        return first

    def _kind(self, fragment: Any) -> int:
        alike = self.listed.get((fragment.GetNumAtoms(), fragment.GetNumBonds()), [])
        return next((kind for kind, each in alike if fragment.HasSubstructMatch(each)), UNLISTED)


def _published(pipeline: Any, name: str) -> list[str]:
    """One of ChEMBL's lists. Its own function compiles them again for each molecule."""
    lines = (files(pipeline) / "data" / f"{name}.smi").read_text("utf-8").splitlines()
    return [line.split("\t")[1].strip() for line in lines if "\t" in line and line[0] != "#"]


@cache
def _parser() -> _Parser:
    return _Parser()
