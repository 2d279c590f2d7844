from pathlib import Path

import pandas as pd
import pytest

from divsel import InputError
from divsel.cli.arguments import parser
from divsel.files.reading import read_table
from divsel.tables.lists import read_lists
from divsel.tables.loading import row_names
from divsel.tables.request import Request


def read(flags):
    args = parser().parse_args(f"select cal.csv new.csv --outcome y --fdr 0.2 {flags}".split())
    files = [read_table(name, ["id"]) for name in ("cal.csv", "new.csv")]
    request = Request.of(args, files)
    return read_lists(args, row_names(files[1], "id"), request), request


def test_a_table_or_one_id_a_line(tables):
    tables[1][:2].to_csv("in.csv", index=False)
    Path("out.txt").write_text("é130\n é131\né130\n", encoding="utf-8")
    assert read("--include in.csv --exclude out.txt")[0] == {
        "include": ["é120", "é121"],
        "exclude": ["é130", "é131"],
        "owned": None,
    }
    with pytest.raises(InputError, match="in both"):
        read("--include in.csv --exclude new.csv")
    with pytest.raises(InputError, match=r"cal\.csv.*no candidate has at row 2"):
        read("--exclude cal.csv")


@pytest.mark.parametrize(
    "flags", ["--group site", "--features x,site", "--smiles smiles", "--smiles smiles --scaffolds"]
)
def test_owned_rows_are_read_as_candidates_are(flags, tables):
    lists, request = read(f"{flags} --owned new.csv")
    pd.testing.assert_frame_equal(lists["owned"], request.attributes[1].set_axis(range(2, 42)))
