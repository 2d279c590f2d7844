"""The grammar and help of `divsel campaign`."""

from collections.abc import Callable
from typing import Any

from divsel.campaigns import settings

EXAMPLES = """\
example:
    divsel campaign start kinase.campaign library.sdf --id id --smiles smiles \\
        --outcome pIC50 --good-above 7
    divsel campaign next kinase.campaign --size 96 --out plate1.csv
    divsel campaign add kinase.campaign results1.xlsx          # and again, plate after plate
    divsel campaign status kinase.campaign --report campaign.html
    divsel campaign next kinase.campaign --size 96 --pilot --top 1000 --out pilot.csv
    divsel campaign add kinase.campaign pilot_results.xlsx
    divsel campaign shortlist kinase.campaign --fdr 0.2 --out order.csv"""


def declare(command: Callable[..., Any]) -> None:
    """Add each step, with the flags that are its keywords in Python."""

    def step(usage: str, purpose: str, flags: str = "") -> Any:
        groups = {"as in divsel select": flags} if flags else {}
        add = command(f"campaign {usage}", purpose, EXAMPLES, groups).add_argument
        add("file", metavar="FILE", help="the campaign's file")
        return add

    add = step(
        "start FILE LIBRARY --outcome COL [options]",
        "begin a campaign in a new file",
        settings.START,
    )
    add("library", metavar="LIBRARY", help="the table to pick from")

    add = step("next FILE --size N [options]", "order the next plate", settings.NEXT)
    add("--size", type=int, required=True, metavar="N", help="the number of wells")
    add("--pilot", action="store_true", help="draw it at random, so that a shortlist can follow")
    add("--top", type=int, metavar="N", help="draw the pilot from this many of the best predicted")

    add = step("add FILE RESULTS [options]", "store results, and score their plates", settings.ADD)
    add("results", metavar="RESULTS", help="a table with the ID and the outcome")

    add = step("status FILE [options]", "show each plate's hits against its estimate")
    add("--report", metavar="FILE.html", help="write one page, with the hits by series")
    add("--out", metavar="FILE", help="write every measurement or, with --plate, that plate again")
    add("--plate", type=int, metavar="N", help="show this plate's picks")

    purpose = "select with a guarantee, from the latest pilot"
    step("shortlist FILE (--fdr A | --size N) [options]", purpose, settings.SHORTLIST)
    add = step("undo FILE [options]", "withdraw the last step")
    add("--number", type=int, metavar="N", help="withdraw the results of this earlier step instead")
