"""What the command says on standard error."""

import sys
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from divsel.support.files import silence
from divsel.support.wording import Text, spell


def say(*lines: Text) -> None:
    """Write to standard error, which leaves standard output to the result."""
    try:
        for line in lines:
            print(spell(line, as_flags=True), file=sys.stderr, flush=True)
    except OSError:  # as in `2>&1 | head`, which must not keep the result from being written
        silence(sys.stderr)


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
