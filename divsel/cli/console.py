"""What the command says on standard error."""

import os
import re
import sys
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import Any, TextIO

# Quoted text is the user's, and a name before "=" or in a path is not a keyword in a sentence.
_KEYWORDS = re.compile(
    r"""'[^'\s][^'\n]*'|"[^"\n]*"|(?<![\w/\\.-])"""
    r"(m(?:in|ax)_(?:size|share|count)|good_(?:above|below)|min_yield|time_limit|size_bonus|n_cal|n_new)"
    r"(?![\w=/\\-]|\.\w)"
)


def say(text: str) -> None:
    """Write a line to standard error, which leaves standard output to the result."""
    try:
        print(text, file=sys.stderr, flush=True)
    except BrokenPipeError:  # as in `2>&1 | head`. The files must still be written
        silence(sys.stderr)


def silence(stream: TextIO) -> None:
    """Discard what is still written to a stream whose reader has gone."""
    os.dup2(os.open(os.devnull, os.O_WRONLY), stream.fileno())


def first_few(numbers: Sequence[int]) -> str:
    """Rows' numbers, for a message."""
    return ", ".join(map(str, numbers[:5])) + ", ..." * (len(numbers) > 5)


def in_flags(text: str) -> str:
    """A message of the library, with its keywords spelled as the command's flags."""
    text = re.sub(r"\b(missing|best)='(bad|drop|high|low)'", r"--\1 \2", text)
    text = re.sub(r"\b(Giving|give|with) size\b", r"\1 --size", text)
    text = re.sub(r"\b(no|or|with|larger) fdr\b", r"\1 --fdr", text)
    return _KEYWORDS.sub(lambda m: f"--{m[1].replace('_', '-')}" if m[1] else m[0], text)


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
