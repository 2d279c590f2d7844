import gzip
from pathlib import Path

import pandas as pd
import pytest

import divsel
from divsel.files.reading import read_table

Chem = pytest.importorskip("rdkit.Chem")

ALANINE = "C[C@H](N)C(=O)O"
BROKEN = "bad\n\n\n  9  9  0  0  0  0  0  0  0  0999 V2000\nM  END\n"


def record(smiles, title="", fields=(), hydrogens=False, **style):
    molecule = Chem.MolFromSmiles(smiles)
    block = Chem.MolToMolBlock(Chem.AddHs(molecule) if hydrogens else molecule, **style)
    return title + block + "".join(f"> <{k}>\n{v}\n\n" for k, v in fields) + "$$$$\n"


def as_sdf(frame, name):
    others = frame.drop(columns=["id", "smiles"]).to_dict("records")
    records = [record(s, i, row.items()) for s, i, row in zip(frame.smiles, frame.id, others)]
    Path(name).write_text("".join(records), encoding="utf-8")
    return records


def cells(path, content, wanted=()):
    path.write_bytes(content if isinstance(content, bytes) else content.encode())
    return read_table(str(path), wanted).cells.to_dict("list")


@pytest.mark.parametrize("style", [{}, {"forceV3000": True}, {"hydrogens": True}])
@pytest.mark.parametrize(
    ("name", "save"),
    [
        ("a.sdf", str.encode),
        ("a.SD", lambda text: text.replace("\n", "\r\n").encode("cp1252")),
        ("a.sdf", lambda text: text.encode("utf-8-sig")),
        ("a.sdf", lambda text: text.removesuffix("\n\n$$$$\n").encode()),
        ("a.sdf", lambda text: text.replace("$$$$\n", "$$$$\n\n").encode()),
        ("a.sdf.gz", lambda text: gzip.compress(text.encode())),
    ],
)
def test_an_sdf_as_it_is_saved(tmp_path, name, save, style):
    fields = [("v", " 0.9"), ("gap", ""), ("note", "a\n\nb"), ("v", "> 10"), ("smiles", "?")]
    text = record(ALANINE, "é", fields, **style) + BROKEN + "> <v>\n2\n\n$$$$\n"
    text += record("CCO", "", [("name", "x")], **style)
    assert cells(tmp_path / name, save(text)) == {
        "smiles": [ALANINE, "", "CCO"],
        "name": ["é", "bad", ""],
        "v": ["0.9", "2", ""],
        "gap": ["", "", ""],
        "note": ["a\n\nb", "", ""],
        "v_2": ["> 10", "", ""],
        "smiles_field": ["?", "", ""],
        "name_field": ["", "", "x"],
    }


def test_a_field_names_the_records_that_have_no_titles(tmp_path):
    text = record("CCO", "", [("Name", "x")]).lstrip("\n")
    assert cells(tmp_path / "a.sdf", text) == {"smiles": ["CCO"], "Name": ["x"]}


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("a.sdf", "", "is empty"),
        ("a.smi", "\n", "is empty"),
        ("a.sdf", "id,smiles\n1,C\n", "check that it is an SD file"),
        ("a.sdf.gz", "C", "cannot be unpacked"),
        ("a.sdf", BROKEN + BROKEN, "two structures in record 1"),
        ("a.smi", "C,a,1\nN,1,2-diol,3\n", "4 cells at row 2"),
        ("a.smi", "smiles name v\nC a b 1\n", "4 cells at row 2"),
    ],
)
def test_what_cannot_be_read_is_refused(tmp_path, name, content, message):
    with pytest.raises(divsel.InputError, match=message):
        cells(tmp_path / name, content)


@pytest.mark.parametrize("separator", [" ", "   ", "\t", ","])
@pytest.mark.parametrize("header", [None, ["SMILES", "ID", "v"], ["canonical_smiles", "n", "v"]])
def test_a_smiles_file(tmp_path, separator, header):
    rows = [["C(", "a", "1"], [f"{ALANINE} |&1:1,r|", "b", "2"], ["NO DATA", "c", "3"]]
    text = "".join(separator.join(row) + "\r\n" for row in [header] * bool(header) + rows)
    expected = dict(zip(header or ["smiles", "name", "3"], map(list, zip(*rows))))
    assert cells(tmp_path / "a.smi", text) == expected


@pytest.mark.parametrize("header", ["", "smiles name\n"])
def test_names_with_spaces(tmp_path, header):
    read = cells(tmp_path / "a.smi", f"{header}CCO ethyl alcohol\nOCCO 1,2-diol\nC\n")
    assert read == {"smiles": ["CCO", "OCCO", "C"], "name": ["ethyl alcohol", "1,2-diol", ""]}


