"""Filling the template. All text reaches the page through its escaping."""

import base64
import io
import warnings
from functools import cache
from typing import Any, NamedTuple

from divsel import __version__
from divsel.report import plots, structures, summary
from divsel.report.picks import picks
from divsel.report.request import asked
from divsel.report.trust import trust
from divsel.results.result import Result
from divsel.support.errors import MissingExtraError, optional

MOST_PICKS, MOST_IN_NOTEBOOK, MOST_LEFT_OUT = 5_000, 100, 200


class Claim(NamedTuple):
    """A box at the top of the page."""

    kind: str  # its class in the style sheet
    heading: str
    figure: str
    text: str


def whole(selection: Result, table: Any = None) -> str:
    """The report as a document."""
    return _filled("page.html", selection, table, MOST_PICKS)


def for_notebook(selection: Result) -> str:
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


def _filled(template: str, selection: Result, table: Any, most: int) -> str:
    at_the_top = trust(selection) if len(selection) else [selection.reason]
    cleaning = summary.on_cleaning(selection.screened.data)
    notes = [note for note in summary.notes(selection) if note not in at_the_top + cleaning]
    notes = [note.removeprefix(summary.criteria(selection)).strip() for note in notes]
    alerts = [note for note in notes if note.startswith("Warning")]
    left_out = selection.left_out
    facts = {
        "headline": summary.headline(selection),
        "count": len(selection),
        "asked": asked(selection),
        "claims": _claims(selection, at_the_top),
        "warnings": alerts,
        "comparison": summary.comparison(selection),
        "notes": [note for note in notes if note and note not in alerts],
        "picks": picks(selection, table, most),
        "plots": _plots(selection),
        "canvas": (structures.WIDTH, structures.HEIGHT),
        "cleaning": cleaning,
        "left_out": left_out.head(MOST_LEFT_OUT),
        "left_out_count": len(left_out),
        "version": __version__,
        "seed": selection.screened.options.seed,
    }
    return str(_templates().get_template(template).render(facts))


def _claims(selection: Result, sentences: list[str]) -> list[Claim]:
    """The summary's own sentences, with their opening words as headings."""
    if not len(selection):
        return [Claim("none", "Nothing was selected", "", sentences[0])]
    options, level = selection.screened.options, selection.level
    if not options.is_plate:
        kind, figure = "guarantee", f"False discovery rate ≤ {options.fdr}"
    elif level is not None and level < 1:
        kind, figure = "guarantee", f"Error level {level:.2g}"
    else:
        kind, figure = "none", "Nothing is certified"
    good = f"About {selection.expected_good:,.0f} good picks"
    claims = []
    for sentence, style, number in zip(sentences, (kind, "estimate"), (figure, good)):
        heading, text = sentence.split(": ", 1)
        claims.append(Claim(style, heading, number, text[0].upper() + text[1:]))
    return claims


def _plots(selection: Result) -> dict[str, str]:
    """Each plot's title, and its SVG in base 64. The sweep is not here: it solves many steps."""
    if not len(selection):
        return {}
    try:
        figures = optional("matplotlib.figure", "matplotlib", "plot")
        styles = optional("matplotlib.style", "matplotlib", "plot")
    except MissingExtraError:
        return {}
    panels: list[Any] = [plots.group_shares] * (summary.candidate_groups(selection) is not None)
    panels += [plots.candidate_map] * (selection.screened.measure.likeness is not None)
    # The reader's fonts draw the text, so names in any script show. The salt fixes the SVG's IDs.
    settings = {"svg.fonttype": "none", "svg.hashsalt": "divsel", "axes.titlesize": 11}
    found = {}
    with styles.context(["default", settings]), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing from")
        for panel in [*panels, plots.chances]:
            figure = figures.Figure(figsize=(5, 3.6), layout="constrained")
            title = panel(selection, figure.subplots()).get_title()
            figure.savefig(svg := io.BytesIO(), format="svg", metadata={"Date": None})
            found[title] = base64.b64encode(svg.getvalue()).decode()
    return found
