"""Tables as databases, spreadsheets and data frames export them."""

import subprocess
import sys
import zipfile
from pathlib import Path

import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
import xlsxwriter

from divsel import InputError
from divsel.files.reading import read_table


def read(path, text=None):
    if text is not None:
        path.write_text(text, encoding="utf-8")
    return read_table(str(path), ["id", "v"])


def zipped(path, members):
    with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, text in members.items():
            archive.writestr(name, text)
    return path


@pytest.mark.parametrize("header", ["", '\ufeff"id";"v"\n'])
def test_a_zip_of_parts(header, tmp_path):
    parts = {f"DOWNLOAD_part{i}.csv": f'{header}"c{i}";"{i}"' for i in range(11, 1, -1)}
    parts |= {"DOWNLOAD.csv": '"id";"v"\n"c1";"1"\n', "__MACOSX/._DOWNLOAD.csv": "\0"}
    assert list(read(zipped(tmp_path / "t.zip", parts)).numbers("v")) == list(range(1, 12))


@pytest.mark.parametrize(
    ("members", "message"),
    [
        ({"a.csv": "id,v\na,1", "notes.csv": "by,on\nme,2"}, "different headers"),
        ({"a.sdf": "$$$$"}, "holds no .csv"),
    ],
)
def test_a_zip_that_is_not_one_table(members, message, tmp_path):
    with pytest.raises(InputError, match=message):
        read(zipped(tmp_path / "t.zip", members))


@pytest.mark.parametrize(
    ("name", "text", "message"),
    [
        ("t.zip", "PK", "cannot be unpacked"),
        ("t.dwar", "<datawarrior-fileinfo>\n</datawarrior-fileinfo>\nid\tv\na\t1", "DataWarrior"),
        ("t.tsv", "id\tv\na\t1\tmore", "name every column"),
        ("t.tsv", 'id\tv\n"a\t1\nb"\t2\nc\t3', "quotation mark at row 2"),
        ("t.tsv", 'v\tid\tw\n1\t"a\n2\tb\n3\tc"\t0', "quotation mark at row 2"),
        ("t.csv", 'id,v\n"a,1\nb,2\nc",3\nd,4', "quotation mark at row 2"),
    ],
)
def test_the_real_cause_is_named(name, text, message, tmp_path):
    with pytest.raises(InputError, match=message):
        read(tmp_path / name, text)


def test_quotation_marks_between_tabs(tmp_path):
    text = 'id\tv\n"Red" dye\t1\n"two\nlines"\t2\n"a\t""b"""\t3\n5" disc\t4\n"open\t5\n'
    ids = ['"Red" dye', "two\nlines", 'a\t"b"', '5" disc', '"open']
    assert list(read(tmp_path / "t.tsv", text).ids("id")) == ids


def test_a_very_long_cell(tmp_path):
    assert read(tmp_path / "t.csv", f"id,v\n{'A' * 200_000},1").ids("id")[0] == "A" * 200_000


def test_bindingdbs_further_chains(tmp_path):
    header = "id\tv\tNumber of Protein Chains in Target (>1 implies a complex)\tSequence"
    table = read(tmp_path / "t.tsv", f"{header}\na\t5\t1\tMKV\nb\t7\t2\tMKV\tMAA\n")
    assert list(table.numbers("v")) == [5, 7]


@pytest.mark.parametrize("shown", [9, "0.0%", "[Red]0.000%"])
def test_a_workbooks_percentages(shown, select, tables):
    expected = list(select().table.id)
    for name, table in zip(("cal.xlsx", "new.xlsx"), tables):
        with xlsxwriter.Workbook(name) as book:
            sheet, per_cent = book.add_worksheet(), book.add_format({"num_format": shown})
            for place, column in enumerate(table, 24):
                style = per_cent if column in ("y", "x") else None
                sheet.write_column(1, place, [column, *table[column]], style)
    assert "with a % too" in select(cal="cal.xlsx", good="--good-below 20").refusal
    assert select("--out p.xlsx", "cal.xlsx", "new.xlsx", "--good-above 100%").status == 0
    picks = pd.read_excel("p.xlsx", engine="calamine")
    assert list(picks.id) == expected
    assert list(picks.x) == list(tables[1].set_index("id").x[expected])


