"""Tables as people save them."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from divsel import InputError
from divsel.files.reading import read_table

FLAGS = "--id id --group site --features x --objective sharpe --max-share 0.5"


def text(change, encoding="utf-8", **style):
    return lambda t, path: Path(path).write_bytes(
        change(t.to_csv(index=False, **style)).encode(encoding)
    )


FORMS = {
    "semicolons.csv": text(str, sep=";", decimal=","),
    "quoted commas.csv": text(str, decimal=","),
    "tabs.txt": text(str, "utf-16", sep="\t"),
    "pipes.csv": text(str, sep="|", quoting=1),
    "spaces.smi": text(str, sep=" "),
    "bom.csv": text(str, "utf-8-sig", lineterminator="\r\n"),
    "windows.csv": text(str, "cp1252", lineterminator="\r"),
    "title.csv": text(lambda t: f"Plate 7; pred, id\nsep=,\n\n{t}", lineterminator="\n"),
    "blank.csv": text(lambda t: t.replace("\n", "\n\n,,\n"), lineterminator="\n"),
    "padded.csv": text(lambda t: t.replace(",", " , ")),
    "case.csv": lambda t, path: t.rename(columns=str.upper).to_csv(path),
    "packed.csv.gz": lambda t, path: t.to_csv(path),
    "book.xlsx": lambda t, path: t.to_excel(path, startrow=2, startcol=1, index=False),
    "table.parquet": lambda t, path: t.set_index("id").to_parquet(path),
}


@pytest.mark.parametrize("form", FORMS)
def test_the_clean_files_result(form, select, tables):
    expected, name = list(select(FLAGS).table.id), form.replace(" ", "_")
    for table, prefix in zip(tables, ("cal_", "new_")):
        FORMS[form](table, prefix + name)
    for files in ({"cal": f"cal_{name}"}, {"new": f"new_{name}"}):
        picks = select(FLAGS, **files).table.rename(columns=lambda c: c.strip().lower())
        assert expected and list(picks.id.str.strip()) == expected


def test_two_sheets_of_one_workbook(select, tables):
    with pd.ExcelWriter("book.xlsx") as book:
        for table, sheet in zip(tables, ("Measured", "New")):
            table.to_excel(book, sheet_name=sheet, index=False)
    assert "as in book.xlsx:Measured" in select(cal="book.xlsx", new="book.xlsx").refusal
    assert select(cal="book.xlsx", new="book.xlsx:new").table.id.equals(select().table.id)


def test_cells_come_out_as_written(select, tables):
    ids = ["007", "7", "NA", "1e5", "100000", "None", "1.50", 'a "b", c', "two\nlines"]
    new = tables[1].nlargest(len(ids), "pred").assign(id=ids, x="1.500")
    new.to_csv("new.csv", index=False)
    picks = select("--id id").table
    assert list(picks.id) == ids and set(picks.x) == {"1.500"} and set(picks.site) == set(new.site)


@pytest.mark.parametrize(
    ("rows", "expected"),
    [
        ("1,5;a\n2;b", [1.5, 2]),
        ("1.234,5;a\n2;b", [1234.5, 2]),
        ("1,234.5;a\n−2;b", [1234.5, -2]),
        ("1 234;a\n1'000.5;b", [1234, 1000.5]),
        ("$1,200.00;a\n$3;b", [1200, 3]),
        ("1.234;a\n2;b", [1.234, 2]),
        ("1,234;0,5\n2;1", [1.234, 2]),
        ("1,234;0.5\n2;1", [1234, 2]),
        ("1,234;a\n2;b", "decimals or for thousands at row 2"),
        ("1.234;0,5\n2;1", "decimals or for thousands at row 2"),
        ("1.5;a\n2.5;b\n2,5;b", r"no number at row 4 \('2,5'\)"),
        ("$1;a\n€2;b", "no number at row 2"),
        ("0;a\n1;b\n7;c", [0, 1, 7]),
        ("12;a\n;b", "empty cell at row 3"),
        ("1,2;a\n3;b", [1.2, 3]),
        ("1;a\n1_0;b", "no number at row 3"),
        ("1;a\n1e999;b", "no number at row 3"),
        ("1;a\n;b", "empty cell at row 3"),
        ("1;a\n2;b;c", "3 cells at row 3"),
        ('1;"a\n2;b', "quotation mark at row 2"),
    ],
)
def test_numbers(rows, expected, tmp_path):
    (path := tmp_path / "t.csv").write_text(f"v;other\n{rows}", encoding="utf-8")
    if isinstance(expected, str):
        with pytest.raises(InputError, match=expected):
            read_table(str(path), ["v"]).numbers("v")
    else:
        assert list(read_table(str(path), ["v"]).numbers("v")) == expected


@pytest.mark.parametrize(
    ("good", "bad", "flag"),
    [
        (">30", "<0.1", "--good-above 1"),
        (">1", "≤ 1", "--good-above 1"),
        ("<1", ">=1", "--good-below 1 --best high"),
        ("Hit ", "miss", "--good-value hit"),
        ("37.6%", "37.5 %", "--good-above 37.5%"),
        ("TRUE", "false", ""),
        ("1.0", "0", ""),
    ],
)
def test_censored_and_text_outcomes(good, bad, flag, select, tables):
    expected = select().out
    tables[0].assign(y=np.where(tables[0].y > 1, good, bad)).to_csv("cal.csv", index=False)
    assert select(good=flag).out == expected


@pytest.mark.parametrize(
    ("cell", "flag", "message"),
    [
        (">0.5", "--good-above 1", "could be good or bad at row 5 ('>0.5')"),
        (">=1", "--good-above 1", "could be good or bad at row 5"),
        ("<3", "--good-below 1", "could be good or bad at row 5"),
        ("NaN", "--good-above 1", "missing outcome at row 5"),
        ("weak", "--good-above 1", "no number at row 5"),
        ("n/a", "--good-value 2.25", "missing outcome at row 5"),
        ("Not tested", "--good-value 2.25", "missing outcome at row 5"),
        ("40%", "--good-above 1", "write the threshold with a % too"),
        ("", "--good-value 2.25", "missing outcome at row 5"),
        ("0.5", "--good-value yes", "'yes' never occurs"),
        ("0.5", "", "--good-above or --good-below"),
    ],
)
def test_outcomes_that_decide_nothing(cell, flag, message, select, tables):
    cal = tables[0].astype(str)
    cal.loc[3, "y"] = cell
    cal.to_csv("cal.csv", index=False)
    assert message in select(good=flag).refusal


@pytest.mark.parametrize(
    ("column", "cell", "message"),
    [
        ("site", "zürich", "only in spelling"),
        ("x", "NA", "new.csv column 'x' has a value that is no number at row 41 ('NA')"),
        ("id", "Total", "row of totals"),
    ],
)
def test_a_cell_that_would_silently_change_the_result(column, cell, message, select, tables):
    new = tables[1].astype(str)
    new.loc[159, column] = cell
    new.to_csv("new.csv", index=False)
    assert message in select(FLAGS).refusal


@settings(max_examples=150, suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(st.data())
def test_a_damaged_file_gives_a_result_or_one_message(select, tables, data):
    name = data.draw(st.sampled_from(["t.csv"] * 5 + ["t.xlsx", "t.parquet", "t.csv.gz"]))
    {"t.xlsx": tables[1][:6].to_excel, "t.parquet": tables[1][:6].to_parquet}.get(
        name, tables[1][:6].to_csv
    )(name)
    content = Path(name).read_bytes()
    start = data.draw(st.integers(0, 9999)) % len(content)  # a workbook's size varies by date
    junk = data.draw(st.binary(max_size=4) | st.text(',;"\n\r\t#=-e. ', max_size=4).map(str.encode))
    Path(name).write_bytes(
        content[:start] + junk + content[start + data.draw(st.integers(0, 30)) :]
    )
    ran = select(FLAGS, new=name)
    assert ran.status == 0 or name in ran.refusal


def test_a_feature_that_is_plain_in_only_one_table(select, tables):
    expected = select(FLAGS).table.id
    tables[1].assign(x=[f" {x} ".replace("-", "−") for x in tables[1].x]).to_csv("new.csv")
    assert len(expected) and select(FLAGS).table.id.equals(expected)


def test_a_footer_of_two_rows(select):
    with Path("new.csv").open("a") as file:
        file.write("Mean,0.1,,,,\nSD,9.1,,,,\n")
    assert "row of totals ('Mean' at row 42)" in select().refusal
