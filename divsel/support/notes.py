"""What divsel has to say about a run. The summary and the report are two ways to show it."""

from enum import Enum, auto
from typing import NamedTuple

from divsel.support.wording import Text


class Kind(Enum):
    """What a note is about, which decides where it is shown."""

    GUARANTEE = auto()
    NO_GUARANTEE = auto()
    ESTIMATE = auto()
    NEXT = auto()  # what to do now
    EMPTY = auto()  # why nothing was selected
    WARNING = auto()
    CRITERIA = auto()  # what counts as good
    SCREEN = auto()  # how the picks came about
    CLEANING = auto()  # rows that were merged or left out
    READING = auto()  # how the tables were read


class Note(NamedTuple):
    """A few sentences. Any `lead` goes before them, and is the one to stand out."""

    kind: Kind
    text: Text
    lead: str = ""
