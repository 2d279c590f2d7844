"""A selection as plain text. divsel's own words are ASCII, for any console."""

import textwrap
from typing import TYPE_CHECKING

from divsel.report.notes import HEADINGS, notes
from divsel.report.sets import comparison
from divsel.support.notes import Kind
from divsel.support.wording import spell

if TYPE_CHECKING:
    from divsel.results.selection import Selection

WIDTH = 88


def headline(selection: Selection) -> str:
    """One line."""
    options, m = selection.options, selection.certificate.m
    proof = {
        "optimal": f"proven optimal by {selection.proved_by}",
        "feasible": f"gap {selection.gap:.3%}",
        "empty": "empty",
    }
    request = f"for a plate of {options.size:,}" if options.is_plate else f"at fdr {options.fdr}"
    return f"{len(selection):,} of {m:,} candidates {request} ({proof[selection.status]})"


def text(selection: Selection, *, as_flags: bool = False) -> str:
    """How the tables were read, the headline, the sets side by side, and the other notes."""
    reading, paragraphs = [], []
    for note in notes(selection):
        said = spell(note.text, as_flags=as_flags)
        if note.kind is Kind.READING:
            reading.append(said)
        else:
            heading = f"{HEADINGS[note.kind]}: " if note.kind in HEADINGS else ""
            paragraphs.append(textwrap.fill(heading + said, WIDTH, break_on_hyphens=False))
    top = "\n".join([*reading, f"Selected {headline(selection)}"])
    return "\n\n".join([top, comparison(selection).to_string(), *paragraphs])
