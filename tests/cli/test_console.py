"""The library's messages, as the command says them."""

import pytest

from divsel.cli.console import in_flags


@pytest.mark.parametrize(
    ("message", "expected"),
    [
        ("give missing='bad', or missing='drop'", "give --missing bad, or --missing drop"),
        ("best='high' or best='low'", "--best high or --best low"),
        ("Giving size with no fdr fills a plate", "Giving --size with no --fdr fills a plate"),
        ("give size, or min_size and max_size", "give --size, or --min-size and --max-size"),
        (
            "the set's size needs a larger fdr, as it's",
            "the set's size needs a larger --fdr, as it's",
        ),
        ("'a' needs a larger fdr than 'b'", "'a' needs a larger --fdr than 'b'"),
        ("the size at fdr 0.2, with sizes", "the size at fdr 0.2, with sizes"),
        ("runs/min_size/n_cal.csv, max_size=3", "runs/min_size/n_cal.csv, max_size=3"),
    ],
)
def test_keywords_become_flags(message, expected):
    assert in_flags(message) == expected


@pytest.mark.parametrize(
    "typed",
    ["with size", "no fdr", "best='low'", "min_size", " with fdr", '5\' "cap" with size', ""],
)
def test_quoted_text_stays_as_typed(typed):
    message = f"the table's column {typed!r} needs min_size, unlike 'x'"
    assert in_flags(message) == f"the table's column {typed!r} needs --min-size, unlike 'x'"


def test_a_cell_in_a_refusal_stays_as_typed(select, tables):
    new = tables[1].astype(str)
    new.loc[159, "pred"] = "varies with size"
    new.to_csv("new.csv", index=False)
    assert "no number at row 41 ('varies with size')" in select().refusal