def test_percentages_in_an_open_document(tmp_path):
    def row(*cells, more=""):
        return f"<table:table-row{more}>{''.join(cells)}</table:table-row>"

    def text(word):
        return f'<table:table-cell office:value-type="string" office:string-value="{word}"/>'

    gap = '<table:table-cell table:number-columns-repeated="2"/>'
    share = '<table:table-cell office:value-type="percentage" office:value="0.59"/>'
    rows = row(gap, more=' table:number-rows-repeated="3"')
    rows += row(gap, text("id"), text("v")) + row(gap, text("a"), share)
    urn = "urn:oasis:names:tc:opendocument:xmlns"
    spaces = " ".join(f'xmlns:{name}="{urn}:{name}:1.0"' for name in ("office", "table", "text"))
    content = (
        f"<office:document-content {spaces}><office:body><office:spreadsheet>"
        f'<table:table table:name="A">{rows}</table:table>'
        "</office:spreadsheet></office:body></office:document-content>"
    )
    members = {"mimetype": "application/vnd.oasis.opendocument.spreadsheet", "content.xml": content}
    table = read(zipped(tmp_path / "t.ods", members | {"META-INF/manifest.xml": "<a/>"}))
    assert list(table.text("v")) == ["59%"] and list(table.numbers("v")) == [0.59]


def test_parquet_values_as_text(tmp_path):
    months = pd.PeriodIndex(["2020-01", None], freq="M")
    frame = pd.DataFrame({"id": [10000000021.0, 2.5], "v": months, "w": pd.Timedelta(hours=1)})
    frame.to_parquet(path := tmp_path / "t.parquet")
    # A fresh process has not yet been told of pandas' own types.
    script = (
        "import sys\nfrom divsel.files.reading import read_table\n"
        "print(read_table(sys.argv[1], []).cells.to_numpy().tolist())"
    )
    ran = subprocess.run([sys.executable, "-c", script, path], capture_output=True, text=True)
    hour = "0 days 01:00:00"
    assert ran.stdout.strip() == str([["10000000021", "2020-01", hour], ["2.5", "", hour]])


def test_nullable_columns_stay_so(select, tables):
    new = tables[1].assign(
        count=pd.array([None, 2**60 + 1] * 20, "Int64"),
        flag=pd.array([None, True] * 20, "boolean"),
        month=pd.Period("2020-01"),
    )
    new.to_parquet("new.parquet", index=False)
    assert select("--out picks.parquet", new="new.parquet").status == 0
    picks = pd.read_parquet("picks.parquet").drop(columns="p_value").set_index("id")
    pd.testing.assert_frame_equal(picks, new.set_index("id").loc[list(select().table.id)])


def test_parquets_view_types(select, tables):
    new = pa.table({name: tables[1][name].tolist() for name in ("id", "pred")})
    new = new.set_column(0, "id", new["id"].cast(pa.string_view()))
    new = new.append_column("tags", pa.array([["a"]] * 40, pa.list_(pa.string_view())))
    pq.write_table(new, "new.parquet")
    assert select("--out picks.parquet", new="new.parquet").status == 0
    picks = pq.read_table("picks.parquet")
    assert picks["id"].to_pylist() == list(select().table.id)
    assert picks["id"].type == pa.string_view()


@pytest.mark.parametrize("style", [{}, {"sep": ";", "decimal": ","}])
def test_numbers_in_text_become_numbers_in_parquet(style, select, command, tables):
    keys = [f"1.{i}0" for i in range(1, 41)]
    new = tables[1].assign(lot="007", stock=pd.array([None, 2**55 + 1] * 20, "Int64"))
    new = new.drop(columns="id").set_axis(pd.Index(keys, name="key"))
    new.to_csv("new.csv", **style)
    assert select("--out picks.parquet --record run.json").status == 0
    picks = pd.read_parquet("picks.parquet").set_index("key").drop(columns="p_value")
    assert len(picks) and picks.dtypes[["pred", "cost", "stock"]].tolist() == [float, int, "Int64"]
    assert picks.astype(str).to_dict() == new.loc[picks.index].astype(str).to_dict()
    assert command("check run.json picks.parquet").status == 0


@pytest.mark.parametrize("name", ["picks.sdf", "picks.smi"])
def test_ids_that_a_file_of_structures_alters(name, select, command, tables):
    ids = [f"={i}{['$$$$', chr(9), '  ', chr(10) * 2][i % 4]}x" for i in range(40)]
    tables[1].assign(id=ids).to_csv("new.csv", index=False)
    assert select(f"--id id --out {name} --record run.json").status == 0 and Path(name).read_text()
    assert command(f"check run.json {name}").out.startswith("Valid")
    assert select(f"--id id --exclude {name}").status == 0
    tables[1].assign(id=["a b", "a\tb", *ids[2:]]).to_csv("new.csv", index=False)
    assert "could not tell the IDs" in select(f"--id id --out {name}").refusal
