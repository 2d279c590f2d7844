"""A selection as plain text. divsel's own words are ASCII, for any console."""

import textwrap
from typing import TYPE_CHECKING

from divsel.report.notes import HEADINGS, notes
from divsel.report.sets import comparison
from divsel.support.notes import Kind
from divsel.support.wording import joined, spell

if TYPE_CHECKING:
    from divsel.results.selection import Selection

WIDTH = 88


def headline(selection: Selection) -> str:
    """One line."""
    options = selection.options
    request = f"for a plate of {options.size:,}" if options.is_plate else f"at fdr {options.fdr}"
    counts = f"{len(selection):,} of {selection.data.m_counted:,}"
    return f"{counts} candidates {request}{'' if len(selection) else ' (empty)'}"


def text(selection: Selection, *, as_flags: bool = False) -> str:
    """What a meeting needs comes first. The comparison and the details follow."""
    reading, top, details = list[str](), list[str](), list[str]()
    for note in notes(selection):
        said = spell(joined([note.lead, note.text]), as_flags=as_flags)
        heading = f"{HEADINGS[note.kind]}: " if note.kind in HEADINGS else ""
        if note.kind is Kind.READING:
            reading.append(said)
        else:
            paragraphs = top if heading or note.kind is Kind.EMPTY else details
            paragraphs.append(textwrap.fill(heading + said, WIDTH, break_on_hyphens=False))
    first = "\n".join([*reading, f"Selected {headline(selection)}"])
    return "\n\n".join([first, *top, comparison(selection).to_string(), *details])
