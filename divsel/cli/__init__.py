"""The command. It turns flags into one call of the library, and prints the result."""

import io
import logging
import sys
from collections.abc import Sequence
from contextlib import nullcontext

from divsel.cli.arguments import parser
from divsel.cli.console import announcing_compilation, say
from divsel.support.errors import InputError, MissingExtraError
from divsel.support.files import silence, standard_output
from divsel.support.wording import spell

BAD_INPUT, INTERRUPTED, PIPE_CLOSED = 2, 130, 141
WITHOUT_KERNELS = ("sample", "solvers")  # they need not wait for numba to load


def main(argv: Sequence[str] | None = None) -> int:
    """Run the command, and return its exit status."""
    if isinstance(sys.stdout, io.TextIOWrapper):  # its encoding may lack a letter of an ID
        sys.stdout.reconfigure(errors="backslashreplace")
    keywords = vars(parser().parse_args(argv))
    command = keywords.pop("command")
    # Unless the root logger has a handler, Pyomo prints its warnings to standard output.
    logging.basicConfig(format="%(name)s: %(message)s")
    if keywords.pop("verbose", False):
        logging.getLogger("divsel").setLevel(logging.DEBUG)
    try:
        from divsel.cli import commands
        from divsel_solvers import SolverError

        try:
            with nullcontext() if command in WITHOUT_KERNELS else announcing_compilation():
                status = getattr(commands, command)(**keywords) or 0
            with standard_output():  # so that what was printed fails here, if at all
                return status
        except (InputError, MissingExtraError, SolverError) as error:
            message = spell(getattr(error, "text", error), as_flags=True)
    except KeyboardInterrupt:
        say("divsel: interrupted")
        return INTERRUPTED
    except BrokenPipeError:  # as in `divsel select ... | head`
        silence(sys.stdout)
        return PIPE_CLOSED
    except OSError as error:
        message = f"{error.filename}: " * bool(error.filename) + str(error.strerror or error)
    except MemoryError:
        message = "this machine has too little memory for so many rows"
    say(f"divsel: error: {' '.join(message.splitlines())}")
    return BAD_INPUT
