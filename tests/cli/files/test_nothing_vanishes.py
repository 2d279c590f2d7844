"""Every row, column and flag is used, reported or refused."""

import copy
import json
import subprocess
import sys
from pathlib import Path

import pandas as pd
import pyarrow.parquet as pq
import pytest
import xlsxwriter

from divsel import InputError
from divsel.files.reading import read_table
from divsel.files.writing import check_outputs, table_bytes
from divsel.results.record import Record


@pytest.fixture
def read(tmp_path):
    def run(content, wanted=("id", "v"), **options):
        path = tmp_path / "t.csv"
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
        return read_table(str(path), wanted, **options)

    return run


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        ("--outcome x", "--outcome takes one column"),
        ("--seed 0 --seed 1", "--seed takes one value"),
        ("--out a.csv --out b.csv", "--out takes one value"),
        ("--group site --min-share NA=.1 --min-share na=.2", "one limit for 'na'"),
        ("--group site --max-count 9 --max-count 8", "one limit for every group"),
        ("--budget cost=50 --budget cost=60", "one limit for 'cost'"),
        ("--id=", "--id is empty"),
        ("--features ,", "at least one column"),
        ("--out picks.html", "must end in .csv"),
        ("--record run.xlsx", "must end in .json"),
    ],
)
def test_flags_that_would_be_dropped(flags, message, select):
    assert message in select(flags).refusal
    assert select("--outcome y").out == select().out


def test_left_out_is_a_table(tmp_path):
    check_outputs([], left_out=str(tmp_path / "a.tsv"))
    with pytest.raises(InputError, match=r"left_out .* must end in \.csv"):
        check_outputs([], left_out=str(tmp_path / "a.html"))


@pytest.mark.parametrize("n_first", [3, 150])
@pytest.mark.parametrize("second", ["id,v,w,more\nz,1,2,3", "ID,w,V\nz,1,2", "id,v\nz,1"])
def test_two_exports_in_one_file(n_first, second, read):
    first = "".join(f"c{i},{i},0\n" for i in range(n_first))
    with pytest.raises(InputError, match=rf"headers, at row 1 \(.*\) and row {n_first + 2} \("):
        read(f"id,v,w\n{first}{second}")


def test_a_header_repeated_in_another_spelling(read):
    assert list(read('id,v\na,1\n\ufeff"ID",V\nb,2').ids("id")) == ["a", "b"]


@pytest.mark.parametrize(
    "content",
    ["a,1\nid,v\nz,2", "a,1\nb,2\nid,v", "a,>3,\nid,v,w\nz,2,4", "a,x\nid,v\nz,y", "a\nid\nz"],
)
def test_data_above_the_header(content, read):
    with pytest.raises(InputError, match=r"data at row 1 .* above its header"):
        read(content, ["id", "v"] if "," in content else ["id"], bare=True)


def test_titles_and_comments_are_reported_and_an_id_with_a_hash_is_kept(read):
    table = read("Plate,7\nSample,Assay,Assay\nid,v,w\na,1,2\n# checked\n#12\nb,3,4", ["id"])
    assert list(table.ids("id")) == ["a", "#12", "b"]
    err = " ".join(table.notes)
    assert "titles" in err and "2 rows: 1, 2." in err and "row 5." in err


def test_check_refuses_a_file_of_no_bytes(select, command):
    select("--id id --record run.json")
    Path("picks.csv").touch()
    assert "picks.csv is empty" in command("check run.json picks.csv").refusal


@pytest.mark.parametrize(
    "units",
    [",nM", "units,(µM)", "-,1/s", "RESULT_TYPE,FLOAT\nRESULT_DESCR,Potency\nRESULT_UNIT,NONE"],
)
def test_units_under_the_header(units, read):
    table = read(f"id,v\n{units}\na,1\nb,2")
    assert list(table.numbers("v")) == [1, 2] and "Skipped as units" in table.notes[0]


@pytest.mark.parametrize("row", ["c,failed", "c,nM", ",NA", ",>30", "c,"])
def test_a_first_row_without_a_number_is_still_data(row, read):
    assert len(read(f"id,v\n{row}\na,1\nb,2")) == 3


def test_accountants_negatives(read):
    table = read("id;v\na;(1.2)\nb;1.5-\nc;($1,200.5)\nd;(20%)\ne;-3")
    assert list(table.numbers("v")) == [-1.2, -1.5, -1200.5, -0.2, -3]
    for cell in ("(-1)", "-1-", "(1", "1-2", "(1)-"):
        with pytest.raises(InputError, match="no number at row 2"):
            read(f"id;v\na;{cell}").numbers("v")


@pytest.mark.parametrize("content", [b"id,v\na\x81,1", b"\xef\xbb\xbfid,v\na\xe9,1"])
def test_bytes_that_fit_no_encoding(content, read):
    with pytest.raises(InputError, match="its encoding is not"):
        read(content)


