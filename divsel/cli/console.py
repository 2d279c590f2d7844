"""What the command says on standard error."""

import re
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from divsel.support.files import silence

# Quoted text is the user's, so it is matched whole and nothing inside it is taken for a keyword.
_KEYWORDS = re.compile(
    r"""
    (?<!\w) '(?:\\.|[^'\\\n])*'  # after a letter, the mark is an apostrophe
    | "[^"\n]*"
    | \b (?P<option>missing|best) =' (?P<choice>bad|drop|high|low) '
    | (?P<lead>  # size and fdr are plain words too, so they count only after these
        \b (?:Giving|give|with) [ ] (?=size\b)
        | \b (?:no|or|with|larger) [ ] (?=fdr\b)
      ) (?P<word>size|fdr)
    | (?<![\w/\\.-])  # a name in a path, or before "=", is not a keyword in a sentence
      (?P<name>
        m(?:in|ax)_(?:size|share|count) | good_(?:above|below)
        | min_yield | time_limit | size_bonus | n_cal | n_new
      ) (?![\w=/\\-]|\.\w)
    """,
    re.VERBOSE,
)


def say(text: str) -> None:
    """Write a line to standard error, which leaves standard output to the result."""
    try:
        print(text, file=sys.stderr, flush=True)
    except (
        OSError
    ):  # as in `2>&1 | head`, or with a log on a full disk. The files must still be written
        silence(sys.stderr)


def in_flags(text: str) -> str:
    """A message of the library, with its keywords spelled as the command's flags."""
    return _KEYWORDS.sub(_as_flag, text)


def _as_flag(found: re.Match[str]) -> str:
    if found["option"]:
        return f"--{found['option']} {found['choice']}"
    if found["word"]:
        return f"{found['lead']}--{found['word']}"
    if found["name"]:
        return f"--{found['name'].replace('_', '-')}"
    return found[0]


@contextmanager
def announcing_compilation() -> Iterator[None]:
    """Say, once, why a first run is slow."""
    from numba.core import event

    class Announcer(event.Listener):
        said = False

        def on_start(self, _: Any) -> None:
            if not self.said:
                self.said = True
                say("Compiling the numerical kernels. They are kept, so later runs start at once.")

        def on_end(self, _: Any) -> None:
            pass

    with event.install_listener("numba:compile", Announcer()):
        yield
