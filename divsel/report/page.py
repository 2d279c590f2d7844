"""Filling the template. All text reaches the page through its escaping."""

import base64
import io
import warnings
from functools import cache
from typing import TYPE_CHECKING, Any, NamedTuple

from divsel import __version__
from divsel.report import plots, sets, structures, summary
from divsel.report.notes import HEADINGS, notes
from divsel.report.picks import picks
from divsel.report.request import asked, title
from divsel.support.errors import MissingExtraError, optional
from divsel.support.notes import Kind, Note
from divsel.support.wording import spell

if TYPE_CHECKING:
    from divsel.results.selection import Selection

MOST_PICKS, MOST_IN_NOTEBOOK, MOST_LEFT_OUT = 5_000, 100, 200
STYLES = {
    Kind.GUARANTEE: "guarantee",
    Kind.ESTIMATE: "estimate",
    Kind.NO_GUARANTEE: "none",
    Kind.NEXT: "next",
    Kind.EMPTY: "none",
}
"""The notes that stand in boxes at the top, each with its class in the style sheet."""


class Claim(NamedTuple):
    """A box at the top of the page."""

    kind: str  # its class in the style sheet
    heading: str
    lead: str
    text: str


def whole(selection: Selection, table: Any = None) -> str:
    """The report as a document."""
    return _filled("page.html", selection, table, MOST_PICKS)


def for_notebook(selection: Selection) -> str:
    """The report as a part of another page."""
    return _filled("report.html", selection, None, MOST_IN_NOTEBOOK)


@cache
def _templates() -> Any:
    import jinja2

    return jinja2.Environment(
        loader=jinja2.PackageLoader("divsel.report"),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )


def _filled(template: str, selection: Selection, table: Any, most: int) -> str:
    said, left_out = notes(selection), selection.left_out

    def texts(*kinds: Kind) -> list[str]:
        return [spell(note.text) for note in said if note.kind in kinds]

    facts = {
        "headline": summary.headline(selection),
        "title": title(selection),
        "sources": {} if selection.source is None else selection.source.names,
        "day": selection.day.isoformat(),
        "count": len(selection),
        "asked": asked(selection, texts(Kind.CRITERIA)),
        "claims": [_claim(note) for note in said if note.kind in STYLES],
        "warnings": texts(Kind.WARNING),
        "comparison": sets.comparison(selection),
        "notes": texts(Kind.SCREEN),
        "picks": picks(selection, table, most),
        "plots": _plots(selection),
        "cleaning": texts(Kind.READING, Kind.CLEANING),
        "left_out": left_out.head(MOST_LEFT_OUT),
        "left_out_count": len(left_out),
        "version": __version__,
        "seed": selection.options.seed,
    }
    return filled(template, **facts)


def filled(template: str, **facts: Any) -> str:
    """A template with those facts in it."""
    canvas = structures.WIDTH, structures.HEIGHT
    return str(_templates().get_template(template).render(facts, canvas=canvas))


def _claim(note: Note) -> Claim:
    text, heading = spell(note.text), HEADINGS.get(note.kind, "Nothing was selected")
    return Claim(STYLES[note.kind], heading, note.lead, text)


def _plots(selection: Selection) -> dict[str, str]:
    """The sweep is not here: it solves many steps."""
    panels: list[Any] = [plots.group_shares] * bool(sets.groupings(selection))
    panels += [plots.candidate_map] * (selection.candidates.measure.likeness is not None)
    panels += [plots.chances] * selection.is_estimated
    return pictures(selection, panels) if len(selection) else {}


def pictures(subject: Any, panels: list[Any]) -> dict[str, str]:
    """Each plot's title, and its SVG in base 64. There are none without Matplotlib."""
    try:
        figures = optional("matplotlib.figure", "matplotlib", "plot")
        styles = optional("matplotlib.style", "matplotlib", "plot")
    except MissingExtraError:
        return {}
    # The reader's fonts draw the text, so names in any script show. The salt fixes the SVG's IDs.
    settings = {"svg.fonttype": "none", "svg.hashsalt": "divsel", "axes.titlesize": 11}
    found = {}
    with styles.context(["default", settings]), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing from")
        for panel in panels:
            figure = figures.Figure(figsize=(5, 3.6), layout="constrained")
            title = panel(subject, figure.subplots()).get_title()
            figure.savefig(svg := io.BytesIO(), format="svg", metadata={"Date": None})
            found[title] = base64.b64encode(svg.getvalue()).decode()
    return found
