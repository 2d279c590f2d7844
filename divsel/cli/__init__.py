"""The command. Each subcommand is a module with `run(args)`, loaded only when it is called."""

import logging
import sys
from collections.abc import Sequence
from contextlib import nullcontext
from importlib import import_module

from divsel.cli.arguments import parser
from divsel.cli.console import announcing_compilation, in_flags, say, silence
from divsel.support.errors import InputError, MissingExtraError

BAD_INPUT, INTERRUPTED, PIPE_CLOSED = 2, 130, 141
WITHOUT_KERNELS = ("sample", "solvers")  # they need not wait for numba to load


def main(argv: Sequence[str] | None = None) -> int:
    """Run the command, and return its exit status."""
    args = parser().parse_args(argv)
    # Unless the root logger has a handler, Pyomo prints its warnings to standard output.
    logging.basicConfig(format="%(name)s: %(message)s")
    if args.verbose:
        logging.getLogger("divsel").setLevel(logging.DEBUG)
    try:
        from divsel_solvers import SolverError

        try:
            with nullcontext() if args.command in WITHOUT_KERNELS else announcing_compilation():
                return int(import_module(f".{args.command}", __name__).run(args))
        except (InputError, MissingExtraError, SolverError) as error:
            message = in_flags(str(error))
    except KeyboardInterrupt:
        say("divsel: interrupted")
        return INTERRUPTED
    except BrokenPipeError:  # as in `divsel select ... | head`
        silence(sys.stdout)
        return PIPE_CLOSED
    except OSError as error:
        message = f"{error.filename or 'standard output'}: {error.strerror or error}"
    except MemoryError:
        message = "this machine has too little memory for so many rows"
    say(f"divsel: error: {' '.join(message.splitlines())}")
    return BAD_INPUT
