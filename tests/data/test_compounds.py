"""What one compound is."""

import numpy as np
import pandas as pd
import pytest
from rdkit import Chem

import divsel

ACID = "OC(=O)COc1ccc(Cl)cc1Cl"
BASES = ["CCN(CC)CC", "NCCCC[C@H](N)C(=O)O", "C[N+](C)(C)CCO", "CCCC[N+](CCCC)(CCCC)CCCC"]
ENANTIOMER = "C[C@H](N)c1ccccc1"
SAME = [
    ("Oc1ccccn1", "O=c1cccc[nH]1"),
    ("Cc1cc(-c2ccccc2)[nH]n1", "Cc1cc(-c2ccccc2)n[nH]1"),
    ("Cc1nn[nH]n1", "Cc1nnn[n-]1.[Na+]"),
    ("C[C@H](N)c1cccc(O)n1.Cl", "C[C@H](N)c1cccc(=O)[nH]1"),
    ("CC(=O)CC(C)=O", "CC(O)=CC(C)=O"),
    *((ACID, f"{ACID}.{base}") for base in BASES),
    *((ACID, f"{base}.[O-]{ACID[1:]}") for base in BASES[2:]),
    ("OC(=O)c1ccccc1O", "[O-]C(=O)c1ccccc1O.CC[NH+](CC)CC"),
    ("OC(=O)c1ccccc1", "[O-]C(=O)c1ccccc1.[O-]C(=O)c1ccccc1.[Ca+2].O"),
    *((ACID, f"{ACID}.{base}") for base in ("CNC", "C1COCCN1", "c1ccncc1")),
    (f"{ENANTIOMER} |r|", f"{ENANTIOMER} |&1:1|"),
    ("O/N=C/c1cc(C)[nH]n1", "O/N=C/c1cc(C)n[nH]1"),
    ("CCN(CC)CC", "CCN(CC)CC.Cl"),
    ("C[n+]1ccccc1.[I-]", "C[n+]1ccccc1.[O-]Cl(=O)(=O)=O"),
    (ENANTIOMER, f"{ENANTIOMER} |a:1|"),
    (f"{ENANTIOMER} |&1:1|", "C[C@@H]([NH3+])c1ccccc1.[Cl-] |&1:1|"),
]
DIFFERENT = [
    [f"{acid}.{base}" for acid in (ACID, "OC(=O)c1ccccc1", "OC(=O)c1cccnc1") for base in BASES[:1]],
    [f"{salt}.OC(=O)C(O)C(O)C(=O)O" for salt in ("C1CNCCN1", *BASES[1:3])],
    ["N.N.Cl[Pt]Cl", "NCCN.Cl[Pt]Cl", "N.N.Cl[Pd]Cl", "O.O.Cl[Pt]Cl", "Cl[Pt]Cl"],
    [f"[{metal}+2].c1cc[cH-]c1.c1cc[cH-]c1" for metal in ("Fe", "Co", "Ni", "Ru")],
    [ENANTIOMER, f"{ENANTIOMER} |&1:1|", f"{ENANTIOMER} |o1:1|", "C[C@@H](N)c1ccccc1"],
    [f"{ENANTIOMER}.Cl", f"{ENANTIOMER}.Cl |&1:1|"],
    ["C[C@H](c1ccccc1)C(C)=O", "C[C@@H](c1ccccc1)C(C)=O"],
    ["C/C=C/C(C)=O", "C/C=C\\C(C)=O", "C=CCC(C)=O"],
    ["C/C(c1ccccc1)=N/O", "C/C(c1ccccc1)=N\\O"],
    ["O/N=C/c1cc(C)[nH]n1", "O/N=C\\c1cc(C)n[nH]1"],
    ["C[C@@H](C(C)=O)c1cc(C)n[nH]1", "C[C@H](C(C)=O)c1cc(C)[nH]n1"],
    [ENANTIOMER, f"{ENANTIOMER} |r|"],
    ["CC[Zn]CC", "CC[Al](CC)CC", "CC"],
    ["CCO", "[13CH3]CO", "CC=O", "COC"],
    ["Cn1cnc2c1c(=O)n(C)c(=O)n2C", "Cn1cnc2c1c(=O)n(C)c(=O)n2C.CC(=O)Nc1ccc(O)cc1"],
]


def left_out(candidates, measured="FCF"):
    smiles = [measured, *(f"F{'C' * length}Br" for length in range(1, 10))]
    return divsel.select(
        np.arange(10),
        np.arange(10) > 4,
        np.full(len(candidates), 20),
        size=1,
        objective=divsel.Sharpe("tanimoto"),
        z_cal=smiles,
        z_new=candidates,
    ).left_out


@pytest.mark.parametrize(("one", "other"), SAME)
def test_forms_of_one_compound_take_one_well(one, other):
    assert len(left_out([one, other])) == 1
    assert left_out([other, "ClCBr"], measured=one).reason.tolist() == ["already measured, as 0"]


@pytest.mark.parametrize("compounds", DIFFERENT)
def test_different_compounds_stay_apart(compounds):
    assert left_out(compounds).empty


def test_any_spelling_of_a_tautomer_is_matched():
    forms = [Chem.MolFromSmiles(text) for text in ("Oc1ncnc2[nH]ncc12", "O=c1[nH]cnc2n[nH]cc12")]
    spellings = [s for form in forms for s in Chem.MolToRandomSmilesVect(form, 10, randomSeed=1)]
    assert len(left_out(spellings)) == 19


@pytest.mark.parametrize(
    ("smiles", "flag", "groups"),
    [
        (ENANTIOMER, 1, 0),
        (f"{ENANTIOMER} |&1:1|", 0, 1),
        ("C[C@H](N)[C@H](O)c1ccccc1 |&1:1|", 1, 1),
        ("CC(N)c1ccccc1", 0, 0),
    ],
)
def test_an_sdf_says_whether_a_compound_is_one_enantiomer(smiles, flag, groups, tmp_path):
    divsel.write_molecules(pd.DataFrame({"smiles": [smiles]}), path := tmp_path / "out.sdf")
    molecule = next(Chem.SDMolSupplier(str(path)))
    assert molecule.GetIntProp("_MolFileChiralFlag") == flag
    mixed = [g for g in molecule.GetStereoGroups() if g.GetGroupType().name == "STEREO_AND"]
    assert len(mixed) == groups
    divsel.write_molecules(divsel.read_molecules(path), tmp_path / "out.smi")
    (again,) = divsel.read_molecules(tmp_path / "out.smi").smiles
    assert ("&1" in again) == bool(groups) and len(left_out([smiles, again])) == 1
