"""Small drawings of molecules.

RDKit's SVG spends a styled element on each half of each bond. Joining the lines of one colour
into one path makes it about a tenth of the size.
"""

import re
from collections import defaultdict
from collections.abc import Iterable
from typing import Any, NamedTuple
from xml.etree import ElementTree

from divsel.chem.parents import as_written, rdkit

WIDTH, HEIGHT = 660, 360  # three times the size shown, so that whole numbers are precise enough
BOND_LENGTH = 48
MOST_ATOMS = 300  # laying out more is slow, and nothing could be read at this size
# RDKit's yellow, cyan and bright green are hard to read on white.
COLOURS = {7: (0.1, 0.3, 0.75), 8: (0.8, 0.13, 0.13), 16: (0.65, 0.5, 0), 15: (0.8, 0.4, 0)}
COLOURS |= dict.fromkeys((9, 17), (0.1, 0.52, 0.25))


class Drawing(NamedTuple):
    """The parts of a picture, for the template to write."""

    smiles: str
    paths: dict[tuple[str, str, bool], str]  # by stroke, fill, and whether it is dashed
    letters: dict[tuple[str, str], list[tuple[str, str, str]]]  # x, y and text, by fill and size


def drawings(smiles: Iterable[Any]) -> list[Drawing | None]:
    """Each structure as it was written, salts and all; None where there is none to draw."""
    draw = rdkit("Chem.Draw.rdMolDraw2D")
    found: list[Drawing | None] = []
    with rdkit("rdBase").BlockLogs():
        for text in smiles:
            molecule = as_written(text)
            if molecule is None or molecule.GetNumAtoms() > MOST_ATOMS:
                found.append(None)
                continue
            canvas = draw.MolDraw2DSVG(WIDTH, HEIGHT, -1, -1, True)  # letters as text, not curves
            options = canvas.drawOptions()
            options.clearBackground, options.padding = False, 0.03
            options.fixedBondLength, options.minFontSize, options.maxFontSize = BOND_LENGTH, 24, 34
            options.updateAtomPalette(COLOURS)
            try:
                canvas.DrawMolecule(molecule)
                canvas.FinishDrawing()
                found.append(_compact(text, canvas.GetDrawingText()))
            except ValueError, RuntimeError, ElementTree.ParseError:
                found.append(None)
    return found


def _compact(smiles: str, svg: str) -> Drawing:
    paths, letters = defaultdict(list), defaultdict(list)
    for element in ElementTree.fromstring(svg):
        settings = element.attrib
        style = dict(part.split(":") for part in settings.get("style", "").split(";") if part)
        fill = style.get("fill", settings.get("fill", "none"))
        if element.tag.endswith("path"):
            look = style.get("stroke", "none"), fill, "stroke-dasharray" in style
            paths[look].append(settings["d"])
        elif element.tag.endswith("text"):
            letter = _whole(settings["x"]), _whole(settings["y"]), element.text or ""
            letters[fill, style["font-size"]].append(letter)
    joined = {look: _whole("".join(parts)) for look, parts in paths.items()}
    return Drawing(smiles, joined, dict(letters))


def _whole(text: str) -> str:
    """Coordinates without their fractions, or spaces around commands."""
    return re.sub(r"\.\d+| (?=[A-Z])|(?<=[A-Z]) ", "", text)
