from pathlib import Path

import pandas as pd
import pytest

from divsel import InputError
from divsel.tables.loading import load
from divsel.tables.request import Request


def read(**keywords):
    asked = {"id": "id", "outcome": "y", "good_above": 1, "prediction": "pred", "fdr": 0.2}
    return load(Request.of(**asked, **keywords), "cal.csv", "new.csv")


def test_a_table_or_one_id_a_line(tables):
    tables[1][:2].to_csv("in.csv", index=False)
    Path("out.txt").write_text("é130\n é131\né130\n", encoding="utf-8")
    options = read(include="in.csv", exclude="out.txt").options
    assert options["include"] == ["é120", "é121"] and options["exclude"] == ["é130", "é131"]
    with pytest.raises(InputError, match="in both"):
        read(include="in.csv", exclude="new.csv")
    with pytest.raises(InputError, match=r"cal\.csv.*no candidate has at row 2"):
        read(exclude="cal.csv")


@pytest.mark.parametrize(
    "keywords",
    [
        {"group": "site"},
        {"features": "x,site"},
        {"smiles": "smiles"},
        {"smiles": "smiles", "scaffolds": True},
    ],
)
def test_owned_rows_are_read_as_candidates_are(keywords, tables):
    columns = keywords.get("group") or keywords.get("smiles") or keywords["features"]
    expected = tables[1][columns.split(",")].set_axis(range(2, 42))
    owned = read(**keywords, owned="new.csv").options["owned"]
    pd.testing.assert_frame_equal(owned, expected.astype(owned.dtypes))
    assert "x" not in owned or owned.x.dtype == float