def test_tables_from_different_sources_give_the_clean_result(select, command, tables):
    cal, new = tables
    expected = select("--id id --smiles smiles --size 6").table
    assert len(expected)
    cal.rename(columns={"id": "key", "smiles": "canonical"}).to_csv("raw.csv", index=False)
    records = as_sdf(new, "new.sdf")
    flags = "--id key --smiles canonical --size 6"
    ran = select(f"{flags} --record run.json --out picks.sdf", "raw.csv", "new.sdf")
    assert "new.sdf has no column 'key', so its 'name' is taken" in ran.err
    picks = list(Chem.SDMolSupplier("picks.sdf"))
    assert [pick.GetProp("_Name") for pick in picks] == list(expected.id)
    assert [float(pick.GetProp("p_value")) for pick in picks] == list(map(float, expected.p_value))
    written = Path("picks.sdf").read_text(encoding="utf-8")
    assert sum(text.removesuffix("$$$$\n") in written for text in records) == len(expected)
    assert command("check run.json picks.sdf").status == 0
    named = select(f"{flags} --candidate-id id --candidate-smiles smiles", "raw.csv")
    assert named.table.equals(expected)
    others = select(f"{flags} --exclude picks.sdf --owned picks.sdf", "raw.csv", "new.sdf").table
    assert not set(others.name) & set(expected.id)


def test_solve_takes_the_structures_and_reports_a_bad_record(command, tables):
    Path("new.sdf").write_text("".join([*as_sdf(tables[1], "new.sdf"), BROKEN]), encoding="utf-8")
    ran = command("solve new.sdf --objective maxmin --size 3")
    expected = command("solve new.csv --smiles smiles --objective maxmin --size 3").table
    assert list(ran.table.name) == list(expected.id)
    assert "Left out 1 of the 41 rows of new.sdf (SMILES empty or not a structure): 41." in ran.err


def test_sample_keeps_every_record(command, tables):
    as_sdf(tables[1], "new.sdf")
    assert command("sample new.sdf --size 5 --out a.sdf.gz --rest b.smi").status == 0
    both = pd.concat(map(divsel.read_molecules, ["a.sdf.gz", "b.smi"])).set_index("name")
    assert both.pred.to_dict() == tables[1].set_index("id").pred.to_dict()


def test_text_cannot_break_a_file(tmp_path):
    texts = ["$$$$", "a\n\n$$$$\n> <b>\nM  END", "a\tb\r\nc", ""]
    frame = pd.DataFrame({"name": texts, "x>\n$$$$": texts, "smiles": "CCO.Cl", "v": range(4)})
    divsel.write_molecules(frame, tmp_path / "a.sdf")
    molecules = list(Chem.SDMolSupplier(str(tmp_path / "a.sdf")))
    assert [(len(m.GetPropNames()), m.GetProp("v")) for m in molecules] == [(4, v) for v in "0123"]
    divsel.write_molecules(frame, tmp_path / "a.smi")
    assert [line.count("\t") for line in (tmp_path / "a.smi").read_text().splitlines()] == [3] * 5
    for name in ("a.sdf", "a.smi"):
        read = divsel.read_molecules(tmp_path / name)
        assert (list(read.v), set(read.smiles)) == ([0, 1, 2, 3], {"CCO.Cl"})


def test_python_copies_records_by_their_numbers(tmp_path):
    source, target = tmp_path / "a.sdf", tmp_path / "b.sdf"
    source.write_text(record("C", "a", [("code", "007")]) + record("N", "b") + record("O", "c"))
    frame = divsel.read_molecules(source)
    divsel.write_molecules(frame.loc[[3, 1]].assign(p=[0.5, 0.25]), target, source=source)
    assert divsel.read_molecules(target).to_dict("list") == {
        "smiles": ["O", "C"],
        "name": ["c", "a"],
        "p": [0.5, 0.25],
        "code": ["", "007"],
    }
    with pytest.raises(divsel.InputError, match="not those records"):
        divsel.write_molecules(frame.set_axis([3, 2, 1]), target, source=source)


def test_structures_are_needed_to_write_them(select, command, tables):
    tables[1].drop(columns="smiles").to_csv("new.csv", index=False)
    assert "no column of SMILES" in select("--out picks.sdf").refusal


def test_a_huge_molecule_is_written_without_a_layout(tmp_path):
    peptide = "N" + "C(CC(C)C)C(=O)N" * 300
    divsel.write_molecules(pd.DataFrame({"smiles": [peptide]}), tmp_path / "one.sdf")
    (molecule,) = Chem.SDMolSupplier(str(tmp_path / "one.sdf"))
    assert molecule.GetNumAtoms() == 2401 and not molecule.GetConformer().GetPositions().any()