@pytest.mark.parametrize("stored", [0, ""])
def test_formulas_that_were_never_calculated(stored, tmp_path):
    path = tmp_path / "t.xlsx"
    with xlsxwriter.Workbook(path) as book:
        for name, results in (("Done", [0, 4]), ("Raw", [stored, stored])):
            sheet = book.add_worksheet(name)
            sheet.write_column(0, 0, ["id", "a", "b"])
            sheet.write(0, 1, "v")
            for row, result in enumerate(results, 1):
                sheet.write_formula(row, 1, f"=4*{row - 1}", None, result)
    assert list(read_table(f"{path}:Done", ["v"]).numbers("v")) == [0, 4]
    with pytest.raises(InputError, match="never calculated, in cell B2"):
        read_table(f"{path}:Raw", ["v"])


@pytest.mark.parametrize("decimal", [None, "comma"])
@pytest.mark.parametrize("name", ["t.xlsx", "t.parquet"])
def test_typed_numbers_are_taken_as_they_are(name, decimal, tmp_path):
    frame, path = pd.DataFrame({"v": [1.234, 2.0], "w": ["0,5", "1,25"]}), tmp_path / name
    (frame.to_excel if name == "t.xlsx" else frame.to_parquet)(path, index=False)
    table = read_table(str(path), ["v"], decimal)
    assert list(table.numbers("v")) == [1.234, 2] and list(table.numbers("w")) == [0.5, 1.25]


def test_a_list_of_picks_on_two_sheets(tmp_path):
    with xlsxwriter.Workbook(path := tmp_path / "t.xlsx") as book:
        for name in "ab":
            book.add_worksheet().write(0, 0, name)
    with pytest.raises(InputError, match="several sheets"):
        read_table(str(path), ["id"], bare=True)


@pytest.mark.parametrize("index", ["unnamed", "named", "range"])
def test_every_parquet_column_survives(index, select, tables):
    new = tables[1].assign(site=tables[1].site.astype("category"), tags=[[1, 2]] * 40)
    labels = {
        "unnamed": pd.Index("k" + new.id).rename(None),
        "named": pd.Index("k" + new.id).rename("key"),
        "range": pd.RangeIndex(500, 540, name="key"),
    }[index]
    new.set_axis(labels).to_parquet("new.parquet")
    assert select("--out picks.parquet", new="new.parquet").status == 0
    picks, label_of = pd.read_parquet("picks.parquet"), dict(zip(new.id, labels))
    assert list(picks[labels.name or "index"]) == [label_of[i] for i in select().table.id]
    before, after = pq.read_schema("new.parquet"), pq.read_schema("picks.parquet")
    assert all(before.field(name).type == after.field(name).type for name in new)


def test_more_columns_than_a_workbook_holds():
    with pytest.raises(InputError, match="16,384 columns"):
        table_bytes(pd.DataFrame([range(16_385)]), "picks.xlsx")


def test_only_the_table_goes_to_standard_output(tables):
    line = "solve new.csv --features x --objective maxmin --size 2 --write m.lp"
    script = (
        "import logging, sys\nfrom divsel.cli import main\nmain(sys.argv[1:])\n"
        "logging.getLogger('pyomo.core').warning('a warning')"
    )
    ran = subprocess.run(
        [sys.executable, "-c", script, *line.split()], capture_output=True, text=True
    )
    assert ran.stdout.startswith("id,pred") and len(ran.stdout.splitlines()) == 3
    assert "a warning" in ran.stderr and "file format" not in ran.stderr


def places(value, path=()):
    yield path
    if isinstance(value, dict | list):
        for key in list(value) if isinstance(value, dict) else range(len(value))[:1]:
            yield from places(value[key], (*path, key))


@pytest.mark.parametrize("flags", ["--group site --max-share 0.6", "--features x --budget cost=90"])
def test_a_damaged_record_gives_a_verdict_or_one_message(flags, select, tables):
    picks = list(select(f"{flags} --id id --record run.json").table.id)
    record, refused = json.loads(Path("run.json").read_text()), 0
    assert picks and Record.loads(json.dumps(record)).check(picks).valid
    for *path, last in [p for p in places(record) if p and p[0] not in ("options", "libraries")]:
        for junk in (None, "x", "maxmin", -1, 0.5, 999, 10**30, float("inf"), [], [[1]], {}):
            part = damaged = copy.deepcopy(record)
            for key in path:
                part = part[key]
            part[last] = junk
            try:
                loaded = Record.loads(json.dumps(damaged))
            except InputError:
                refused += 1
            else:
                loaded.check(picks)
    assert refused > 150


def test_a_file_of_several_batches(read):
    table = read("id,v,g\n" + "".join(f"c{i},{i % 7}.5,g{i % 3}\n\n" for i in range(4_500)))
    assert list(table.numbers("v")) == [i % 7 + 0.5 for i in range(4_500)]
    assert list(table.text("g")) == [f"g{i % 3}" for i in range(4_500)]
    assert list(table.cells.index) == list(range(2, 9_002, 2))
